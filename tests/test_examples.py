import runpy
from pathlib import Path

import pytest

import teacher_student

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_example_is_run_here():
    names = {path.name for path in EXAMPLES.iterdir() if path.is_file()}
    assert names == {
        "own_network.py",
        "own_teacher.py",
        "play_onnx.py",
        "python_api.py",
        "weather.py",
        "weather.toml",
    }


@pytest.mark.slow
def test_a_task_of_ones_own():
    run = teacher_student.train(EXAMPLES / "weather.toml", steps=30_000, progress=False)
    # The best rule that reads only today's barometer earns 301.
    assert teacher_student.evaluate(run, episodes=1000).return_mean > 400


@pytest.mark.parametrize(
    "settings",
    [
        {"teacher.name": f"{EXAMPLES}/own_teacher.py:EliteSettings"},
        {"student.network": f"{EXAMPLES}/own_network.py:Small", "student.arguments.filters": 4},
    ],
)
def test_a_teacher_and_a_network_of_ones_own(settings):
    run = teacher_student.train("catch", settings, progress=False)
    assert teacher_student.evaluate(run, episodes=200).return_mean > 0.8


def test_the_python_api(capsys):
    runpy.run_path(str(EXAMPLES / "python_api.py"))
    score, episode = capsys.readouterr().out.splitlines()
    assert float(score.split()[-1]) > 0.9
    assert episode.startswith("forward")
