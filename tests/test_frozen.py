"""Learning from what is already there: an earlier run, a function, or advice."""

import shutil

import numpy as np
import pytest
import torch
from helpers import collect, set_up, train

import teacher_student
from teacher_student import InputError

CARTPOLE = {"env": {"id": "gymnasium:CartPole-v1", "workers": 1}}


def balance(observation):
    return int(observation[2] + 0.5 * observation[3] + 0.1 * observation[1] > 0)


def targets_of(source=CARTPOLE, **settings):
    _, env, student, teacher = set_up(source, {"teacher": settings}, teacher="frozen")
    rollout = collect(env, student.policy, 4)
    return rollout.decisions(), teacher.teach(rollout, 0).logits.softmax(-1)


@pytest.mark.parametrize(("role", "actor"), [("student", "teacher"), ("teacher", "student")])
def test_a_run_is_copied_into_another_network(role, actor, catch_run, tmp_path):
    settings = {"teacher": {"run": catch_run, "role": role}, "rollout.actor": actor, "student.hidden": [48]}
    run = train(tmp_path, "catch", settings, teacher="frozen", steps=24_000)
    score = teacher_student.evaluate(run, episodes=200)
    assert score.return_mean >= 0.9
    assert (score.env_steps, score.earlier_steps) == (24_000, 20_000)
    theirs, ours = (
        teacher_student.evaluate(catch_run, role=role),
        teacher_student.evaluate(run, role="teacher"),
    )
    assert ours.returns == theirs.returns


def test_a_student_outlives_the_run_that_taught_it(catch_run, tmp_path):
    source = shutil.copytree(catch_run, tmp_path / "source")
    run = train(tmp_path / "run", "catch", {"teacher.run": source}, teacher="frozen")
    shutil.rmtree(source)
    assert teacher_student.evaluate(run.path).episodes == 30


def test_an_expert_with_memory_uses_its_own_and_not_the_students(maze_run, tmp_path):
    settings = {
        "teacher.run": maze_run,
        "student.memory": "gru",
        "student.memory_size": 16,
        "rollout.actor": "student",
    }
    run = train(tmp_path, maze_run, settings, teacher="frozen", steps=16_000)
    assert teacher_student.evaluate(run, episodes=200).return_mean > 0.9


def test_a_script_is_copied(tmp_path):
    run = train(tmp_path, CARTPOLE, {"teacher.function": balance}, teacher="frozen", steps=6000)
    assert teacher_student.evaluate(run.path, episodes=4).return_mean > 300
    with pytest.raises(InputError, match="was a Python object"):
        teacher_student.evaluate(run.path, role="teacher")


@pytest.mark.parametrize(
    ("function", "batched"),
    [
        (lambda seen: seen[2] > 0, False),
        (lambda seen: (np.array(int(seen[2] > 0)), None), False),  # as Stable-Baselines3 answers
        (lambda seen: [0, 3] if seen[2] > 0 else [3, 0], False),
        (lambda seen: torch.from_numpy(seen[:, 2] > 0).long(), True),
    ],
)
def test_a_function_may_answer_in_several_ways(function, batched):
    seen, policy = targets_of(function=function, batched=batched)
    torch.testing.assert_close(policy[:, 1], (seen.views["observation"][:, 2] > 0).float())


def test_a_function_gets_several_views_by_name_and_the_mask_if_it_asks():
    seen, policy = targets_of("kuhn", function=lambda views, mask: mask * len(views["opponent"]))
    torch.testing.assert_close(policy, seen.mask / seen.mask.sum(1, keepdim=True))


def test_a_function_cannot_change_what_the_student_sees():
    seen, _ = targets_of(function=lambda seen: seen.fill(0) or 0)
    assert seen.views["observation"].all()


@pytest.mark.parametrize("answer", [2, -1, 0.5, None, "left", [0.5, float("nan")], [1, 2, 3], [-1.0, 2.0]])
def test_a_wrong_answer_is_named(answer):
    with pytest.raises(InputError, match="should give an action from 0 to 1"):
        targets_of(function=lambda _: answer)


def test_what_cannot_teach_is_refused(catch_run):
    for source, settings, message in [
        ("kuhn", {"function": lambda _: 0}, "no legal action"),
        ("tiger", {"advice": "state"}, "each of the 3 actions"),
        ("catch", {"run": "nowhere"}, "no such folder"),
        ("tiger", {"run": catch_run}, "Unknown view 'pixels'"),
        ("pong", {"run": catch_run}, "3 actions, and this environment 6"),
        ("catch", {"run": catch_run, "advice": "state"}, "exactly one"),
        ("catch", {"function": "math:pi"}, "cannot be called"),
        ("catch", {"function": "expert"}, "file.py:name"),
    ]:
        with pytest.raises(InputError, match=message):
            targets_of(source, **settings)


@pytest.mark.parametrize("teacher", ["policy-gradient", "mirror-descent", "guided"])
@pytest.mark.slow
def test_a_student_goes_on_under_another_teacher_without_collapsing(teacher, catch_run, tmp_path):
    config = {"env": {"id": "catch"}, "student": {"start_from": catch_run}}
    run = train(tmp_path, config, teacher=teacher, steps=61_440 if teacher == "guided" else 10_240)
    scores = np.genfromtxt(run.path / "metrics.csv", delimiter=",", names=True)["return_mean"]
    assert scores.min() > 0.8  # a new student scores −0.6
    assert run.earlier_steps == 20_000


@pytest.mark.slow
def test_a_half_taught_student_improves(tmp_path):
    first = train(tmp_path / "first", teacher="full-state", steps=3000)
    second = train(tmp_path / "second", "catch", {"student.start_from": first}, steps=30_000)
    before, after = (teacher_student.evaluate(run, episodes=400).return_mean for run in (first, second))
    assert before < 0.5
    assert after > 0.9


def test_an_earlier_teacher_is_copied_with_the_loss_that_suited_it(tmp_path):
    settings = {"run": train(tmp_path, teacher="q-learning", steps=64), "role": "teacher"}
    config = teacher_student.load_config("catch", {"teacher": settings}, teacher="frozen")
    assert config.student.loss == "reverse-kl"


def test_a_start_keeps_the_network_and_views_of_its_run(catch_run, tmp_path):
    for key, value in (("hidden", [7]), ("view", ["state"])):
        with pytest.raises(InputError, match=f"student.{key} is"):
            train(tmp_path, "catch", {"student": {"start_from": catch_run, key: value}})
