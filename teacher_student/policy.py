"""A network that chooses actions: all that is left of a student once training is over."""

from typing import Any, NamedTuple

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from . import distributions
from .environment import Array, EnvSpec, Observation
from .errors import InputError
from .hardware import send
from .memory.history import History
from .memory.recall import Memory
from .networks import Network, NetworkSettings
from .rollout import Rollout
from .state import UNDER_WAY, Parts, State, gather, restore
from .stepping.plain import read_plain
from .targets import HINTS


class Prediction(NamedTuple):
    logits: Tensor  # [batch, actions], masked
    values: Tensor  # [batch]; meaningful only if the teacher gives value targets
    guesses: Tensor  # [batch, HINTS], or [batch, 0] without memory


class Policy:
    """Logits and a value head on one trunk. It is built from, and reads, only the views in `spec`."""

    def __init__(
        self, settings: NetworkSettings, spec: EnvSpec, seed: int = 0, role: str = "student"
    ) -> None:
        self.settings, self.spec = settings, spec
        self.views = list(spec.views)
        self.network = Network(settings, spec, spec.actions + 1 + HINTS * settings.remembers, seed, role)
        self.inputs = self.network.inputs  # what its targets must hold: the views, and any memory
        self.memory = Memory(self.network) if self.network.recurrence else None
        self.remembers = settings.remembers
        self._history: History | None = None

    def recall(self, rollout: Rollout) -> Rollout:
        """The rollout with what this policy remembered at each step, which `predict` needs."""
        return self.memory.recall(rollout) if self.memory else rollout

    def label(self, rollout: Rollout) -> Tensor:
        """Its logits for each decision. It takes the place of `recall` for that rollout."""
        return self.logits(self.recall(rollout).decisions())

    def forward(self, observation: Observation[Tensor]) -> Prediction:
        """With gradients, on the network's device."""
        return _split(self.network(observation.views), observation.mask)

    def predict(self, observation: Observation[Tensor]) -> Prediction:
        """Without gradients, on the CPU."""
        return _split(self.network.infer(observation.views), observation.mask)

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        """Rows that were recalled bring their own memory. Any others are the next step of play."""
        outputs = (
            self.memory.outputs(observation.views) if self.memory else self.network.infer(observation.views)
        )
        return distributions.masked(outputs[:, : self.spec.actions], observation.mask)

    def act(
        self,
        observation: Any,
        generator: torch.Generator | None = None,
        *,
        mask: ArrayLike | None = None,
        first: ArrayLike = False,
    ) -> Any:
        """Sample an action for one observation, or an array of them for a batch.

        It is an `Observation`, or as the environment shows it: an array, or a dictionary with the student's
        views. For those, `mask` marks the legal actions, and `first` the episodes that begin.
        A policy with memory must be called once at every step, with the copies in the same order.
        """
        if isinstance(observation, Observation):
            return self._act(observation, generator)
        batch, single = read_plain(self.spec, observation, mask, first)
        actions = self._act(batch, generator) + self.spec.first_action
        return int(actions[0]) if single else actions

    def reset(self) -> None:
        """Forget every episode."""
        self._history = None

    def _act(self, observation: Observation[Array], generator: torch.Generator | None) -> Array:
        history = self._history_of(observation) if self.remembers else None
        seen = history.mark(observation) if history else observation
        actions = distributions.sample(self.logits(seen.map(torch.from_numpy)), generator).numpy()
        if history:
            history.note(actions)
        return actions

    def get_state(self) -> State:
        return gather(self._parts())

    def set_state(self, state: State) -> None:
        restore(self._parts(), state)

    def _parts(self) -> Parts:
        return {"network": self.network, f"memory {UNDER_WAY}": self.memory}

    def _history_of(self, observation: Observation[Array]) -> History:
        count = len(observation.first)
        if self._history is None or observation.first.all():
            self._history = History(self.spec, count)
        if count != self._history.count:
            raise InputError(
                f"This student remembers {self._history.count} episodes, and was shown {count} that are "
                "under way. Load it once for each batch of environments."
            )
        return self._history


def _split(outputs: Tensor, mask: Tensor) -> Prediction:
    actions = mask.shape[-1]
    logits = distributions.masked(outputs[:, :actions], send(mask, outputs.device))
    return Prediction(logits, outputs[:, actions], outputs[:, actions + 1 :])
