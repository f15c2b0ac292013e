"""Tasks of other shapes and units, written after the defaults were fixed and never tuned on.

Each shows `observation` and `state`. `best` is the highest mean return without the state, and `chance` that
of random play.
"""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class _Task(gym.Env):
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        self.begin(self.np_random)
        return self.observe(), {}

    def step(self, action):
        reward, over = self.act(action)
        self.time += 1
        return self.observe(), reward, over, False, {}


class Flash(_Task):
    """A square flashes in one corner of a noisy picture. Name the corner 8 steps later, for 0.001."""

    observation_space = spaces.Dict(
        observation=spaces.Box(0, 255, (24, 24, 3), np.uint8), state=spaces.Discrete(4)
    )
    action_space = spaces.Discrete(4, start=10)
    best, chance = 0.001, 0.00025

    def begin(self, random):
        self.corner = int(random.integers(4))

    def act(self, action):
        return 0.001 * (self.time == 8 and action - 10 == self.corner), self.time == 8

    def observe(self):
        picture = self.np_random.integers(0, 100, (24, 24, 3), np.uint8)
        row, column = 2 + 14 * np.array(divmod(self.corner, 2))
        picture[row : row + 6, column : column + 6] += np.uint8(150 * (self.time == 0))
        return {"observation": picture, "state": self.corner}


class Boxes(_Task):
    """One of 6 boxes holds 50,000. Opening one costs 5,000, and nothing shows which have been tried."""

    observation_space = spaces.Dict(observation=spaces.Discrete(1), state=spaces.Discrete(6))
    action_space = spaces.Discrete(6)
    best, chance = 50_000 - 3.5 * 5000, 20_000 * (1 - (5 / 6) ** 30)

    def begin(self, random):
        self.full = int(random.integers(6))

    def act(self, action):
        return 50_000 * (action == self.full) - 5000, action == self.full or self.time == 29

    def observe(self):
        return {"observation": 0, "state": self.full}


class Drift(_Task):
    """A boat is pushed about for 15 steps, in micrometres. Then say which side of its start it is on."""

    observation_space = spaces.Dict(observation=spaces.Box(-1, 1, (1,)), state=spaces.Box(-1, 1, (2,)))
    action_space = spaces.Discrete(2)
    best, chance = 0.0, -10.0

    def begin(self, random):
        self.pushes = random.normal(0, 1e-6, 16)

    def act(self, action):
        return -20.0 * (self.time == 14 and action != (self.pushes[:15].sum() > 0)), self.time == 14

    def observe(self):
        state = np.array([self.pushes[: self.time + 1].sum(), self.time / 15], np.float32)
        return {"observation": self.pushes[self.time, None].astype(np.float32), "state": state}


class Insurance(_Task):
    """Each of 20 days, insurance costs 1. A fire costs 1,000: daily odds of 1 in 250 if a sign on day one
    said so, and else of 1 in 4,000. Not insuring nearly always pays, and is right only half the time."""

    observation_space = spaces.Dict(observation=spaces.MultiBinary(2), state=spaces.MultiBinary(2))
    action_space = spaces.Discrete(2)
    best, chance = -10 * (1 + 0.25), -10 * (1 + 2.125)

    def begin(self, random):
        self.risky = int(random.integers(2))
        self.fires = random.random(21) < (1 / 250 if self.risky else 1 / 4000)

    def act(self, action):
        return -1.0 if action else -1000.0 * self.fires[self.time], self.time == 19

    def observe(self):
        sign = np.array([self.risky, 1 - self.risky], np.int8) * (self.time == 0)
        return {"observation": sign, "state": np.array([self.risky, self.fires[self.time]], np.int8)}
