"""A diagnostic: does a teacher follow the mean reward, or the outcome that is most common?"""

import random
from collections.abc import Sequence

import numpy as np

from teacher_student.environment import (
    Array,
    EnvSettings,
    EnvSpec,
    Observation,
    Step,
    ViewSpec,
    blank_observation,
)
from teacher_student.settings import Fraction


class BetSettings(EnvSettings):
    """Refuse a bet for 0, or take it. Views: blank, state (what the bet will pay)."""

    chance: Fraction = 0.9
    """How often the bet wins."""
    win: float = 1.0
    """The reward when it does."""
    loss: float = -12.0
    """The reward when it does not."""

    def build(self, count: int, views: Sequence[str] | None) -> Bet:
        return Bet(self, count, views)


class Bet:
    """Episodes of one step. Action 0 refuses, and action 1 takes the bet."""

    def __init__(self, settings: BetSettings, count: int, views: Sequence[str] | None) -> None:
        number = ViewSpec((1,), "float32")
        self.spec = EnvSpec({"blank": number, "state": number}, actions=2).only(views)
        self.count = count
        self._settings = settings
        self._payouts = np.zeros((count, 1), np.float32)

    def reset(self, seeds: Array, which: Array) -> Observation[Array]:
        for index in np.flatnonzero(which):
            wins = random.Random(int(seeds[index])).random() < self._settings.chance
            self._payouts[index] = self._settings.win if wins else self._settings.loss
        return self._observe(first=True)

    def step(self, actions: Array) -> Step:
        rewards = self._payouts * (actions == 1)[:, None]
        return Step(
            self._observe(first=False), rewards, np.ones(self.count, bool), np.zeros(self.count, bool)
        )

    def get_state(self) -> list[bytes]:
        return [payout.tobytes() for payout in self._payouts]

    def set_state(self, states: Sequence[bytes]) -> Observation[Array]:
        self._payouts[:] = [np.frombuffer(state, np.float32) for state in states]
        return self._observe(first=True)

    def close(self) -> None:
        pass

    def _observe(self, first: bool) -> Observation[Array]:
        observation = blank_observation(self.spec, self.count)
        observation.first[:] = first
        if "state" in observation.views:
            observation.views["state"][:] = self._payouts
        return observation
