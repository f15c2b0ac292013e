"""Scores a saved run on episodes that training never saw."""

import os
from contextlib import closing
from dataclasses import dataclass

from ..errors import InputError, unknown
from ..parallel import open_env
from ..rollout import Actor
from ..runs.folder import load, load_teacher, open_run
from .episodes import half_interval, play_episodes


@dataclass(frozen=True)
class Evaluation:
    role: str
    return_mean: float
    return_ci95: float | None  # half the width of the 95% interval of the mean; None for one episode
    episodes: int
    env_steps: int  # taken in training
    train_seconds: float
    returns: list[float]


def evaluate(
    run: str | os.PathLike[str], *, role: str = "student", episodes: int = 30, seed: int = 0
) -> Evaluation:
    """Play whole episodes with one role alone, sampling its policy. Only its views are produced."""
    if role not in ("student", "teacher"):
        raise unknown("role", role, ["student", "teacher"])
    if episodes < 1 or seed < 0:
        raise InputError(f"episodes must be 1 or more, and seed 0 or more (got {episodes} and {seed}).")
    opened = open_run(run)
    config = opened.config
    actor = load(run) if role == "student" else load_teacher(opened)
    if not isinstance(actor, Actor):
        raise InputError(f"The {config.teacher.name} teacher has no policy of its own to score.")
    views = config.student.view if role == "student" else config.teacher.view
    with closing(open_env(config.env, min(episodes, config.env.count), views)) as env:
        returns = play_episodes(env, actor, episodes, seed)
    mean, interval = float(returns.mean()), half_interval(returns)
    return Evaluation(
        role, mean, interval, episodes, opened.env_steps, opened.train_seconds, returns.tolist()
    )
