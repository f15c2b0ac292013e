"""The steps that sb3-contrib's RecurrentPPO needs to reach a score, from the view that our student has."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import FilterObservation, FlattenObservation
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

COPIES, EPISODES = 8, 20


class _Watch(BaseCallback):
    """Stops at the first 20 training episodes in a row whose mean is enough."""

    def __init__(self, enough: float) -> None:
        super().__init__()
        self.enough, self.reached, self.scores, self.beginnings = enough, None, [], []

    def _on_step(self) -> bool:
        for episode in (info["episode"] for info in self.locals["infos"] if "episode" in info):
            self.scores.append(episode["r"])
            self.beginnings.append(self.num_timesteps - COPIES * episode["l"])
            if len(self.scores) >= EPISODES and np.mean(self.scores[-EPISODES:]) >= self.enough:
                self.reached = min(self.beginnings[-EPISODES:])  # in the peer's favour
        return self.reached is None


def steps_needed(
    factory: Callable[[], gym.Env], enough: float, settings: dict[str, Any], seed: int, limit: int
) -> int | None:
    """The steps before those episodes began, or None if they do not come within the limit."""
    env = make_vec_env(
        lambda: FlattenObservation(FilterObservation(factory(), ["observation"])), COPIES, seed
    )
    watch, normalised = _Watch(enough), VecNormalize(env, gamma=settings["gamma"])
    RecurrentPPO("MlpLstmPolicy", normalised, seed=seed, device="cpu", **settings).learn(limit, watch)
    print(np.round([np.mean(x) for x in np.array_split(watch.scores, 8)], 2))
    return watch.reached
