import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import metrics, set_up, train

import teacher_student
from teacher_student import InputError
from teacher_student.evaluation.episodes import half_interval, play_episodes

RELEASED_RUNS = sorted((Path(__file__).parent / "fixtures").glob("run-format-*"))


def test_a_run_folder_holds_its_results(catch_run):
    rows = metrics(catch_run)
    assert int(rows[-1]["steps"]) == catch_run.env_steps == 20_000
    assert sum(int(row["episodes"]) for row in rows) == 20_000 // (4 * 16) * 16
    assert 0 < float(rows[0]["seconds"]) < float(rows[-1]["seconds"]) <= catch_run.train_seconds
    assert (catch_run.path / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    assert teacher_student.load_config(catch_run) == catch_run.config


@pytest.mark.parametrize("name", [preset["name"] for preset in teacher_student.list_presets()])
def test_every_preset_trains_and_is_scored(name, tmp_path):
    short = {"env.count": 4} | ({"env.max_frames": 400} if name.startswith("pong") else {})
    run = train(tmp_path, name, short, steps=600)
    assert run.env_steps == 600
    small_scores = name.startswith(("pong", "catch"))
    assert abs(teacher_student.evaluate(run, episodes=2).return_mean) <= (2 if small_scores else 200)


def test_the_same_seed_gives_the_same_run_whatever_the_workers(tmp_path):
    short = {"env.count": 4, "env.sticky_actions": 0.25, "env.max_frames": 300, "rollout.length": 32}
    cpu = {f"{role}.device": "cpu" for role in ("student", "teacher.critic")}
    runs = [
        train(
            tmp_path / str(index),
            "pong-privileged",
            short | cpu | {"env.workers": workers},
            seed=seed,
            steps=512,
        )
        for index, (seed, workers) in enumerate([(1, 1), (1, 2), (2, 1)])
    ]
    first, again, other = ((run.path / "student.safetensors").read_bytes() for run in runs)
    assert first == again != other


def test_a_run_is_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = train(), train()
    assert [first.path, second.path] == [Path("runs/catch-1"), Path("runs/catch-2")]
    for taken in (first.path, first.path / "metrics.csv", tmp_path):
        with pytest.raises(InputError, match="already exists"):
            train(taken)
    with pytest.raises(InputError, match="Cannot write"):
        train(first.path / "metrics.csv" / "inside")


def test_a_refusal_leaves_no_folder(tmp_path):
    with pytest.raises(InputError, match="not available"):
        train(tmp_path / "run", overrides={"student.device": "cuda:99"})
    assert not (tmp_path / "run").exists()


def test_a_run_trained_on_a_gpu_opens_on_the_cpu(catch_run, tmp_path):
    copy = shutil.copytree(catch_run, tmp_path / "moved")
    text = (copy / "config.toml").read_text()
    text = text.replace('device = "auto"', 'device = "cuda:7"').replace(
        'precision = "auto"', 'precision = "bfloat16"'
    )
    assert text.count("cuda:7") == 3
    (copy / "config.toml").write_text(text)
    for role in ("student", "teacher"):
        assert teacher_student.evaluate(copy, role=role) == teacher_student.evaluate(catch_run, role=role)


@pytest.mark.parametrize("folder", RELEASED_RUNS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("role", ["student", "teacher"])
def test_released_runs_still_open_and_play_well(folder, role):
    assert teacher_student.evaluate(folder, role=role, episodes=200).return_mean >= 0.9


def test_released_games_score_as_they_did():
    fixtures = RELEASED_RUNS[0].parent
    kuhn = teacher_student.evaluate(fixtures / "kuhn-format-1", episodes=2)
    assert kuhn.exploitability == pytest.approx(0.0059667, abs=1e-6)
    tictactoe = teacher_student.evaluate(fixtures / "tictactoe-format-1", episodes=400)
    assert tictactoe.return_mean == pytest.approx(0.2275, abs=0.02)


def test_a_run_of_format_1_keeps_the_settings_that_it_had():
    config = teacher_student.load_config(RELEASED_RUNS[0])
    assert (config.student.memory, config.teacher.standardise_returns) == ("none", False)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("student.safetensors", lambda data: data[:-100], "damaged"),
        ("run.json", lambda data: data[:20], "damaged"),
        ("run.json", lambda data: json.dumps(json.loads(data) | {"format": 99}).encode(), "format 99"),
        ("config.toml", lambda data: data.replace(b"128", b"64"), "does not match"),
    ],
)
def test_damaged_runs_are_refused(name, damage, message, catch_run, tmp_path):
    copy = shutil.copytree(catch_run, tmp_path / "copy")
    (copy / name).write_bytes(damage((copy / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        teacher_student.load(copy)


def test_other_folders_are_refused(tmp_path):
    with pytest.raises(InputError, match="not a run folder"):
        teacher_student.load(tmp_path)
    with pytest.raises(InputError, match="no such folder"):
        teacher_student.load(tmp_path / "missing")


def test_evaluation_samples_the_policy():
    class Hesitant:
        def logits(self, observation):
            return torch.tensor([0.75, 0.25]).log().expand(len(observation.seat), 2)

    _, env, _, _ = set_up({"env": {"id": "bet", "chance": 1}, "student": {"view": "blank"}})
    scores = play_episodes(env, Hesitant(), episodes=4001, seed=0)
    assert len(scores) == 4001
    assert scores.mean() == pytest.approx(0.25, abs=0.02)


def test_the_interval_is_students():
    assert half_interval(np.array([1.0, 2.0, 3.0])) == pytest.approx(4.302653 / 3**0.5)
    assert half_interval(np.array([1.0])) is None
