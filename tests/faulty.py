"""Environments and teachers that break their contracts, or cannot be saved."""

import os
import signal
import time

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from teacher_student.envs.catch import Catch, CatchSettings

from teacher_student.state import Stateless
from teacher_student.targets import Targets
from teacher_student.teachers import TeacherSettings


class Task(gymnasium.Env):
    """Goes wrong at its own step number `after`, unless it is in the process `parent`."""

    observation_space, action_space = spaces.Box(-1, 1, (2,)), spaces.Discrete(3)

    def __init__(self, fault="", after=12, parent=0):
        self.fault, self.left, self.parent = fault, after, parent

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(2, np.float32), {"action_mask": [1, 1, 0]}

    def step(self, action):
        self.left -= 1
        seen, reward, mask = self.np_random.random(2), 1.0, [1, 1, 0]
        match self.fault if self.left < 0 and os.getpid() != self.parent else "":
            case "undefined":
                seen[1] = np.nan
            case "shape":
                seen = 0.5
            case "nan reward":
                reward = np.nan
            case "two rewards":
                reward = np.ones(2)
            case "mask":
                mask = [0, 0, 0]
            case "old":
                return seen, reward, False, {}
            case "bug":
                raise KeyError("the user's own bug")
            case "dies":
                if not os.fork():  # a child that outlives it, as a simulator's might
                    time.sleep(5)
                os._exit(3)
            case "unseeded":
                seen = np.random.default_rng().random(2)
            case "stuck":
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(60)
        return seen, reward, False, False, {"action_mask": mask}


class Unsaveable(Catch):
    def get_state(self):
        raise NotImplementedError


def unsaveable(self: CatchSettings, count, views):
    return Unsaveable(count, views)


class LessonSettings(TeacherSettings):
    fault: str = ""

    def build(self, classroom):
        return Lesson(self.fault)


class Lesson(Stateless):
    """Random targets, from torch's global generator."""

    def __init__(self, fault):
        self.fault = fault

    def teach(self, rollout, steps):
        seen = rollout.decisions()
        logits = torch.randn(seen.mask.shape).where(seen.mask, -torch.inf)
        weights = torch.ones(len(logits))
        match self.fault:
            case "undefined":
                logits[3, 0] = torch.nan
            case "nothing":
                logits[3] = -torch.inf
            case "certain":
                logits[:, 1] = -torch.inf
            case "illegal":
                logits[3, 2] = 5
            case "negative":
                weights[3] = -1
            case "shape":
                logits = logits[:, :2]
            case "plain":
                return logits
        return Targets(seen, logits, weights)

    def set_state(self, state):
        if self.fault == "bug":
            raise KeyError("the user's own bug")
