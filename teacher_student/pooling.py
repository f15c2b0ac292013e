"""Finds the decisions that look the same, so that what is known about them can be added up."""

import math
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import torch
from torch import Tensor

from .environment import Array, Observation
from .targets import Targets


@cache
def _multipliers(width: int, view: int) -> Array:
    # A bit generator's raw stream never changes between releases, so saved keys stay valid.
    return np.random.PCG64(view).random_raw(width)


def row_keys(observation: Observation[Array]) -> Array:
    """A 64-bit hash of each row's views and mask. Two rows that differ share one with chance under 2⁻⁵⁶."""
    keys = np.zeros(len(observation.mask), np.uint64)
    for number, array in enumerate([observation.mask, *observation.views.values()]):
        row_bytes = np.ascontiguousarray(array.reshape(-1, math.prod(array.shape[1:]))).view(np.uint8)
        keys += np.einsum("ij,j->i", row_bytes, _multipliers(row_bytes.shape[1], number))
    return keys.view(np.int64)


class Pools:
    """Groups the rows of an observation that are the same. It computes on the CPU."""

    def __init__(self, observation: Observation[Tensor]) -> None:
        self._observation = observation
        keys = row_keys(observation.map(lambda tensor: tensor.cpu().numpy()))
        distinct, self._members = np.unique(keys, return_inverse=True)
        examples = np.empty(len(distinct), np.int64)
        examples[self._members] = np.arange(len(keys))
        self.examples = torch.from_numpy(examples)  # one row of each pool

    @cached_property
    def distinct(self) -> Observation[Tensor]:
        return self._observation.map(lambda tensor: tensor.index_select(0, self.examples))

    def add_up(self, values: Tensor) -> Tensor:
        """[rows, columns] → [pools, columns]. Rows left off the end count as zeros."""
        members = self._members[: len(values)]
        sums = [np.bincount(members, column, len(self.examples)) for column in values.cpu().numpy().T]
        return torch.from_numpy(np.stack(sums, 1, dtype=np.float32))

    def spread(self, values: Tensor) -> Tensor:
        """[pools, ...] → [rows, ...]."""
        return values.index_select(0, torch.from_numpy(self._members))


def spread_over(targets: Targets, decisions: Observation[Tensor]) -> Targets:
    """One target for each decision in order, even from a teacher that pools them or leaves some out."""
    wanted = decisions.only(list(targets.inputs.views))
    if all(map(torch.equal, targets.inputs.arrays(), wanted.arrays(), strict=True)):
        return targets
    keys, order = torch.from_numpy(row_keys(targets.inputs.map(Tensor.numpy))).sort()
    wanted_keys = torch.from_numpy(row_keys(wanted.map(Tensor.numpy)))
    found = torch.searchsorted(keys, wanted_keys).clamp(max=len(keys) - 1)
    spread = targets.select(order[found])
    given = (keys[found] == wanted_keys) & (spread.weights > 0)
    return replace(spread, inputs=wanted, weights=given.float())
