"""Estimates how long jobs will take, from a moment of training."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from ..config import Config
from ..errors import InputError
from ..hardware import one_thread
from ..runs.folder import open_run
from ..runs.training import open_loop
from .grid import Job
from .pools import share_machine

_WARM_UP, _TIMED = 2, 4  # iterations


def describe_cost(jobs: Sequence[Job], cores: int | None, local: bool) -> str:
    """For the steps that are still to be taken."""
    left = {job.path: steps for job in jobs if (steps := _steps_left(job))}
    if not left:
        return "No training is left to do."
    configs = {job.path.parent: job.config for job in jobs if job.path in left}
    pace = {folder: _seconds_per_step(config) for folder, config in configs.items()}
    seconds = [steps * pace[path.parent] for path, steps in left.items()]
    text = (
        f"{len(left)} run{'s' * (len(left) > 1)} with {sum(left.values()):,} steps to go. Estimated training "
        f"time: {timedelta(seconds=round(sum(seconds)))} on one core of this machine"
    )
    if local and (slots := min(len(left), len(share_machine(list(configs.values()), cores).slots))) > 1:
        text += f", or {timedelta(seconds=round(max(sum(seconds) / slots, *seconds)))} with {slots} at a time"
    return text + "."


def _steps_left(job: Job) -> int:
    with suppress(InputError):  # it has not begun
        run = open_run(job.path)
        return 0 if run.finished else job.config.steps - run.env_steps
    return job.config.steps


def _seconds_per_step(config: Config) -> float:
    """Of a throwaway run, whose buffers are no larger than its few steps need."""
    length = (_WARM_UP + _TIMED) * config.rollout.length
    spans = {key: min(getattr(config.student, key), length) for key in ("lifetime", "refresh")}
    changes = {
        "steps": length * config.env.count,
        "env": config.env.model_copy(update={"workers": 1}),
        "student": config.student.model_copy(update=spans),
    }
    with one_thread(), open_loop(config.model_copy(update=changes), trust_code=False) as loop:
        marks = [(iteration.steps, time.perf_counter()) for iteration in loop]
    (first, began), (last, ended) = marks[_WARM_UP - 1], marks[-1]
    return (ended - began) / (last - first)
