import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from teacher_student.returns import estimate_advantages

numbers = st.floats(-10, 10)
# reward, value, next value, what follows
steps = st.lists(
    st.tuples(numbers, numbers, numbers, st.sampled_from(["on", "on", "on", "terminated", "truncated"])),
    min_size=1,
    max_size=12,
)


def advantages_of(rewards, values, next_values, endings, **options):
    numeric = (
        torch.tensor(column, dtype=torch.float64)[:, None] for column in (rewards, values, next_values)
    )
    flags = (torch.tensor([[end == kind] for end in endings]) for kind in ("terminated", "truncated"))
    return estimate_advantages(*numeric, *flags, **options)[:, 0].tolist()


@pytest.mark.parametrize(
    ("ending", "expected"), [("terminated", [2, 2]), ("truncated", [4, 6]), ("on", [4, 6])]
)
def test_bootstraps_on_truncation_and_not_on_termination(ending, expected):
    assert advantages_of([1, 2], [0, 0], [0, 8], ["on", ending], discount=0.5, gae_lambda=1) == expected


@given(steps, st.floats(0, 1), st.floats(0, 1), st.integers(0, 13))
def test_equals_a_weighted_mean_of_n_step_returns(rows, discount, gae_lambda, n_steps):
    rewards, values, last_values, endings = zip(*rows, strict=True)
    count = len(rows)
    next_values = [
        values[time + 1] if endings[time] == "on" and time + 1 < count else last_values[time]
        for time in range(count)
    ]

    def n_step_return(start, n):
        last = start + n - 1
        tail = 0 if endings[last] == "terminated" else discount**n * next_values[last]
        return sum(discount**k * rewards[start + k] for k in range(n)) + tail

    expected = []
    for start in range(count):
        longest = next((t for t in range(start, count) if endings[t] != "on"), count - 1) - start + 1
        longest = min(longest, n_steps or longest)
        mean = sum(
            (1 - gae_lambda) * gae_lambda ** (n - 1) * n_step_return(start, n) for n in range(1, longest)
        )
        expected.append(mean + gae_lambda ** (longest - 1) * n_step_return(start, longest) - values[start])

    options = {"discount": discount, "gae_lambda": gae_lambda, "n_steps": n_steps}
    assert advantages_of(rewards, values, next_values, endings, **options) == pytest.approx(
        expected, abs=1e-4
    )


@given(steps, steps, steps, st.sampled_from(["terminated", "truncated"]), st.integers(0, 5))
def test_no_return_crosses_the_end_of_an_episode(episode, after, other, ending, n_steps):
    episode[-1] = (*episode[-1][:3], ending)
    options = {"discount": 0.99, "gae_lambda": 0.95, "n_steps": n_steps}
    first, second = (advantages_of(*zip(*episode, *rest, strict=True), **options) for rest in (after, other))
    assert first[: len(episode)] == pytest.approx(second[: len(episode)])


def test_importance_weights_cut_the_trace_at_another_policys_action():
    importance = torch.tensor([[0.1], [0.5], [0.0]])
    result = advantages_of(
        [1, 2, 4], [0] * 3, [0] * 3, ["on"] * 3, discount=1, gae_lambda=1, importance=importance
    )
    assert result == [2, 2, 4]
