"""A network that chooses actions: all that is left of a student once training is over."""

from typing import NamedTuple

import torch
from torch import Tensor

from . import distributions
from .environment import Array, EnvSpec, Observation
from .networks import Network, NetworkSettings


class Prediction(NamedTuple):
    logits: Tensor  # [batch, actions], masked
    values: Tensor  # [batch]; meaningful only if the teacher gives value targets


class Policy:
    """Logits and a value head on one trunk. It is built from, and reads, only the views in `spec`."""

    def __init__(self, settings: NetworkSettings, spec: EnvSpec, seed: int = 0) -> None:
        self.spec = spec
        self.network = Network(settings, spec.views, spec.actions + 1, seed)
        self.views = self.network.views

    def forward(self, observation: Observation[Tensor]) -> Prediction:
        """With gradients, on the network's device."""
        return _split(self.network(observation.views), observation.mask)

    def predict(self, observation: Observation[Tensor]) -> Prediction:
        """Without gradients, on the CPU."""
        return _split(self.network.infer(observation.views), observation.mask)

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        return self.predict(observation).logits

    def act(self, observation: Observation[Array], generator: torch.Generator | None = None) -> Array:
        """Sample an action for each copy of an environment, from the observation that it returned."""
        return distributions.sample(self.logits(observation.map(torch.from_numpy)), generator).numpy()


def _split(outputs: Tensor, mask: Tensor) -> Prediction:
    return Prediction(distributions.masked(outputs[:, :-1], mask.to(outputs.device)), outputs[:, -1])
