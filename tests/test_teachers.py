from dataclasses import replace
from itertools import product

import pytest
import safetensors.torch
import torch
from helpers import collect, observation_of, same_state, set_up

import teacher_student
from teacher_student.environment import blank_observation
from teacher_student.rollout import Collector

PRIVILEGED = {"teacher.view": ["state"]}


@pytest.mark.parametrize(
    ("teacher", "overrides"),
    [
        ("policy-gradient", {"teacher.view": []}),
        ("policy-gradient", PRIVILEGED),
        ("policy-gradient", {"student.loss": "squared-error", "student.epochs": 1, "student.reuse": 2}),
        ("mirror-descent", PRIVILEGED),
        ("full-state", {"rollout.actor": "teacher"}),
        ("full-state", {"rollout.actor": "student"}),
        ("full-state", {"rollout.actor": "schedule"}),
    ],
)
def test_a_tiny_pixel_task_is_learned(teacher, overrides, tmp_path):
    run = teacher_student.train("catch", overrides, teacher=teacher, out=tmp_path, progress=False)
    assert teacher_student.evaluate(run, episodes=200).return_mean >= 0.9  # random play scores −0.6


@pytest.mark.parametrize(
    ("teacher", "view"),
    [
        *product(["policy-gradient", "mirror-descent"], [[], ["state"]]),
        ("guided", ["state"]),
        ("q-learning", ["state"]),
    ],
)
@pytest.mark.parametrize(
    ("bet", "take"),
    [({"chance": 0.9, "win": 1, "loss": -12}, False), ({"chance": 0.1, "win": 12, "loss": -1}, True)],
)
@pytest.mark.slow
def test_defaults_follow_the_mean_of_a_bet_and_not_its_usual_outcome(bet, take, view, teacher, tmp_path):
    config = {"env": {"id": "bet", **bet}, "student": {"view": ["blank"]}, "teacher": {"view": view}}
    run = teacher_student.train(config, teacher=teacher, steps=40_000, out=tmp_path, progress=False)
    student = teacher_student.load(run)
    assert (student.act(blank_observation(student.spec, 1000)) == take).mean() > 0.9


@pytest.mark.slow
def test_a_loss_too_rare_for_most_rollouts_to_show_counts_in_full(tmp_path):
    bet = {"id": "bet", "chance": 0.998, "win": 1, "loss": -1000, "count": 128}
    config, chances = {"env": bet, "student": {"view": ["blank"]}, "rollout": {"length": 4}}, []
    usual = {"teacher.advantage_window": 1, "student.max_gradient_norm": 1.0}
    for name, overrides in (("default", {}), ("usual", usual)):
        run = teacher_student.train(config, overrides, steps=60_000, out=tmp_path / name, progress=False)
        student = teacher_student.load(run)
        chances.append(student.act(blank_observation(student.spec, 1000)).mean())
    assert chances[0] < 0.2
    assert chances[1] > 0.8


def test_a_privileged_critic_sees_the_students_views_too():
    _, env, student, teacher = set_up("catch", PRIVILEGED)
    rollout = collect(env, student.policy, 2)
    values = teacher._critic.predict(rollout.decisions())
    for name, view in rollout.decisions().only(["pixels", "state"]).views.items():
        changed = replace(rollout.decisions(), views=rollout.decisions().views | {name: view.flip(0)})
        assert not torch.equal(teacher._critic.predict(changed), values)


def test_a_truncated_episode_bootstraps_from_its_own_last_observation():
    overrides = {"env.count": 2, "env.max_frames": 120, "env.max_noops": 0, "student.precision": "float32"}
    config, env, student, teacher = set_up("pong", overrides)
    rollout = collect(env, student.policy, 32)
    assert rollout.truncated.nonzero().tolist() == [[29, 0], [29, 1]]
    assert rollout.observations.first.nonzero()[:, 0].tolist() == [0, 1, 60, 61]
    last = student.policy.predict(rollout.cut_off).values
    after_reset = student.policy.predict(rollout.observations.map(lambda tensor: tensor[60:62])).values
    assert not torch.allclose(last, after_reset, atol=1e-5)
    returns = teacher.teach(rollout, 0).values.reshape(32, 2)
    torch.testing.assert_close(returns[29], config.teacher.discount * last, atol=1e-6, rtol=0)


