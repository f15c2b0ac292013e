"""Keeps targets for ever, for a student that learns their weighted average."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from .. import distributions
from ..pooling import Pools
from ..state import State, join, part
from ..targets import Targets
from .recent import Shelf


class Reservoir:
    """Stands for all the targets it was ever given, in at most `capacity` rows.

    Targets with the same inputs merge into their weighted mean σ′, which loses nothing under cross-entropy.
    If that leaves too many, light ones are dropped at random and the survivors take on their weight
    (priority sampling; Duffield et al., 2007), so that every input keeps its expected weight.
    """

    def __init__(self, capacity: int, generator: torch.Generator) -> None:
        self._capacity = capacity
        self._generator = generator
        self._shelf = Shelf(capacity)
        self._rows = 0
        self._merged = 0  # the rows left by the last merge
        self._running_weight = torch.empty(capacity, dtype=torch.float64)

    def __len__(self) -> int:
        return self._rows

    def add(self, targets: Targets) -> None:
        room = self._capacity // 4
        for start in range(0, len(targets), room):
            self._append(targets.part(slice(start, start + room)))
            if self._rows > min(2 * self._merged, self._capacity - room):
                self._merge(keep=self._capacity // 2)

    def sample(self, count: int, generator: torch.Generator) -> Targets:
        """A batch whose weights average 1: all the targets if they fit, else a draw by weight."""
        stored, running = self._shelf.columns.part(slice(self._rows)), self._running_weight[: self._rows]
        if self._rows <= count:
            return replace(stored, weights=stored.weights / stored.weights.mean().clamp(min=1e-30))
        points = torch.rand(count, dtype=torch.float64, generator=generator) * running[-1]
        drawn = stored.select(torch.searchsorted(running, points))
        return replace(drawn, weights=torch.ones_like(drawn.weights))

    def _append(self, targets: Targets) -> None:
        rows = slice(self._rows, self._rows + len(targets))
        for column, new in zip(self._shelf.fitting(targets).tensors(), targets.tensors(), strict=True):
            column[rows] = new
        before = self._running_weight[self._rows - 1] if self._rows else 0.0
        self._running_weight[rows] = before + targets.weights.cpu().double().cumsum(0)
        self._rows = rows.stop

    def _merge(self, keep: int) -> None:
        stored = self._shelf.columns.part(slice(self._rows))
        pools = Pools(stored.inputs)
        shares = stored.weights[:, None] * distributions.probabilities(stored.logits, stored.inputs.mask)
        totals = pools.add_up(shares)
        kept, weights = _thin(totals.sum(1), keep, self._generator)
        merged = stored.select(pools.examples[kept])
        self._rows = 0
        self._append(Targets(merged.inputs, distributions.logits_of(totals[kept]), weights))
        self._merged = self._rows

    def get_state(self) -> State:
        return {
            **join({"shelf": self._shelf.get_state(self._rows)}),
            "running_weight": self._running_weight[: self._rows],
            "merged": torch.tensor(self._merged),
        }

    def set_state(self, state: State) -> None:
        self._shelf.set_state(part(state, "shelf"))
        self._rows, self._merged = len(state["running_weight"]), int(state["merged"])
        self._running_weight[: self._rows] = state["running_weight"]


def _thin(weights: Tensor, keep: int, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """At most `keep` of the rows, and new weights for them with the same expectation as the old."""
    if len(weights) <= keep:
        return torch.arange(len(weights)), weights
    priorities = weights / (1 - torch.rand(len(weights), generator=generator))
    threshold = float(np.partition(priorities.numpy(), -keep - 1)[-keep - 1])
    kept = (priorities > threshold).nonzero()[:, 0]
    return kept, weights[kept].clamp(min=threshold)
