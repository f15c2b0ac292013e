"""Shows how training is going: a live bar in a terminal, and plain lines anywhere else."""

import sys
from collections import deque
from datetime import timedelta
from statistics import fmean

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from ..loop import Iteration
from .metrics import Row

_RECENT_EPISODES = 20
_PLAIN_LINES = 20


class ProgressDisplay:
    """Writes to standard error, which leaves standard output for results."""

    def __init__(self, total_steps: int, shown: str) -> None:
        self._shown = shown
        self._total_steps = total_steps
        self._scores: deque[float] = deque(maxlen=_RECENT_EPISODES)
        self._lines = 0
        console = Console(stderr=True)
        self._live = console.is_interactive
        columns = BarColumn(bar_width=None), TextColumn("{task.description}")
        self._bar = Progress(*columns, console=console, refresh_per_second=2, expand=True)
        self._task = self._bar.add_task("starting", total=total_steps)
        if self._live:
            self._bar.start()

    def update(self, iteration: Iteration, unit: str, seconds: float, latest: Row) -> None:
        self._scores.extend(iteration.scores)
        if self._live:
            self._bar.update(
                self._task,
                completed=iteration.steps,
                description=self._status(iteration, unit, seconds, latest),
            )
        elif (lines := iteration.steps * _PLAIN_LINES // self._total_steps) > self._lines:
            self._lines = lines
            print(self._status(iteration, unit, seconds, latest), file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._live:
            self._bar.stop()

    def _status(self, iteration: Iteration, unit: str, seconds: float, latest: Row) -> str:
        speed = iteration.steps / seconds
        left = timedelta(seconds=round((self._total_steps - iteration.steps) / speed))
        pace = f"{iteration.steps:,} {unit}  {speed:,.0f}/s  {left} left"
        if "exploitability" in latest:
            return f"{pace}  exploitability {latest['exploitability']:.4f}"
        if self._shown != "score":
            return f"{pace}  {self._shown} {iteration.measurements[self._shown]:.3f}"
        score = f"{fmean(self._scores):+.2f}" if self._scores else "-"
        actor = {0.0: "teacher", 1.0: "student"}.get(iteration.measurements["student_share"], "both")
        return f"{pace}  score {score} ({actor} acting)"