def test_rewards_are_clipped_for_learning_and_never_in_the_log(tmp_path):
    config = {
        "env": {"id": "bet", "chance": 1, "win": 50},
        "student": {"view": ["blank"], "learning_rate": 1e-9},
        "teacher": {"reward_clip": 1, "standardise_returns": False},
    }
    _, env, student, teacher = set_up(config)
    rollout, scores = Collector(env, 0).collect(4, [(student.policy, env.count)])
    assert scores == (50.0 * rollout.actions).flatten().tolist()
    torch.testing.assert_close(teacher.teach(rollout, 0).values, rollout.actions.flatten().float())

    teacher_student.train(config, steps=512, out=tmp_path, progress=False)
    header, row = (line.split(",") for line in (tmp_path / "metrics.csv").read_text().splitlines())
    assert float(row[header.index("return_mean")]) == pytest.approx(25, abs=4)


def test_the_critics_returns_have_their_own_lambda():
    targets = []
    for value_lambda in (0, 1):
        rule = {"value_lambda": value_lambda, "discount": 0.5, "standardise_returns": False}
        overrides = {"teacher": rule, "env.count": 1}
        _, env, student, teacher = set_up("catch", overrides)
        targets.append(teacher.teach(collect(env, student.policy, 4), 0))
    assert torch.equal(targets[0].logits, targets[1].logits)
    assert targets[0].values.abs().tolist() == pytest.approx([0, 0, 0, 1], abs=0.03)
    assert targets[1].values.abs().tolist() == pytest.approx([0.125, 0.25, 0.5, 1], abs=1e-6)


def test_actions_of_another_policy_are_weighted_down():
    _, env, student, teacher = set_up("catch", {"student.precision": "float32"})
    rollout = collect(env, student.policy, 4)
    torch.testing.assert_close(teacher.teach(rollout, 0).weights, torch.ones(4 * env.count))
    certain = replace(rollout, log_probabilities=torch.zeros_like(rollout.log_probabilities))
    torch.testing.assert_close(teacher.teach(certain, 0).weights, rollout.log_probabilities.exp().flatten())


@pytest.mark.parametrize("optimiser", ["adam", "muon", "rmsprop", "sgd"])
@pytest.mark.parametrize("name", ["policy-gradient", "full-state"])
def test_restored_roles_go_on_exactly_as_the_originals(name, optimiser):
    overrides = {**PRIVILEGED, "student.optimiser": optimiser, "student.reuse": 2, "student.lifetime": 5}
    _, env, *originals = set_up("catch", overrides, teacher=name)
    _, _, *restored = set_up("catch", overrides, teacher=name, seed=1)
    rollout = collect(env, originals[0].policy, 4)
    originals[0].learn(originals[1].teach(rollout, 0), 0)
    for original, role in zip(originals, restored, strict=True):
        state = {key: tensor.contiguous() for key, tensor in original.get_state().items()}
        role.set_state(safetensors.torch.load(safetensors.torch.save(state)))
    for student, teacher in (originals, restored):
        student.learn(teacher.teach(rollout, 64), 64)
    for original, role in zip(originals, restored, strict=True):
        assert same_state(original.get_state(), role.get_state())


@pytest.mark.slow
def test_the_policy_target_takes_a_bet_that_usually_wins_but_loses_on_average(tmp_path):
    """Why cross-entropy is not the default for steps of policy gradient."""
    config = {"env": {"id": "bet"}, "student": {"view": ["blank"], "loss": "cross-entropy"}}
    run = teacher_student.train(config, steps=20_000, out=tmp_path, progress=False)
    logits = teacher_student.load(run).logits(observation_of(blank=torch.zeros(1, 1)))
    assert logits.softmax(-1)[0, 1] > 0.5
