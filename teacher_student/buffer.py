"""Keeps targets for reuse until they go stale."""

import torch

from .state import State
from .targets import Targets


class TargetBuffer:
    """A ring of the newest targets, on the device that they arrive on.

    Each step of each environment yields one target, in order of time, so a target is overwritten exactly
    `lifetime` steps of its environment after it was made.
    """

    def __init__(self, lifetime: int, environments: int) -> None:
        self._capacity = lifetime * environments
        self._added = 0
        self._ring: Targets | None = None
        self._restored: State = {}

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, targets: Targets) -> None:
        if self._ring is None:
            self._ring = self._allocate(targets)
        kept = min(len(targets), self._capacity)
        self._added += len(targets)
        rows = torch.arange(self._added - kept, self._added, device=targets.weights.device) % self._capacity
        for ring, new in zip(self._ring.tensors(), targets.tensors(), strict=True):
            ring.index_copy_(0, rows, new[-kept:])

    def sample(self, count: int, generator: torch.Generator) -> Targets:
        """Draw uniformly, with replacement."""
        assert self._ring is not None, "add targets first"
        return self._ring.select(torch.randint(len(self), (count,), generator=generator))

    def get_state(self) -> State:
        columns = self._restored
        if self._ring is not None:
            columns = {str(index): ring[: len(self)] for index, ring in enumerate(self._ring.tensors())}
        return {**columns, "added": torch.tensor(self._added)}

    def set_state(self, state: State) -> None:
        # The next targets say how the columns fit together, and on which device.
        self._restored = dict(state)
        self._added = int(self._restored.pop("added"))
        self._ring = None

    def _allocate(self, like: Targets) -> Targets:
        ring = like.map(lambda tensor: tensor.new_empty(self._capacity, *tensor.shape[1:]))
        for index, column in self._restored.items():
            ring.tensors()[int(index)][: len(column)] = column
        self._restored = {}
        return ring
