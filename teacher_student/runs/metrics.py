"""metrics.csv: one row for each stretch of a run."""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from ..loop import Iteration

_ROWS = 200  # at most, however long the run
Row = dict[str, float | None]


class MetricsWriter:
    """Rows fall at set steps, not at set times, so the same seed gives the same rows."""

    def __init__(self, path: Path, total_steps: int, examine: Callable[[], Row]) -> None:
        """`examine` gives the figures that cost too much to take at every iteration."""
        self._examine = examine
        self._path = path
        self._total_steps = total_steps
        self._pending: list[Iteration] = []
        self.rows: list[Row] = []
        self._stretch = 0

    def add(self, iteration: Iteration, seconds: float) -> None:
        self._pending.append(iteration)
        if (stretch := iteration.steps * _ROWS // self._total_steps) > self._stretch:
            self._stretch = stretch
            self.flush(seconds)

    def flush(self, seconds: float) -> None:
        """Write a row for the iterations since the last one."""
        if not self._pending:
            return
        row, self._pending = _summarise(self._pending, seconds) | self._examine(), []
        with self._path.open("a", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(row))
            if not self.rows:
                writer.writeheader()
            writer.writerow(row)
        self.rows.append(row)


def _summarise(iterations: Sequence[Iteration], seconds: float) -> Row:
    scores = [score for iteration in iterations for score in iteration.scores]
    return {
        "steps": iterations[-1].steps,
        "seconds": round(seconds, 3),
        "episodes": len(scores),
        "return_mean": fmean(scores) if scores else None,
        **{
            name: float(f"{fmean(iteration.measurements[name] for iteration in iterations):.6g}")
            for name in iterations[0].measurements
        },
    }
