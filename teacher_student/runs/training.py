"""`train`: runs the loop, and keeps its results in a run folder."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ..config import load_config
from ..game_tree import exploitability
from ..loop import Iteration, build_roles, iterate
from ..parallel import open_env
from ..seeds import derive_seed
from ..student import Student
from ..tables import Source
from ..teachers import Planner, Teacher, earlier_steps
from .curve import draw_curve
from .folder import CURVE_FILE, METRICS_FILE, Run, create_folder, save_run, start_student
from .metrics import MetricsWriter, Row
from .progress import ProgressDisplay


def train(
    source: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    teacher: str | None = None,
    seed: int | None = None,
    steps: int | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
    trust_code: bool = False,
) -> Run:
    """Train a student, and return its run. The configuration is given as for `load_config`.

    `out` must be new or empty; by default it is a new folder under runs/. If training is interrupted,
    what has been learned is saved before KeyboardInterrupt goes on.
    """
    started = time.perf_counter()
    config = load_config(source, overrides, teacher=teacher, seed=seed, steps=steps, trust_code=trust_code)
    name = (
        re.sub(r"[^\w-]+", "-", Path(config.env.id).name)
        if isinstance(source, Mapping)
        else Path(source).stem
    )
    with seeded(config.seed), closing(open_env(config.env, config.env.count, config.views)) as env:
        student, instructor = build_roles(config, env.spec, trust_code)
        earlier = earlier_steps(instructor) + start_student(student, config)
        path = create_folder(config, out, name)  # only now, so that a refusal leaves nothing behind
        run = Run(path, config, env.spec, earlier_steps=earlier, trained_here=True)
        return record(
            run, student, instructor, iterate(config, env, student, instructor), name, started, progress
        )


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For a user's teacher or network, which may draw from torch's global generator."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(derive_seed(seed, "plug-ins"))
        yield


def record(
    run: Run,
    student: Student,
    teacher: Teacher | Planner,
    iterations: Iterator[Iteration],
    name: str,
    started: float,
    progress: bool,
) -> Run:
    """Go through the iterations, and keep their metrics and their result in the run's folder."""
    config = run.config
    tree, poker = config.env.game_tree(), config.env.plays_hands
    unit = "rows" if run.fitted_to else "hands" if poker and not isinstance(teacher, Planner) else "steps"
    # Where the score says nothing of skill, or there is none.
    shown = "divergence" if run.fitted_to else "entropy" if poker else "score"

    def examine() -> Row:
        return {"exploitability": exploitability(tree, tree.policy_of(student.policy))} if tree else {}

    metrics = MetricsWriter(run.path / METRICS_FILE, config.steps, examine)
    taken = hands = 0

    def save() -> Run:
        seconds = round(time.perf_counter() - started, 3)
        saved = replace(run, env_steps=0 if run.fitted_to else taken, train_seconds=seconds, hands=hands)
        save_run(saved, student.policy, teacher)
        metrics.flush(seconds)
        if metrics.rows:
            draw_curve(metrics.rows, f"{name}, seed {config.seed}", unit, shown, run.path / CURVE_FILE)
        return saved

    with closing(ProgressDisplay(config.steps, unit, shown)) if progress else nullcontext() as display:
        try:
            for iteration in iterations:
                taken, seconds = iteration.steps, time.perf_counter() - started
                hands += len(iteration.scores) if poker else 0
                metrics.add(iteration, seconds)
                if display:
                    display.update(iteration, seconds, metrics.rows[-1] if metrics.rows else {})
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"The student after {taken:,} {unit} is saved in {save().path}.")
            raise
        return save()
