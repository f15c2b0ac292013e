"""`train`: runs the loop, and keeps its results in a run folder."""

import os
import re
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from ..config import Source, load_config
from ..game_tree import exploitability
from ..loop import build_roles, iterate
from ..parallel import open_env
from ..teachers import Planner
from .curve import draw_curve
from .folder import CURVE_FILE, METRICS_FILE, Run, create_folder, save_run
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
    with ExitStack() as stack:
        env = stack.enter_context(closing(open_env(config.env, config.env.count, config.views)))
        student, instructor = build_roles(config, env.spec)
        path = create_folder(config, out, name)  # only now, so that a refusal leaves nothing behind
        tree, poker = config.env.game_tree(), config.env.plays_hands
        unit = "hands" if poker and not isinstance(instructor, Planner) else "steps"

        def examine() -> Row:
            return {"exploitability": exploitability(tree, tree.policy_of(student.policy))} if tree else {}

        metrics = MetricsWriter(path / METRICS_FILE, config.steps, examine)
        display = (
            stack.enter_context(closing(ProgressDisplay(config.steps, unit, poker))) if progress else None
        )
        taken = hands = 0

        def save() -> Run:
            run = Run(
                path,
                config,
                env.spec,
                taken,
                round(time.perf_counter() - started, 3),
                hands,
                trained_here=True,
            )
            save_run(run, student.policy, instructor)
            metrics.flush(run.train_seconds)
            if metrics.rows:
                draw_curve(metrics.rows, f"{name}, seed {config.seed}", unit, poker, path / CURVE_FILE)
            return run

        try:
            for iteration in iterate(config, env, student, instructor):
                taken, seconds = iteration.steps, time.perf_counter() - started
                hands += len(iteration.scores) if poker else 0
                metrics.add(iteration, seconds)
                if display:
                    display.update(iteration, seconds, metrics.rows[-1] if metrics.rows else {})
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"The student after {taken:,} {unit} is saved in {save().path}.")
            raise
        return save()
