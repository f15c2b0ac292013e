import re
import runpy
import tomllib
from pathlib import Path

import pytest
from helpers import command

import teacher_student

DOCS = Path(__file__).parent.parent / "docs"


def example(language, page="usage.md"):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


def test_the_settings_page_is_up_to_date():
    page = runpy.run_path(str(DOCS / "settings.py"))["page"]()
    assert (DOCS / "settings.md").read_text("utf-8") == page, "run: python docs/settings.py"


def test_the_configuration_example_is_valid():
    assert teacher_student.load_config(tomllib.loads(example("toml"))).views == ["pixels", "state"]


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("python"), {})
    assert float(capsys.readouterr().out) > 0.8


def test_the_poker_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("python", "poker.md"), {})
    assert len(capsys.readouterr().out.split(",")) == 2


def test_the_example_of_ones_own_loop_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("python", "shipping.md"), {})
    assert float(capsys.readouterr().out) > 50  # random play lasts 22 steps


@pytest.mark.slow
def test_the_tutorial_can_be_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("coin.py").write_text(example("python", "tutorial.md"))
    Path("coin.toml").write_text(example("toml", "tutorial.md"))
    for line in re.findall("^teacher-student (.*)", (DOCS / "tutorial.md").read_text("utf-8"), re.MULTILINE):
        assert command(*line.split()).exit_code == 0, line
    assert teacher_student.evaluate("runs/coin", episodes=1000, trust_code=True).return_mean > 0.5


def test_the_example_of_a_sweep_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("python", "experiments.md"), {})
    assert capsys.readouterr().out.split()[::2] == ["student.epochs=1", "student.epochs=4"]
