"""Makes an `Environment` of games that can only be played one at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from teacher_student.environment import Array, EnvSpec, Observation, Sight, Step, blank_observation, sight_of
from teacher_student.errors import InputError


class Decision(NamedTuple):
    views: dict[str, Array]
    legal: Sequence[int] | None  # None for all
    seat: int


class Outcome(NamedTuple):
    rewards: Sequence[float]  # by seat
    terminated: bool
    truncated: bool = False


class Game(Protocol):
    """One copy of a task or a turn-based game."""

    spec: EnvSpec

    @property
    def rlcard(self) -> Any:
        """The rlcard environment inside it, if it has one."""

    def reset(self, seed: int) -> None: ...

    def step(self, action: int) -> Outcome: ...

    def observe(self) -> Decision: ...

    def close(self) -> None: ...


def record_decision(decision: Decision, observation: Observation[Array], row: int) -> None:
    for name, view in observation.views.items():
        view[row] = decision.views[name]
    observation.mask[row] = decision.legal is None
    if decision.legal is not None:
        observation.mask[row, decision.legal] = True
    observation.seat[row] = decision.seat


class Batch:
    """A copy's state is its seed and the actions since, which are played again to restore it."""

    def __init__(self, games: Sequence[Game], views: Sequence[str] | None, time_limit: int) -> None:
        self.spec = games[0].spec.only(views)
        self.count = len(games)
        self._games, self._time_limit = games, time_limit
        self._observation = blank_observation(self.spec, self.count)
        self._records: list[list[int]] = [[] for _ in games]
        self._live = np.zeros(self.count, bool)

    def reset(self, seeds: Array, which: Array) -> Observation[Array]:
        for index in np.flatnonzero(which).tolist():
            self._begin(index, int(seeds[index]))
        return self._observation

    def step(self, actions: Array) -> Step:
        rewards = np.zeros((self.count, self.spec.seats), np.float32)
        terminated, truncated = ~self._live, np.zeros(self.count, bool)
        live = np.flatnonzero(self._live)
        outcomes = list(map(self._act, live.tolist(), np.asarray(actions, int)[live].tolist(), strict=True))
        if outcomes:
            given, terminated[live], truncated[live] = zip(*outcomes, strict=True)
            try:
                rewards[live] = np.array(given, np.float32).reshape(len(live), self.spec.seats)
            except TypeError, ValueError:
                raise InputError(
                    f"A reward should be one number, and the environment gave {given[0][0]!r}."
                ) from None
        return Step(self._observation, rewards, terminated, truncated)

    def get_state(self) -> list[bytes]:
        return [np.array(record, "<i8").tobytes() for record in self._records]

    def set_state(self, states: Sequence[bytes]) -> Observation[Array]:
        for index, state in enumerate(states):
            self._live[index], self._records[index] = False, []
            if state:
                seed, *actions = np.frombuffer(state, "<i8").tolist()
                self._replay(index, seed, actions)
        return self._observation

    def close(self) -> None:
        for game in self._games:
            game.close()

    def sight(self) -> Sight:
        return sight_of(self._games[0])

    def _replay(self, index: int, seed: int, actions: list[int]) -> None:
        """A game that takes another course this time is left at its start, for the caller to notice."""
        self._begin(index, seed)
        for action in actions:
            if not (self._live[index] and self._observation.mask[index, action]):
                self._begin(index, seed)
                return
            self._act(index, action)

    def _begin(self, index: int, seed: int) -> None:
        self._games[index].reset(seed)
        self._records[index], self._live[index], self._observation.first[index] = [seed], True, True
        record_decision(self._games[index].observe(), self._observation, index)

    def _act(self, index: int, action: int) -> Outcome:
        # rlcard and PettingZoo would take an illegal action for some other one.
        if not (0 <= action < self.spec.actions and self._observation.mask[index, action]):
            raise ValueError("That action is illegal here: choose among those that the mask allows.")
        outcome = self._games[index].step(action)
        self._records[index].append(action)
        if len(self._records[index]) > self._time_limit:
            outcome = outcome._replace(truncated=True)
        self._live[index] = not (outcome.terminated or outcome.truncated)
        self._observation.first[index] = False
        if not outcome.terminated:
            record_decision(self._games[index].observe(), self._observation, index)
        if outcome.truncated and not self._observation.mask[index].any():
            self._observation.mask[index] = True  # a game that was cut short may offer nothing
        return outcome
