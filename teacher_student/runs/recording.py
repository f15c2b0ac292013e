"""Goes through a loop, and keeps its metrics and checkpoints in the run's folder."""

import shlex
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ..config import OutputSettings
from ..errors import needing
from ..game_tree import exploitability
from ..loop import Loop
from .folder import CURVE_FILE, Run
from .formats import METRICS_FILE
from .levels import first_to_reach, own_curve
from .metrics import MetricsWriter, Row
from .progress import ProgressDisplay
from .saving import replacing, save_run
from .stopping import stopping_gently

_LEAST_SECONDS, _TRAINING_PER_SAVING = 30.0, 200  # between automatic checkpoints


def check_output(settings: OutputSettings) -> None:
    if settings.tensorboard:
        with needing("tensorboard", "output.tensorboard"):
            import tensorboard  # noqa: F401


def record(
    run: Run, loop: Loop, started: float, progress: bool, earlier_metrics: Mapping[str, Any] | None = None
) -> Run:
    """Train to the end, or until a signal says to stop. `started` is when this process began on the run."""
    config, tree, started = run.config, run.config.env.game_tree(), started - run.train_seconds

    def examine() -> Row:
        return {"exploitability": exploitability(tree, tree.policy_of(loop.student.policy))} if tree else {}

    @lru_cache(1)  # only a new row can change the answer
    def has_arrived(rows: int) -> bool:
        if config.stop_at == "never":
            return False
        curve = own_curve(metrics.rows[:rows], run.spec.seats)
        return first_to_reach(curve, config.stop_at, less_is_better=tree is not None) is not None

    with ExitStack() as stack:
        stop = stack.enter_context(stopping_gently())
        metrics = MetricsWriter(run.path / METRICS_FILE, config, examine, earlier_metrics)
        stack.callback(metrics.close)
        checkpoints = _Checkpoints(run, loop, metrics)
        if not earlier_metrics:
            checkpoints.save(run)
        display = progress and stack.enter_context(closing(ProgressDisplay(config.steps, run.shown)))
        try:
            while not has_arrived(len(metrics.rows)) and (iteration := next(loop, None)):
                seconds = time.perf_counter() - started
                run = replace(
                    run,
                    env_steps=0 if run.fitted_to else iteration.steps,
                    train_seconds=round(seconds, 3),
                    hands=run.hands + len(iteration.scores) * config.env.plays_hands,
                )
                metrics.add(iteration, seconds)
                if display:
                    display.update(iteration, run.unit, seconds, metrics.rows[-1] if metrics.rows else {})
                if stop.requested:
                    break
                if checkpoints.are_due():
                    checkpoints.save(run)
            else:
                metrics.flush(run.train_seconds)
                run = replace(run, finished=True)
            stop.stop_clock()
            checkpoints.save(run)
            _draw(run, metrics.rows)
            if stop.requested:
                raise stop.exception()
        except (KeyboardInterrupt, SystemExit) as interrupt:
            interrupt.add_note(
                f"The run is saved after {checkpoints.steps:,} {run.unit}. "
                f"To go on: teacher-student resume {shlex.quote(str(run.path))}{run.trust_flag}"
            )
            raise
    return run


class _Checkpoints:
    """When they are made changes nothing else in a run."""

    def __init__(self, run: Run, loop: Loop, metrics: MetricsWriter) -> None:
        self._interval, self._loop, self._metrics = run.config.output.checkpoint_seconds, loop, metrics
        self._saved, self._cost = time.perf_counter(), 0.0
        self.steps = loop.steps

    def are_due(self) -> bool:
        automatic = max(_LEAST_SECONDS, _TRAINING_PER_SAVING * self._cost)
        return time.perf_counter() - self._saved >= (self._interval or automatic)

    def save(self, run: Run) -> None:
        began = time.perf_counter()
        save_run(run, self._loop, self._metrics.get_state())
        self._saved, self.steps = time.perf_counter(), self._loop.steps
        self._cost = self._saved - began


def _draw(run: Run, rows: list[Row]) -> None:
    from .curves import draw_curves  # matplotlib is slow to import, and training should start at once

    if rows:
        with replacing(run.path, [CURVE_FILE]) as drafts:
            draw_curves([(run, rows)], drafts / CURVE_FILE)
