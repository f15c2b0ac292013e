"""Returns with several seats, in one environment, against sums worked by hand."""

import pytest
import torch
from helpers import observation_of

from teacher_student.credit import Credit
from teacher_student.environment import Observation
from teacher_student.rollout import Rollout


def rollout_of(seats, rewards, terminated):
    """`seats` has one more than there are decisions: the seat that is to act afterwards."""
    seen, steps = observation_of(x=torch.zeros(len(seats), 1)), len(rewards)
    ended = torch.tensor(terminated)[:, None]
    return Rollout(
        Observation(seen.views, seen.mask, torch.tensor(seats), seen.first),
        torch.arange(len(seats)),
        torch.zeros(steps, dtype=torch.int64),
        torch.zeros(steps),
        torch.tensor(rewards, dtype=torch.float32)[:, None],
        ended,
        torch.zeros_like(ended),
        seen.map(lambda tensor: tensor[:0]),
    )


def returns(rollout, values, trace, **options):
    values = torch.tensor(values, dtype=torch.float32)
    credit = Credit(rollout, values, None, 0.5, **options)
    estimates = values[:-1]
    return (
        estimates + credit.errors(estimates, torch.ones_like(estimates), trace)
    ).tolist(), credit.known.tolist()


@pytest.mark.parametrize(
    ("trace", "expected"),
    [
        (1, [1 + 2 / 2 + 4 / 4 + 8 / 8, 20 + 40 / 2 + 80 / 4, 40 + 80 / 2, 8]),
        (0, [1 + 2 / 2 + 4 / 4 + 400 / 8, 20 + 300 / 2, 40 + 80 / 2, 8]),
    ],
)
def test_a_seat_gets_the_rewards_that_come_while_it_waits(trace, expected):
    rollout = rollout_of([0, 1, 1, 0, 0], [[1, 10], [2, 20], [4, 40], [8, 80]], [False, False, False, True])
    assert returns(rollout, [100, 200, 300, 400, 500], trace) == (expected, [True] * 4)


def test_a_decision_is_unknown_until_its_seat_acts_again():
    rollout = rollout_of([0, 1, 0], [[1, -1], [2, -2]], [False, False])
    found, known = returns(rollout, [10, 20, 40], 0)
    assert (found[0], known) == (1 + 2 / 2 + 40 / 4, [True, False])


def test_values_of_the_whole_state_change_sign_with_the_seat():
    rollout = rollout_of([0, 1, 0], [[1, -1], [2, -2]], [False, False])
    assert returns(rollout, [10, 20, 40], 0, zero_sum=True) == ([1 - 20 / 2, -2 - 40 / 2], [True, True])
