"""Keeps targets for reuse until they go stale."""

import torch

from ..state import State
from ..targets import Targets


class Shelf:
    """Room for so many targets, on the device that the first of them arrive on."""

    columns: Targets

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._restored: State | None = {}  # None once the columns exist

    def fitting(self, like: Targets) -> Targets:
        """The columns, which are made to fit the first targets that they are asked for."""
        if self._restored is not None:
            self.columns = like.map(lambda tensor: tensor.new_empty(self._capacity, *tensor.shape[1:]))
            for index, column in self._restored.items():
                self.columns.tensors()[int(index)][: len(column)] = column
            self._restored = None
        return self.columns

    def get_state(self, rows: int) -> State:
        if self._restored is not None:
            return self._restored
        return {str(index): column[:rows] for index, column in enumerate(self.columns.tensors())}

    def set_state(self, state: State) -> None:
        # The next targets say how the columns fit together, and on which device.
        self._restored = dict(state)


class TargetBuffer:
    """A ring of the newest targets.

    Each step of each environment yields one target, in order of time, so a target is overwritten exactly
    `lifetime` steps of its environment after it was made.
    """

    def __init__(self, lifetime: int, environments: int) -> None:
        self._capacity = lifetime * environments
        self._shelf = Shelf(self._capacity)
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, targets: Targets) -> None:
        kept = min(len(targets), self._capacity)
        self._added += len(targets)
        start = (self._added - kept) % self._capacity
        before_end = min(kept, self._capacity - start)
        for ring, new in zip(self._shelf.fitting(targets).tensors(), targets.tensors(), strict=True):
            # Slices are copied whole, where `index_copy_` goes byte by byte.
            at_end, wrapped = new[-kept:].tensor_split([before_end])
            ring[start : start + before_end] = at_end
            ring[: len(wrapped)] = wrapped

    def stored(self) -> Targets:
        return self._shelf.columns.part(slice(len(self)))

    def sample(self, count: int, generator: torch.Generator) -> Targets:
        """Draw uniformly, with replacement."""
        return self._shelf.columns.select(torch.randint(len(self), (count,), generator=generator))

    def get_state(self) -> State:
        return {**self._shelf.get_state(len(self)), "added": torch.tensor(self._added)}

    def set_state(self, state: State) -> None:
        self._added = int(state["added"])
        self._shelf.set_state({name: column for name, column in state.items() if name != "added"})
