import csv
import json

import pytest
from test_commands import run

import teacher_student


def test_train_logs_the_exploitability_that_eval_reports(tmp_path):
    trained = run("train", "leduc", "--steps", 3000, "--out", tmp_path)
    assert "3,000 hands" in trained.stdout
    assert "exploitability" in trained.stderr
    result = json.loads(run("eval", tmp_path, "--json", "--episodes", 101).stdout)
    *_, last = csv.DictReader((tmp_path / "metrics.csv").read_text().splitlines())
    assert result["exploitability"] == pytest.approx(float(last["exploitability"]), abs=1e-5)
    assert (result["hands"], result["episodes"], result["against"]) == (3000, 102, "random")
    assert result["mbb_per_hand"] == 1000 * result["return_mean"]
    assert "mbb/hand" in run("eval", tmp_path).stdout


@pytest.mark.parametrize("id", ["limit-holdem", "nolimit-holdem"])
@pytest.mark.parametrize("opponent", ["random", "always-call", "always-raise", "equity", "lbr", "lbr-late"])
def test_every_opponent_plays_holdem(id, opponent, train_briefly):
    result = teacher_student.evaluate(train_briefly(id), against=opponent, episodes=40)
    assert result.mbb_ci95 > 0
    assert result.exploitability is None
    assert result == teacher_student.evaluate(train_briefly(id), against=opponent, episodes=40)


def test_another_run_of_the_same_game_can_be_the_opponent(train_briefly):
    strong, weak = train_briefly("leduc-rlcard", 60_000), train_briefly("rlcard:leduc-holdem", 512)
    result = teacher_student.evaluate(strong, against=weak)
    assert result.return_mean > result.return_ci95
    assert "learned another game" in run("eval", strong.path, "--against", train_briefly("leduc").path).stderr
    assert "Did you mean 'always-call'" in run("eval", strong.path, "--against", "alwayscall").stderr


def test_a_task_for_one_has_no_opponent_and_no_table(catch_run, tmp_path):
    assert "one player" in run("eval", catch_run.path, "--against", "random").stderr
    assert (
        "small poker game" in run("export", catch_run.path, "--format", "table", "-o", tmp_path / "t").stderr
    )


def test_the_table_has_each_information_set_once(train_briefly, tmp_path):
    command = "export", train_briefly("leduc").path, "--format", "table", "-o", tmp_path / "table.json"
    run(*command)
    text = (tmp_path / "table.json").read_text()
    table = json.loads(text)
    assert len(table) == 288
    assert (list(table["K|Q|rc/r"]), list(table["J||"]), list(table["Q||crr"])) == (
        ["f", "c", "r"],
        ["c", "r"],
        ["f", "c"],
    )
    assert all(sum(row.values()) == pytest.approx(1) for row in table.values())
    assert "exists" in run(*command).stderr
    assert (tmp_path / "table.json").read_text() == text


@pytest.mark.parametrize(("file", "start"), [("chart.png", b"\x89PNG"), ("chart.PDF", b"%PDF")])
def test_a_chart_is_drawn(file, start, train_briefly, tmp_path):
    teacher_student.export(train_briefly("kuhn"), tmp_path / file, format="chart")
    assert (tmp_path / file).read_bytes().startswith(start)
