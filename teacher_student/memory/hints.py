"""A side task for a student with memory: to guess what the teacher sees.

Rewards say little about what was worth remembering, and the hidden state says much. Hints are targets like
any other: the student is never shown them, and plays without them.
"""

import math
from dataclasses import replace

import torch

from ..environment import EnvSpec
from ..networks.scaling import Scaler
from ..rollout import Rollout
from ..state import State, gather, restore
from ..targets import HINTS, Targets
from .history import PLACE


class Hints:
    """Standardises the views in `spec`, and mixes them at random into a fixed count of numbers."""

    def __init__(self, spec: EnvSpec, seed: int) -> None:
        generator = torch.Generator().manual_seed(seed)
        self._scalers = {name: Scaler(view) for name, view in spec.views.items()}
        self._mixers = {
            name: torch.randn(math.prod(view.shape), HINTS, generator=generator)
            for name, view in spec.views.items()
        }

    def added_to(self, targets: Targets, rollout: Rollout) -> Targets:
        """The targets may be for any of the rollout's decisions, in any order."""
        views, hints = rollout.decisions().views, torch.zeros(len(rollout.actions), HINTS)
        for name, scaler in self._scalers.items():
            scaler.observe(views[name])
            varying = scaler.variance.count_nonzero().clamp(min=1)
            hints += (
                scaler(views[name]).flatten(1) @ self._mixers[name] / (varying * len(self._scalers)).sqrt()
            )
        places, order = views[PLACE].sort()
        return replace(targets, hints=hints[order[torch.searchsorted(places, targets.inputs.views[PLACE])]])

    def get_state(self) -> State:
        return gather(self._scalers)

    def set_state(self, state: State) -> None:
        restore(self._scalers, state)
