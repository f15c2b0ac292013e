"""`watch`: films a student as it plays, with what it sees and what it and its teacher would do."""

import os
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch

from .. import distributions
from ..configuring.references import check_trust
from ..environment import Environment, sight_of
from ..errors import InputError, unknown
from ..files import free_name, new_file
from ..hardware import one_thread
from ..memory.history import History
from ..policy import Policy
from ..rollout import Actor
from ..runs.folder import load, load_roles, open_run
from ..seeds import derive_seed, episode_seeds
from ..settings import Count, Settings, Whole, validate
from ..stepping.parallel import open_env
from .film import WRITERS
from .frames import Moment, Painter

# frames, and frames a second
_PACE = {"atari": (450, 15.0), "poker": (40, 0.7), "task": (200, 8.0)}


class _Request(Settings):
    steps: Count
    seed: Whole


def watch(
    run: str | os.PathLike[str],
    file: str | os.PathLike[str] | None = None,
    *,
    steps: int | None = None,
    seed: int = 0,
    trust_code: bool = False,
) -> Path:
    """Write a new GIF or MP4 file of so many of the student's decisions, and return its path.

    The student plays every seat, on the episodes of `evaluate`. By default the file is in the run's folder.
    """
    opened = open_run(run)
    config = opened.config
    usual_steps, rate = _PACE[config.env.family]
    request = validate(_Request, {"steps": usual_steps if steps is None else steps, "seed": seed})
    path = free_name(opened.path / "watch.gif") if file is None else Path(file)
    if (suffix := path.suffix.lower()) not in WRITERS:
        raise unknown("kind of film", suffix, WRITERS)
    check_trust([config.env.named_code], run, trust_code)
    student, teacher = (
        (load(run, trust_code=trust_code), None) if opened.fitted_to else load_roles(run, trust_code)
    )
    with (
        new_file(path) as draft,
        closing(open_env(config.env.for_watching(), 1, config.views)) as env,
        one_thread(),
    ):
        moments = islice(
            _play(env, student, teacher if isinstance(teacher, Actor) else None, seed), request.steps
        )
        painter = Painter(first := next(moments), student.views, config.teacher.view)
        try:
            WRITERS[suffix](map(painter.paint, chain([first], moments)), draft, rate)
        except OSError as error:
            raise InputError(f"Cannot write to {path}: {error.strerror}.") from error
    return path


def _play(env: Environment, student: Policy, teacher: Actor | None, seed: int) -> Iterator[Moment]:
    generator = torch.Generator().manual_seed(derive_seed(seed, "evaluation actions"))
    history, episode = History(env.spec, 1), np.zeros(1, np.int64)
    while True:
        observation = env.reset(episode_seeds(seed, "evaluation", episode), np.ones(1, bool))
        episode += 1
        score, over = 0.0, False
        while not over:
            seen = history.mark(observation).map(torch.from_numpy)
            logits = student.logits(seen)
            action = distributions.sample(logits, generator).numpy()
            history.note(action)
            yield Moment(
                f"episode {episode[0]}, "
                + (f"seat {observation.seat[0]}" if env.spec.seats > 1 else f"score {score:g}"),
                sight_of(env),
                {name: view[0] for name, view in observation.views.items()},
                logits[0].softmax(0).numpy(),
                teacher.logits(seen)[0].softmax(0).numpy() if teacher else None,
                int(action[0]),
            )
            observation, rewards, terminated, truncated = env.step(action)
            score, over = score + rewards[0, 0], terminated[0] or truncated[0]
