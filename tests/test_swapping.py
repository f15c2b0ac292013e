"""Each teacher trains wherever it makes sense, and is refused elsewhere with the reason."""

import csv
import math

import pytest
from helpers import train

import teacher_student
from teacher_student import InputError, load_config

ANYWHERE = ["policy-gradient", "full-state", "guided", "q-learning", "mirror-descent", "mixture"]
POKER_ONLY = ["regret", "cfr", "clairvoyant"]


@pytest.mark.parametrize("game", ["kuhn", "leduc"])
@pytest.mark.parametrize("teacher", ANYWHERE + POKER_ONLY)
def test_every_teacher_trains_on_small_poker(teacher, game, tmp_path):
    run = train(tmp_path, game, {"env.count": 256}, teacher=teacher, steps=2400)
    with (run.path / "metrics.csv").open() as file:
        last = list(csv.DictReader(file))[-1]
    assert math.isfinite(float(last["exploitability"]))
    assert float(last["divergence"]) > -1e-6
    assert 0 < float(last["agreement"]) <= 1.000001
    assert load_config(run) == run.config


@pytest.mark.parametrize("preset", ["pong", "tiger"])
@pytest.mark.parametrize("teacher", ANYWHERE)
def test_general_teachers_train_on_pong_and_on_tasks(teacher, preset, tmp_path):
    short = {"env.count": 2, "env.workers": 1, "rollout.length": 16, "student.minibatch": 16}
    assert train(tmp_path, preset, short, teacher=teacher, steps=96).env_steps == 96


@pytest.mark.parametrize("teacher", [*POKER_ONLY, "frozen"])
def test_the_others_are_refused_before_training(teacher, tmp_path):
    with pytest.raises(
        InputError, match=f"(?i)the {teacher} teacher (is for two-player|walks|needs an expert)"
    ):
        train(tmp_path / "run", "tiger", teacher=teacher)
    assert not (tmp_path / "run").exists()


def test_a_swap_leaves_nothing_of_the_old_teacher_behind(tmp_path):
    (file := tmp_path / "full.toml").write_text(load_config("pong-privileged").to_toml())
    for source in ("pong-privileged", file):
        student = load_config(source, teacher="policy-gradient").student
        assert (student.reuse, student.loss) == (0, "squared-error")


@pytest.mark.parametrize("teacher", ["guided", "q-learning", "mixture"])
def test_a_tiny_pixel_task_is_learned(teacher, tmp_path):
    run = train(tmp_path, teacher=teacher, steps=40_000 if teacher == "guided" else 20_000, seed=1)
    assert teacher_student.evaluate(run, episodes=200).return_mean >= 0.9


@pytest.mark.slow
def test_a_guided_student_listens_where_a_copy_of_a_seeing_teacher_does_not(tmp_path):
    runs = [train(tmp_path / name, "tiger", teacher=name, steps=25_000) for name in ("guided", "full-state")]
    guided, copy = (teacher_student.evaluate(run, episodes=2000).return_mean for run in runs)
    assert guided > -3  # opening a door after one growl earns −7.5, and at once −45
    assert copy < -30
    assert teacher_student.evaluate(runs[1], role="teacher", episodes=200).return_mean > 9


def test_cfr_can_be_scored_itself(tmp_path):
    run = train(tmp_path, "kuhn", {"student.epochs": 1}, teacher="cfr", steps=6000)
    assert teacher_student.evaluate(run, role="teacher", episodes=2).exploitability < 0.005
