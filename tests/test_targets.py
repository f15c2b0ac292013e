"""The thesis's equations, against autograd and against values worked out in closed form."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Categorical

from teacher_student import distributions
from teacher_student.targets import LOSSES, improve_logits, mirror_step, squared_error

logit_lists = st.lists(st.floats(-20, 20), min_size=2, max_size=8)
picks = st.integers(0, 100)


def leaf(values, dtype=torch.float64):
    return torch.tensor(values, dtype=dtype, requires_grad=True)


def gradient(output, logits):
    return torch.autograd.grad(output, logits)[0]


@given(logit_lists, picks, st.floats(-100, 100), st.floats(0.01, 5), st.floats(0, 1))
def test_equation_4_23_equals_autograd(values, pick, advantage, step_size, bonus):
    logits, action = leaf(values), torch.tensor(pick % len(values))
    policy = Categorical(logits=logits)
    expected = gradient(advantage * policy.log_prob(action) + bonus * policy.entropy(), logits)
    improved = improve_logits(logits, action, torch.tensor(advantage, dtype=torch.float64), step_size, bonus)
    torch.testing.assert_close(improved, logits + step_size * expected)
    assert not improved.requires_grad


@given(logit_lists, st.randoms(use_true_random=False))
def test_equation_4_36_equals_autograd(values, random):
    logits = leaf(values)
    target = torch.tensor([random.uniform(-20, 20) for _ in values], dtype=torch.float64)
    loss = distributions.cross_entropy(target, logits)
    torch.testing.assert_close(loss, torch.nn.functional.cross_entropy(logits, target.softmax(-1)))
    torch.testing.assert_close(gradient(loss, logits), logits.softmax(-1) - target.softmax(-1))


@given(logit_lists, picks, st.floats(allow_nan=False, allow_infinity=False, width=32), st.floats(0.01, 100))
def test_logit_gradient_is_bounded_for_any_finite_advantage(values, pick, advantage, step_size):
    logits = leaf(values, torch.float32)
    target = improve_logits(logits, torch.tensor(pick % len(values)), torch.tensor(advantage), step_size)
    assert gradient(distributions.cross_entropy(target, logits), logits).abs().max() <= 1 + 1e-6


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_advantage_does_not_overflow(sign):
    logits = leaf([0.0, 0.0], torch.float32)
    advantage = torch.tensor(sign * torch.finfo(torch.float32).max)
    target = improve_logits(logits, torch.tensor(0), advantage, step_size=100)
    assert gradient(distributions.cross_entropy(target, logits), logits).tolist() == [-sign / 2, sign / 2]


@given(logit_lists, picks, st.floats(-100, 100), st.floats(0.01, 5))
def test_logit_target_with_squared_error_is_the_policy_gradient(values, pick, advantage, step_size):
    logits, action = leaf(values), torch.tensor(pick % len(values))
    target = improve_logits(logits, action, torch.tensor(advantage, dtype=torch.float64), step_size)
    plain = gradient(-advantage * Categorical(logits=logits).log_prob(action), logits)
    torch.testing.assert_close(gradient(squared_error(target, logits), logits), step_size * plain)


def test_a_step_from_the_uniform_policy():
    improved = improve_logits(torch.zeros(2), torch.tensor(0), torch.tensor(math.log(3)), step_size=1)
    assert improved.softmax(-1).tolist() == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize("loss", [distributions.cross_entropy, squared_error])
def test_illegal_actions_get_no_probability_and_no_gradient(loss):
    raw = leaf([1.0, 50.0, -1.0], torch.float32)
    logits = distributions.masked(raw, torch.tensor([True, False, True]))
    target = improve_logits(logits, torch.tensor(2), torch.tensor(3.0), 1.0, entropy_bonus=0.1)
    legal_only = improve_logits(raw[::2], torch.tensor(1), torch.tensor(3.0), 1.0, entropy_bonus=0.1)
    assert target.softmax(-1)[1] == 0
    torch.testing.assert_close(target[::2], legal_only)
    torch.testing.assert_close(gradient(loss(target, logits), raw), gradient(loss(legal_only, raw[::2]), raw))


def test_sampling_follows_the_probabilities_and_the_mask():
    logits = distributions.masked(torch.tensor([1.0, 9.0, 2.0, 7.0]).log(), torch.tensor([1, 0, 1, 1]) > 0)
    actions = distributions.sample(logits.expand(50_000, 4), torch.Generator().manual_seed(0))
    shares = actions.bincount() / len(actions)
    assert shares[1] == 0
    assert shares.tolist() == pytest.approx([0.1, 0, 0.2, 0.7], abs=0.01)


@given(st.integers(0, 1000), st.floats(0.01, 5), st.floats(0, 2))
def test_the_mirror_step_maximises_its_regularised_objective(seed, step_size, regularisation):
    logits, advantages = torch.randn(2, 4, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)
    mask = torch.tensor([True, True, False, True])
    improved = mirror_step(distributions.masked(logits, mask), advantages, mask, step_size, regularisation)
    assert improved.softmax(-1)[2] == 0
    new = improved[mask].requires_grad_()
    divergence = (new.softmax(-1) * (new.log_softmax(-1) - logits[mask].log_softmax(-1))).sum()
    gain = new.softmax(-1) @ advantages[mask] + regularisation * distributions.entropy(new)
    (gain - divergence / step_size).backward()
    assert new.grad.abs().max() < 1e-6


def test_regret_matching():
    regrets = torch.tensor([[3.0, -1, 1], [-3, -1, -2], [0, 0, 0], [-1, -2, 9]])
    mask = torch.tensor([[True] * 3] * 2 + [[True, True, False]] * 2)
    expected = torch.tensor([[0.75, 0, 0.25], [0, 1, 0], [0.5, 0.5, 0], [1, 0, 0]])
    torch.testing.assert_close(distributions.match_regrets(regrets, mask), expected)


def test_the_distillation_losses_match_torchs_own():
    values, logits = torch.randn(2, 9, 4, generator=torch.Generator().manual_seed(0))
    functional = torch.nn.functional
    expected = {
        "best-action": functional.cross_entropy(logits, values.argmax(1), reduction="none"),
        "squared-error": functional.mse_loss(logits, values, reduction="none").sum(1) / 2,
        "reverse-kl": functional.kl_div(values.log_softmax(1), logits.softmax(1), reduction="none").sum(1),
        "kl": functional.kl_div(logits.log_softmax(1), values.softmax(1), reduction="none").sum(1),
    }
    for name, loss in expected.items():
        torch.testing.assert_close(LOSSES[name](values, logits), loss)
