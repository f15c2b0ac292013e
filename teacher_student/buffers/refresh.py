"""Target refresh (thesis chapter 6): a stale target is recomputed from its experience, and not dropped."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import torch

from ..rollout import Rollout
from ..state import State, join, part
from ..targets import Targets
from .replay import Replay


@dataclass
class _Entry:
    rollout: Rollout
    targets: Targets
    made: int  # the steps that had been taken

    def as_state(self) -> State:
        parts = join({"rollout": self.rollout.as_state(), "targets": self.targets.as_state()})
        return parts | {"made": torch.tensor([self.made])}

    @staticmethod
    def from_state(state: State) -> _Entry:
        rollout, targets = (
            Rollout.from_state(part(state, "rollout")),
            Targets.from_state(part(state, "targets")),
        )
        return _Entry(rollout, targets, int(state["made"]))


class RefreshingBuffer:
    """It holds the teacher's views, so it stays outside the student. All spans are in steps of the run."""

    def __init__(
        self, kept: int, lifetime: int, relabel: Callable[[Rollout, int], Targets], seed: int
    ) -> None:
        self._lifetime, self._relabel = lifetime, relabel
        self._replay = Replay(kept, seed, _Entry.from_state)

    def add(self, rollout: Rollout, targets: Targets, steps: int, taken: int) -> None:
        self._replay.add(_Entry(rollout, targets, steps), taken)

    def draws(self, steps: int) -> Iterator[Targets]:
        """The targets of one stored rollout after another. Only those that are drawn are recomputed."""
        while True:
            (entry,) = self._replay.draw(1)
            if steps - entry.made < self._lifetime:
                yield replace(entry.targets, values=None)  # the thesis fits values only when fresh
            else:
                entry.targets, entry.made = self._relabel(entry.rollout, steps), steps
                yield entry.targets

    def get_state(self) -> State:
        return self._replay.get_state()

    def set_state(self, state: State) -> None:
        self._replay.set_state(state)
