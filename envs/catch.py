"""A pixel task that is learned in seconds, for trying out a set-up."""

import random
from collections.abc import Sequence

import numpy as np

from teacher_student.environment import (
    Array,
    EnvSettings,
    EnvSpec,
    Observation,
    Sight,
    Step,
    ViewSpec,
    blank_observation,
)

CELLS = 5  # the board's height and width
CELL_PIXELS = 4


class CatchSettings(EnvSettings):
    """Move a paddle under a falling ball: +1 for a catch, -1 for a miss. Views: pixels, state."""

    def build(self, count: int, views: Sequence[str] | None) -> Catch:
        return Catch(count, views)


class Catch:
    """The actions are left, stay and right. Every ball can be caught."""

    def __init__(self, count: int, views: Sequence[str] | None) -> None:
        side = CELLS * CELL_PIXELS
        offered = {"pixels": ViewSpec((side, side, 1), "uint8"), "state": ViewSpec((3,), "float32")}
        self.spec = EnvSpec(offered, actions=3).only(views)
        self.count = count
        self._state = np.zeros((count, 3), np.int64)
        self._ball_row, self._ball_column, self._paddle = self._state.T

    def reset(self, seeds: Array, which: Array) -> Observation[Array]:
        for index in np.flatnonzero(which):
            generator = random.Random(int(seeds[index]))
            self._state[index] = 0, generator.randrange(CELLS), generator.randrange(CELLS)
        return self._observe()

    def step(self, actions: Array) -> Step:
        self._paddle[:] = (self._paddle + actions - 1).clip(0, CELLS - 1)
        self._ball_row += 1
        landed = self._ball_row == CELLS - 1
        rewards = landed * np.where(self._ball_column == self._paddle, 1, -1)
        return Step(self._observe(), rewards[:, None].astype(np.float32), landed, np.zeros(self.count, bool))

    def get_state(self) -> list[bytes]:
        return [row.tobytes() for row in self._state]

    def set_state(self, states: Sequence[bytes]) -> Observation[Array]:
        self._state[:] = [np.frombuffer(state, np.int64) for state in states]
        return self._observe()

    def close(self) -> None:
        pass

    def sight(self) -> Sight:
        scene = np.zeros((CELLS, CELLS, 3), np.uint8)
        scene[-1, self._paddle[0]], scene[self._ball_row[0], self._ball_column[0]] = (0, 114, 178), 255
        return Sight(scene, ["left", "stay", "right"])

    def _observe(self) -> Observation[Array]:
        observation = blank_observation(self.spec, self.count)
        observation.first[:] = self._ball_row == 0
        if "state" in observation.views:
            observation.views["state"][:] = self._state
        if "pixels" in observation.views:
            cells = observation.views["pixels"].reshape(self.count, CELLS, CELL_PIXELS, CELLS, CELL_PIXELS)
            copies = np.arange(self.count)
            cells[copies, -1, :, self._paddle] = 128
            cells[copies, self._ball_row, :, self._ball_column] = 255
        return observation
