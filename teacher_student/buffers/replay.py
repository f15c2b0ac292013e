"""Keeps recent experience, as whole rollouts: a return needs the steps that came after it."""

from collections import deque
from collections.abc import Callable
from typing import Protocol

import torch

from ..state import State, stack, unstack


class Storable(Protocol):
    def as_state(self) -> State: ...


class Replay[T: Storable]:
    """The newest items whose sizes add up to at most `capacity`, and always the very newest."""

    def __init__(self, capacity: float, seed: int, from_state: Callable[[State], T]) -> None:
        self._room, self._from_state = capacity, from_state
        self._items: deque[tuple[T, float]] = deque()
        self._generator = torch.Generator().manual_seed(seed)

    def add(self, item: T, size: float) -> None:
        self._items.append((item, size))
        self._room -= size
        while self._room < 0 and len(self._items) > 1:
            self._room += self._items.popleft()[1]

    def draw(self, count: int) -> list[T]:
        """So many different items, or all that there are."""
        chosen = torch.randperm(len(self._items), generator=self._generator)[:count]
        return [self._items[index][0] for index in chosen.tolist()]

    def get_state(self) -> State:
        sizes = torch.tensor([self._room, *(size for _, size in self._items)], dtype=torch.float64)
        items = stack([item.as_state() for item, _ in self._items])
        return items | {"sizes": sizes, "generator": self._generator.get_state()}

    def set_state(self, state: State) -> None:
        self._room, *sizes = state["sizes"].tolist()
        self._items = deque(zip(map(self._from_state, unstack(state)), sizes, strict=True))
        self._generator.set_state(state["generator"].clone())
