"""Poisoned doors (Weihs et al., 2021), where neither imitation nor reinforcement learning is enough."""

import random
from typing import Any

from gymnasium import spaces

from . import Seen, Started, Stepped, Task

SYMBOLS, DOORS = 3, 4  # the actions are the symbols, then the doors
LOCKED_DOOR = SYMBOLS
AT_DOORS, AT_KEYPAD, TYPING, OVER = range(4)
_TIME_LIMIT = 100


class PoisonedDoors(Task):
    """Type a 10-symbol code for +1, or try 3 doors that pay +2, -2 and -2. Views: observation, state, expert.

    The code never changes, and one wrong symbol ends the episode. `state` is the good door and how much has
    been typed. `expert` is the action of the paper's expert: the good door, or the code once at the keypad.
    """

    def __init__(self, code_length: int = 10) -> None:
        fixed = random.Random(0)
        self._code = [int(SYMBOLS * fixed.random()) for _ in range(code_length)]
        self.action_space = spaces.Discrete(SYMBOLS + DOORS)  # type: ignore[assignment]
        self.observation_space = spaces.Dict(
            observation=spaces.Discrete(4),
            state=spaces.Tuple([spaces.Discrete(DOORS - 1, start=1), spaces.Discrete(code_length + 1)]),
            expert=spaces.Discrete(SYMBOLS + DOORS),
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Started:
        super().reset(seed=seed)
        self._good_door = int(self.np_random.integers(1, DOORS))
        self._stage, self._typed, self._steps = AT_DOORS, 0, 0
        return self._observe(), {}

    def step(self, action: int) -> Stepped:
        self._steps += 1
        reward = self._choose_door(action) if self._stage == AT_DOORS else self._type(action)
        return self._observe(), reward, self._stage == OVER, self._steps >= _TIME_LIMIT, {}

    def _choose_door(self, action: int) -> float:
        if action > LOCKED_DOOR:
            self._stage = OVER
            return 2.0 if action - SYMBOLS == self._good_door else -2.0
        self._stage = AT_KEYPAD if action == LOCKED_DOOR else AT_DOORS
        return 0.0

    def _type(self, action: int) -> float:
        right = action == self._code[self._typed]
        self._typed += int(right)
        opened = self._typed == len(self._code)
        self._stage = TYPING if right and not opened else OVER
        return float(opened)

    def _observe(self) -> Seen:
        typing = self._stage in (AT_KEYPAD, TYPING)
        expert = self._code[self._typed] if typing else SYMBOLS + self._good_door
        return {"observation": self._stage, "state": (self._good_door, self._typed), "expert": expert}
