from dataclasses import replace

import pytest
import torch
from helpers import observation_of
from hypothesis import given
from hypothesis import strategies as st

from teacher_student.buffers.reservoir import Reservoir
from teacher_student.targets import Targets


def targets_of(inputs, chances, weights):
    inputs, chances, weights = (
        torch.as_tensor(each, dtype=torch.float32) for each in (inputs, chances, weights)
    )
    return Targets(observation_of(x=inputs[:, None]), torch.stack([chances, 1 - chances], 1).log(), weights)


def totals(targets, inputs):
    """The share of all the weight that each input gives to each action."""
    shares = targets.weights[:, None] * targets.logits.softmax(-1) / targets.weights.sum()
    return torch.zeros(inputs, 2).index_add_(0, targets.inputs.views["x"][:, 0].long(), shares)


ROWS = st.tuples(st.integers(0, 4), st.floats(0.01, 0.99), st.floats(0.1, 100))


@given(st.lists(st.lists(ROWS, min_size=1, max_size=20), min_size=1, max_size=8))
def test_merging_keeps_the_weighted_average_of_every_target(batches):
    generator = torch.Generator().manual_seed(0)
    reservoir = Reservoir(12, generator)
    for batch in batches:
        reservoir.add(targets_of(*zip(*batch, strict=True)))
    everything = targets_of(*zip(*(row for batch in batches for row in batch), strict=True))
    torch.testing.assert_close(totals(reservoir.sample(12, generator), 5), totals(everything, 5))


def test_a_full_reservoir_favours_neither_old_nor_new():
    generator = torch.Generator().manual_seed(0)
    reservoir = Reservoir(4000, generator)
    for age in range(4):
        reservoir.add(targets_of(age + torch.arange(10_000) / 10_001, [0.5] * 10_000, [age + 1] * 10_000))
    drawn = [reservoir.sample(1000, generator) for _ in range(20)]
    assert len(reservoir) <= 4000
    assert torch.stack([totals(each, 4) for each in drawn]).mean(0).sum(1).tolist() == pytest.approx(
        [0.1, 0.2, 0.3, 0.4], abs=0.03
    )


def test_targets_without_weight_count_for_nothing():
    generator = torch.Generator().manual_seed(0)
    reservoir, ignored = Reservoir(100, generator), targets_of([0, 1], [0.5, 0.5], [0, 0])
    reservoir.add(ignored)
    assert reservoir.sample(10, generator).weights.sum() == 0
    reservoir.add(replace(ignored, weights=torch.tensor([0, 2.0])))
    assert totals(reservoir.sample(10, generator), 2).tolist() == [[0, 0], [0.5, 0.5]]
