"""Keeps recent experience, as whole rollouts: a return needs the steps that came after it."""

from collections import deque
from typing import Generic, TypeVar

import torch

T = TypeVar("T")


class Replay(Generic[T]):
    """The newest items whose sizes add up to at most `capacity`, and always the very newest."""

    def __init__(self, capacity: float, seed: int) -> None:
        self._room = capacity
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
