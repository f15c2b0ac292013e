import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import collect, observation_of, set_up
from torch.distributions import Categorical

from teacher_student.environment import EnvSpec, ViewSpec
from teacher_student.student import FitSettings, Student
from teacher_student.targets import Targets

SPEC = EnvSpec({"x": ViewSpec((1,), "float32")}, actions=2)
PLAIN = {
    "hidden": [],
    "optimiser": "sgd",
    "schedule": "constant",
    "epochs": 1,
    "max_gradient_norm": 0.0,
    "standardise_inputs": False,
    "device": "cpu",
}


def bias_after_learning(steps=0, **settings):
    """With no hidden layer and an input of 0, the outputs are the head's bias: two logits and a value."""
    student = Student(FitSettings(**PLAIN | settings), SPEC, environments=1, total_steps=100, seed=0)
    inputs = observation_of(x=torch.zeros(1, 1))
    student.learn(Targets(inputs, torch.tensor([[1.0, -1.0]]), torch.ones(1), torch.tensor([3.0])), steps)
    return student.policy.network.head.bias.tolist()


def test_fresh_targets_reused_targets_and_the_value_have_their_own_rates():
    rates = {"learning_rate": 0.5, "reuse_rate": 0.1, "value_rate": 0.01, "loss": "squared-error"}
    assert bias_after_learning(**rates) == pytest.approx([0.5, -0.5, 0.06])
    # Each reuse closes a tenth of the remaining gap, and leaves the value alone.
    assert bias_after_learning(**rates, reuse=2) == pytest.approx([0.595, -0.595, 0.06])


def test_gradient_clipping_can_be_on_or_off():
    settings = {"learning_rate": 1.0, "loss": "squared-error"}
    assert bias_after_learning(**settings) == pytest.approx([1, -1, 6])
    clipped = bias_after_learning(**settings, max_gradient_norm=0.5)
    assert clipped == pytest.approx(np.array([1, -1, 6]) * 0.5 / 38**0.5, rel=1e-5)


@pytest.mark.parametrize(
    ("schedule", "length", "factor"),
    [
        ("constant", 0, 1),
        ("linear", 0, 0.75),
        ("cosine", 0, 0.853553),
        ("linear", 1000, 0.975),
        ("linear", 5, 0),
    ],
)
def test_schedules(schedule, length, factor):
    settings = {"learning_rate": 1.0, "loss": "squared-error", "schedule": schedule, "schedule_steps": length}
    assert bias_after_learning(steps=25, **settings)[0] == pytest.approx(factor)


@pytest.mark.parametrize("preset", ["pong-thesis", "pong-paac", "pong-paac-offpolicy"])
def test_the_thesis_presets_start_every_layer_at_the_scale_of_paac(preset):
    network = set_up(preset, {"env.count": 1})[2].policy.network
    for weight in (each for each in network.parameters() if each.ndim > 1):
        assert weight.abs().max().item() == pytest.approx(weight[0].numel() ** -0.5, rel=0.02)


def test_near_the_uniform_policy_the_thesis_takes_nearly_the_step_of_paac():
    def policy_step(preset):
        alone = {"env.count": 4, "student.reuse": 0, "student.value_rate": 0, "student.output_scale": 0.01}
        _, env, student, teacher = set_up(preset, alone)
        rollout = collect(env, student.policy, 5)
        rollout = replace(rollout, rewards=torch.linspace(-0.01, 0.01, 20).reshape(5, 4, 1))
        before = student.policy.network.head.weight.detach().clone()
        student.learn(teacher.teach(rollout, 0), 0)
        return student.policy.network.head.weight.detach() - before

    # Cross-entropy passes on σ = 1/4 of a small change in the logits.
    expected = policy_step("pong-paac") * 0.1 / 4 / 0.0224
    assert (policy_step("pong-thesis") - expected).norm() < 0.02 * expected.norm()


def test_pong_paac_takes_the_step_of_paac():
    _, env, student, teacher = set_up("pong-paac", {"env.count": 3, "student.schedule": "constant"})
    rollout = collect(env, student.policy, 5)
    rollout = replace(rollout, rewards=torch.linspace(-2, 2, 15).reshape(5, 3, 1))
    with torch.no_grad():
        student.policy.network.head.weight.mul_(3)  # away from the uniform policy, where ∇H is 0
    logits = student.policy.logits(rollout.decisions())
    rollout = replace(rollout, log_probabilities=Categorical(logits=logits).log_prob(rollout.actions))
    network = copy.deepcopy(student.policy.network)

    outputs = network({"pixels": rollout.observations.views["pixels"]}).unflatten(0, (6, 3))
    policy, values = Categorical(logits=outputs[:5, :, :-1]), outputs[..., -1]
    returns = [values[5].detach()]
    for reward in rollout.rewards[..., 0].flip(0):
        returns.insert(0, reward.clamp(-1, 1) + 0.99 * returns[0])
    errors = torch.stack(returns[:5]) - values[:5]
    objective = errors.detach() * policy.log_prob(rollout.actions.view(5, 3)) + 0.02 * policy.entropy()
    (5 * (-objective + 0.25 * errors**2).mean()).backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 3)

    student.learn(teacher.teach(rollout, 0), 0)
    for before, after in zip(network.parameters(), student.policy.network.parameters(), strict=True):
        step = -0.0224 * before.grad / (0.99 + 0.01 * before.grad**2 + 0.1).sqrt()
        assert step.abs().max() > 1e-5
        torch.testing.assert_close(after - before, step, atol=2e-7, rtol=1e-3)
