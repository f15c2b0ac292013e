"""A T-maze, after Bakker (2002)."""

from typing import Any

import numpy as np
from gymnasium import spaces

from . import Seen, Started, Stepped, Task

LEFT, RIGHT, FORWARD = range(3)
CORRIDOR, JUNCTION = 2, 3  # what is seen after the cue, which is LEFT or RIGHT


class TMaze(Task):
    """Walk 20 steps, then turn as a sign at the start said: +1, or else -1. Views: observation, state.

    Walking into a wall costs 0.1. The state is the side of the goal, and how far along the walker is.
    """

    def __init__(self, length: int = 20) -> None:
        self._length = length
        self.observation_space = spaces.Dict(observation=spaces.Discrete(4), state=spaces.Box(0, 1, (2,)))
        self.action_space = spaces.Discrete(3)  # type: ignore[assignment]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Started:
        super().reset(seed=seed)
        self._goal, self._position, self._steps = int(self.np_random.integers(2)), 0, 0
        return self._observe(), {}

    def step(self, action: int) -> Stepped:
        self._steps += 1
        at_junction = self._position == self._length
        if at_junction and action != FORWARD:
            return self._observe(), 1.0 if action == self._goal else -1.0, True, False, {}
        walks = action == FORWARD and not at_junction
        self._position += int(walks)
        return self._observe(), 0.0 if walks else -0.1, False, self._steps >= 10 * self._length, {}

    def get_action_meanings(self) -> list[str]:
        return ["left", "right", "forward"]

    def _observe(self) -> Seen:
        seen = {0: self._goal, self._length: JUNCTION}.get(self._position, CORRIDOR)
        return {
            "observation": seen,
            "state": np.array([self._goal, self._position / self._length], np.float32),
        }
