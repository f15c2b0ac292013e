"""A task of one's own: decide each day whether to sail, from a barometer that is often wrong.

Train it with:  teacher-student train examples/weather.toml
"""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

DAYS = 30


class Weather(gym.Env):
    """Calm and stormy spells last about ten days. Sailing earns 100 when it is calm, and loses 300 if not."""

    action_space = spaces.Discrete(2)  # stay, sail
    observation_space = spaces.Dict(
        barometer=spaces.Box(0, 2000, (1,)),  # for the student
        stormy=spaces.Discrete(2),  # for the teacher alone
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day, self.stormy = 0, int(self.np_random.integers(2))
        return self.observe(), {}

    def step(self, action):
        reward = action * (-300 if self.stormy else 100)
        self.day += 1
        if self.np_random.random() < 0.1:
            self.stormy = 1 - self.stormy
        return self.observe(), reward, self.day == DAYS, False, {}

    def observe(self):
        pressure = self.np_random.normal(1000 if self.stormy else 1010, 8)
        return {"barometer": np.array([pressure], np.float32), "stormy": self.stormy}
