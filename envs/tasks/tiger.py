"""The tiger problem (Kaelbling, Littman and Cassandra, 1998), ending when a door is opened."""

from typing import Any

from gymnasium import spaces

from . import Seen, Started, Stepped, Task

LEFT, RIGHT, LISTEN = range(3)
SILENCE = 2
_ACCURACY, _TIME_LIMIT = 0.85, 50


class Tiger(Task):
    """Listen for -1, or open a door: +10, or -100 for the tiger's. Views: observation, state.

    The observation is the side that the last growl came from, and the state the side that the tiger is on.
    """

    def __init__(self) -> None:
        self.observation_space = spaces.Dict(observation=spaces.Discrete(3), state=spaces.Discrete(2))
        self.action_space = spaces.Discrete(3)  # type: ignore[assignment]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Started:
        super().reset(seed=seed)
        self._tiger, self._steps = int(self.np_random.integers(2)), 0
        return self._observe(SILENCE), {}

    def step(self, action: int) -> Stepped:
        if action != LISTEN:
            return self._observe(SILENCE), -100.0 if action == self._tiger else 10.0, True, False, {}
        self._steps += 1
        heard = self._tiger if self.np_random.random() < _ACCURACY else 1 - self._tiger
        return self._observe(heard), -1.0, False, self._steps >= _TIME_LIMIT, {}

    def get_action_meanings(self) -> list[str]:
        return ["open left", "open right", "listen"]

    def _observe(self, heard: int) -> Seen:
        return {"observation": heard, "state": self._tiger}
