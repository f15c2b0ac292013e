"""The steps that sb3-contrib's RecurrentPPO needs on the outside tasks, from the view that our student has.

    python benchmarks/recurrent_ppo.py [TASK]... [--seed N]... [--limit STEPS]

It needs the `benchmarks` extra.
"""

import time

import click
import numpy as np
from gymnasium.wrappers import FilterObservation, FlattenObservation
from measuring import print_header, print_row
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from tasks import outside

COPIES, EPISODES = 8, 20
COMMON = {"batch_size": 256, "n_epochs": 4, "ent_coef": 0.01, "policy_kwargs": {"lstm_hidden_size": 64}}
# The score to reach, whether to normalise, and the best of four sets of settings on seed 100.
TASKS = {
    "door_key": (0.9, False, {"n_steps": 256, "learning_rate": 1e-3, "gamma": 0.99, "gae_lambda": 0.95}),
    "repeat_previous": (0.95, True, {"n_steps": 64, "learning_rate": 3e-3, "gamma": 0.8, "gae_lambda": 0.7}),
}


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


def watch_training(task: str, seed: int, limit: int) -> _Watch:
    enough, normalise, settings = TASKS[task]
    factory = getattr(outside, task)
    env = make_vec_env(
        lambda: FlattenObservation(FilterObservation(factory(), ["observation"])), COPIES, seed
    )
    env, watch = VecNormalize(env, gamma=settings["gamma"]) if normalise else env, _Watch(enough)
    RecurrentPPO("MlpLstmPolicy", env, seed=seed, device="cpu", **COMMON, **settings).learn(limit, watch)
    return watch


@click.command(help=__doc__)
@click.argument("tasks", nargs=-1, type=click.Choice(list(TASKS)))
@click.option("--seed", "seeds", multiple=True, type=int, default=(1, 2, 3))
@click.option("--limit", default=500_000, help="Give up after this many steps.")
def main(tasks: tuple[str, ...], seeds: tuple[int, ...], limit: int) -> None:
    print_header("Task", "Seed", "Steps needed", "Last 20 episodes", "CPU time")
    for task in tasks or TASKS:
        for seed in seeds:
            started = time.process_time()
            watch = watch_training(task, seed, limit)
            needed = f"over {limit:,}" if watch.reached is None else f"{watch.reached:,}"
            last = np.mean(watch.scores[-EPISODES:])
            print_row([task, seed, needed, f"{last:.2f}", f"{time.process_time() - started:.0f} s"])


if __name__ == "__main__":
    main()
