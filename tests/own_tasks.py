"""Environments as users write them."""

import os
import time

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

SPACES = {
    "box": spaces.Box(-1, 1, (2, 3)),
    "scalar": spaces.Box(-1, 1, ()),
    "discrete": spaces.Discrete(3, start=5),
    "several": spaces.MultiDiscrete([[2, 3]], start=[[1, -1]]),
    "binary": spaces.MultiBinary(4),
    "tuple": spaces.Tuple([spaces.Discrete(2), spaces.Dict(inner=spaces.Box(0, 1, (2,)))]),
    "grey": spaces.Box(0, 255, (20, 24), np.uint8),
    "colour": spaces.Box(0, 255, (20, 24, 3), np.uint8),
    "channels-first": spaces.Box(0, 1, (3, 20, 24)),
    "stacked": spaces.Box(0, 255, (2, 20, 24, 3), np.uint8),
    "grid": spaces.Box(0, 9, (7, 7, 3), np.uint8),
    "text": spaces.Text(3),
}
ACTIONS = {"box": spaces.Box(-1, 1, (1,)), "several": spaces.MultiDiscrete([2, 2])}


class Noise(gym.Env):
    def __init__(self, space="box", actions=None, sleep=0):
        self.observation_space = spaces.Dict(SPACES) if space == "all" else SPACES[space]
        self.action_space, self.sleep = ACTIONS.get(actions, spaces.Discrete(2)), sleep

    def reset(self, *, seed=None, options=None):
        np.random.RandomState(seed)  # refuses more than 32 bits
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {"process": os.getpid()}

    def step(self, action):
        time.sleep(self.sleep)
        return self.observation_space.sample(), 1, False, False, {"process": os.getpid()}


class Echo(gym.Env):
    """Say the number that was shown, from -1 to 1. The action 2 is never allowed."""

    action_space = spaces.Discrete(4, start=-1)

    def __init__(self, scale=1.0, offset=0.0, reward=1.0, bonus=0.0):
        self.observation_space = spaces.Box(-np.inf, np.inf, (1,))
        self.scale, self.offset, self.reward, self.bonus = scale, offset, reward, bonus

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.number, self.shown = int(self.np_random.integers(-1, 2)), 0
        return self.show()

    def step(self, action):
        assert action in (-1, 0, 1)
        self.shown += 1
        observation, info = self.show()
        reward = self.bonus + self.reward * (self.shown == 2 and action == self.number)
        return observation, reward, self.shown == 2, False, info

    def show(self):
        info = {"action_mask": np.array([1, 1, 1, 0]), "number": self.number, "note": "text"}
        info |= {} if self.shown else {"at first": 1}
        return np.array([self.offset + self.scale * self.number * (not self.shown)], np.float32), info

    def state(self):
        return np.array([self.number, self.shown])


class Secrets(AECEnv):
    """Each player is shown a bit, waits a round, and earns 1 for saying it. Actions count from 1."""

    metadata = {"name": "secrets"}
    possible_agents = ["a", "b"]

    def observation_space(self, agent):
        own = {"a": {"screen": SPACES["colour"]}, "b": {}}[agent]
        return spaces.Dict(bit=spaces.Discrete(3), action_mask=spaces.MultiBinary(3), **own)

    def action_space(self, agent):
        return spaces.Discrete(3, start=1)

    def reset(self, seed=None, options=None):
        self.bits, self.turn = np.random.RandomState(seed).randint(2, size=2), 0
        self.agents, self.agent_selection = list(self.possible_agents), "a"
        self.rewards, self._cumulative_rewards = dict.fromkeys("ab", 0), dict.fromkeys("ab", 0)
        self.terminations, self.truncations = dict.fromkeys("ab", False), dict.fromkeys("ab", False)
        self.infos = {"a": {"other": self.bits[1]}, "b": {"other": self.bits[0]}}

    def observe(self, agent):
        bit = self.bits[self.turn] if self.turn < 2 else 2
        return {"bit": bit, "action_mask": np.array([1, 1, 0]), "screen": np.ones((20, 24, 3), np.uint8)}

    def state(self):
        return self.bits

    def step(self, action):
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        assert action in (1, 2)
        self.rewards = dict.fromkeys("ab", 0)
        self.rewards[self.agent_selection] = int(self.turn > 1 and action - 1 == self.bits[self.turn % 2])
        self.turn += 1
        self.agent_selection, self.terminations = "ab"[self.turn % 2], dict.fromkeys("ab", self.turn == 4)


class Shifted(gym.Env):
    """Neither its observations nor its actions count from 0."""

    observation_space, action_space = spaces.Discrete(3, start=5), spaces.Discrete(2, start=10)

    def reset(self, *, seed=None, options=None):
        return 5, {}

    def step(self, action):
        return 7, action - 10, True, False, {}
