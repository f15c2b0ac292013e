"""Numbers that a teacher keeps for each observation, in a network or in a table."""

from copy import deepcopy
from typing import Literal, Protocol

import numpy as np
import torch
from torch import Tensor

from ..environment import Array, EnvSpec, Observation
from ..errors import TrainingError
from ..hardware import send
from ..memory.recall import Memory
from ..networks import Network
from ..networks.optimisers import LearnerSettings, Optimiser
from ..networks.scaling import ReturnScaler
from ..pooling import row_keys
from ..rollout import Rollout
from ..state import UNDER_WAY, Parts, State, Stateful, gather, restore

_MOST_TABLE_ROWS = 1_000_000


class Estimator(Stateful, Protocol):
    """Reads only its own views. Outputs, targets and weights are [rows, outputs], on the CPU."""

    inputs: list[str]

    def recall(self, rollout: Rollout) -> Rollout:
        """Add what it remembers, if it has memory. It must be shown every rollout."""

    def predict(self, observation: Observation[Tensor]) -> Tensor: ...

    def fit(self, observation: Observation[Tensor], targets: Tensor, weights: Tensor, steps: int) -> None: ...


class EstimatorSettings(LearnerSettings):
    """The other keys apply only to a network."""

    kind: Literal["auto", "table", "network"] = "auto"
    """Where the numbers are kept; "auto" is a table in a game with a small tree, unless `memory` is set."""

    def build(
        self, spec: EnvSpec, small_game: bool, total_steps: int, seed: int, standardise: bool = False
    ) -> Estimator:
        """One number for each action."""
        if self.kind == "table" or (self.kind == "auto" and small_game and not self.remembers):
            return Table(list(spec.views), spec.actions)
        return Regressor(self, spec, spec.actions, total_steps, seed, standardise=standardise)


class Regressor:
    """A network, fitted by weighted squared error.

    With `standardise`, targets of any size are learned alike. With `duelling`, the outputs are one shared
    number plus their differences from it (Wang et al., 2016), so a target for one informs them all.
    """

    def __init__(
        self,
        settings: LearnerSettings,
        spec: EnvSpec,
        outputs: int,
        total_steps: int,
        seed: int,
        *,
        standardise: bool = False,
        duelling: bool = False,
    ) -> None:
        self._rate, self._duelling = settings.learning_rate, duelling
        self._network = Network(settings, spec, outputs + duelling, seed, "critic")
        self._memory = Memory(self._network) if self._network.recurrence else None
        self.inputs = self._network.inputs
        self._optimiser = Optimiser(settings, self._network, total_steps, seed)
        self._scaler = ReturnScaler() if standardise else None

    @property
    def unit(self) -> float:
        """The standard deviation of its targets, once that is known."""
        return (float(self._scaler.variance.sqrt()) if self._scaler else 0.0) or 1.0

    def recall(self, rollout: Rollout) -> Rollout:
        return self._memory.recall(rollout) if self._memory else rollout

    def predict(self, observation: Observation[Tensor]) -> Tensor:
        views = observation.views
        outputs = self._combined(self._memory.outputs(views) if self._memory else self._network.infer(views))
        return self._scaler.restore(outputs) if self._scaler else outputs

    def fit(self, observation: Observation[Tensor], targets: Tensor, weights: Tensor, steps: int) -> None:
        if self._scaler and weights.any():
            self._scaler.observe(targets[weights > 0])
            targets = self._scaler.shrink(targets).where(weights > 0, 0.0)
        device = self._network.device
        views = {name: send(observation.views[name], device) for name in self.inputs}
        targets, weights = send(targets, device), send(weights, device)
        self._network.observe(views)
        with self._optimiser.threads():
            for rows in self._optimiser.minibatches(views):
                rows = send(rows, device)
                seen = {name: view.index_select(0, rows) for name, view in views.items()}
                batch = seen, targets.index_select(0, rows), weights.index_select(0, rows)
                self._optimiser.descend(self._loss, *batch, rate=self._rate, steps=steps)

    def _loss(self, views: State, targets: Tensor, weights: Tensor) -> tuple[Tensor, State]:
        errors = self._combined(self._network(views)) - targets
        return (weights * errors.square()).mean(), {}

    @torch.no_grad()
    def follow(self, leader: Regressor, rate: float) -> None:
        """Move part of the way to a copy's weights, and take on its scales."""
        for own, theirs in zip(self._network.parameters(), leader._network.parameters(), strict=True):
            own.lerp_(theirs, rate)
        for scale, their_scale in zip(self._network.buffers(), leader._network.buffers(), strict=True):
            scale.copy_(their_scale)
        self._scaler = deepcopy(leader._scaler)

    def _combined(self, outputs: Tensor) -> Tensor:
        if not self._duelling:
            return outputs
        shared, differences = outputs[:, :1], outputs[:, 1:]
        return shared + differences - differences.mean(1, keepdim=True)

    def get_state(self) -> State:
        return gather(self._parts())

    def set_state(self, state: State) -> None:
        restore(self._parts(), state)

    def _parts(self) -> Parts:
        learned: Parts = {"network": self._network, "optimiser": self._optimiser, "targets": self._scaler}
        return {**learned, f"memory {UNDER_WAY}": self._memory}


class Table:
    """A row for each observation that it has been fitted to, and zeros for any other."""

    def __init__(self, views: list[str], outputs: int) -> None:
        self.inputs = views
        self._keys = np.array([np.iinfo(np.int64).max])  # in order; this one ends every search
        self._values = np.zeros((1, outputs), np.float32)

    def recall(self, rollout: Rollout) -> Rollout:
        return rollout

    def predict(self, observation: Observation[Tensor]) -> Tensor:
        keys = self._keys_of(observation)
        rows = self._keys.searchsorted(keys)
        return torch.from_numpy(self._values.take(np.where(self._keys[rows] == keys, rows, -1), axis=0))

    def fit(self, observation: Observation[Tensor], targets: Tensor, weights: Tensor, steps: int) -> None:
        """Take on every target that has weight."""
        keys = self._keys_of(observation)
        if len(new := np.unique(keys[self._keys[self._keys.searchsorted(keys)] != keys])):
            places = self._keys.searchsorted(new)
            self._keys, self._values = (
                np.insert(self._keys, places, new),
                np.insert(self._values, places, 0, 0),
            )
        if len(self._keys) > _MOST_TABLE_ROWS:
            raise TrainingError('This task has too many observations for a table. Use kind = "network".')
        rows = self._keys.searchsorted(keys)
        self._values[rows] = np.where(weights.numpy() > 0, targets.numpy(), self._values[rows])

    def get_state(self) -> State:
        return {"keys": torch.from_numpy(self._keys), "values": torch.from_numpy(self._values)}

    def set_state(self, state: State) -> None:
        self._keys, self._values = state["keys"].numpy().copy(), state["values"].numpy().copy()

    def _keys_of(self, observation: Observation[Tensor]) -> Array:
        return row_keys(observation.only(self.inputs).map(Tensor.numpy))
