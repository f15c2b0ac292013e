"""Finds the decisions that look the same, so that what is known about them can be added up."""

from functools import cache

import numpy as np

from .environment import Array, Observation


@cache
def _multipliers(width: int, view: int) -> Array:
    # A bit generator's raw stream never changes between releases, so saved keys stay valid.
    return np.random.PCG64(view).random_raw(width)


def row_keys(observation: Observation[Array]) -> Array:
    """A 64-bit hash of each row's views and mask. Two rows that differ share one with chance under 2⁻⁵⁶."""
    keys = np.zeros(len(observation.mask), np.uint64)
    for number, array in enumerate([observation.mask, *observation.views.values()]):
        row_bytes = np.ascontiguousarray(array.reshape(-1, np.prod(array.shape[1:]))).view(np.uint8)
        keys += np.einsum("ij,j->i", row_bytes, _multipliers(row_bytes.shape[1], number))
    return keys.view(np.int64)


class Pools:
    """Groups rows by key."""

    def __init__(self, keys: Array) -> None:
        self.keys, self.members = np.unique(keys, return_inverse=True)
        self.examples = np.empty(len(self.keys), np.int64)  # one row of each pool
        self.examples[self.members] = np.arange(len(keys))

    def add_up(self, values: Array) -> Array:
        """[rows, columns] → [pools, columns]. Rows left off the end count as zeros."""
        sums = [np.bincount(self.members[: len(values)], column, len(self.keys)) for column in values.T]
        return np.stack(sums, 1, dtype=np.float32)
