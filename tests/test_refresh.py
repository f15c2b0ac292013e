from dataclasses import replace
from itertools import islice

import pytest
import torch
from helpers import collect, numbered_targets, set_up, train

import teacher_student
from teacher_student import InputError
from teacher_student.buffers.refresh import RefreshingBuffer

PLAIN = {"standardise_advantages": False, "standardise_returns": False, "logit_decay": 0, "step_size": 1}


@pytest.mark.parametrize(("lifetime", "made"), [(0, [5, 5, 10, 10, 15, 15]), (10, [10])])
def test_only_stale_targets_are_recomputed(lifetime, made):
    calls = []
    buffer = RefreshingBuffer(
        100, lifetime, lambda _, steps: calls.append(steps) or numbered_targets([steps]), 0
    )
    buffer.add(None, numbered_targets([0]), steps=0, taken=5)
    for steps in (5, 10, 15):
        *_, last = islice(buffer.draws(steps), 2)
    assert calls == made
    assert last.weights.item() == made[-1]


@pytest.mark.parametrize(("ratio", "factor"), [(0.25, 0.25), (4, 4), (50, 10)])
@pytest.mark.parametrize("sampling", [True, False])
def test_steps_follow_equation_5_5_and_returns_retrace(ratio, factor, sampling):
    rule = PLAIN | {"gae_lambda": 1, "value_lambda": 1, "discount": 0.5, "importance_limit": 10}
    rule["importance_sampling"] = sampling
    _, env, student, teacher = set_up("catch", {"teacher": rule, "env.count": 1})
    with torch.no_grad():
        student.policy.network.head.weight.zero_()  # so the policy is uniform, and every value 0
    rollout = collect(env, student.policy, 4)
    old = replace(rollout, log_probabilities=rollout.log_probabilities - torch.tensor(ratio).log())
    targets = teacher.relabel(old, 0)

    trace, factor = (min(ratio, 1), factor) if sampling else (1, 1)
    returns = rollout.rewards[3, 0, 0] * (0.5 * trace) ** torch.tensor([3, 2, 1, 0])
    torch.testing.assert_close(targets.values, returns)
    gradient = factor * returns[:, None] * (torch.eye(3)[rollout.actions] - 1 / 3)
    torch.testing.assert_close(targets.weights[:, None] * targets.logits, gradient)


@pytest.mark.parametrize("memory", ["none", "lstm"])
@pytest.mark.slow
def test_refresh_learns_from_few_steps(memory, tmp_path):
    settings = {
        "student": {"reuse": 8, "lifetime": 0, "refresh": 200, "memory": memory},
        "teacher.view": ["state"],
    }
    run = train(tmp_path, "catch", settings, steps=6000)
    assert teacher_student.evaluate(run, episodes=200).return_mean >= 0.9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"student.refresh": 9}, "needs reuse"),
        ({"student.reuse": 1, "student.lifetime": 0}, "no targets to reuse"),
        ({"student.refresh": 9, "student.reuse": 1, "teacher.name": "full-state"}, "cannot recompute"),
        (
            {"student.refresh": 9, "student.reuse": 1, "teacher.critic.memory": "gru"},
            "what a critic remembered",
        ),
    ],
)
def test_refresh_that_would_do_nothing_or_be_wrong_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        set_up("catch", settings)
