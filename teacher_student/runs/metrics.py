"""metrics.csv: one row for each stretch of a run. TensorBoard, if it is wanted, gets the same rows."""

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from ..config import Config
from ..errors import InputError
from ..files import writing
from ..loop import Iteration
from .formats import reading
from .saving import replace_text

_ROWS = 200  # at most, however long the run
Row = dict[str, float | None]


class MetricsWriter:
    """Rows fall at set steps, not at set times, so the same seed gives the same rows."""

    def __init__(
        self, path: Path, config: Config, examine: Callable[[], Row], earlier: Mapping[str, Any] | None = None
    ) -> None:
        """`examine` gives the figures that cost too much to take at every iteration.

        `earlier` is from `get_state`. Whatever was written after that is dropped.
        """
        self._path, self._total_steps, self._examine = path, config.steps, examine
        self.rows: list[Row] = earlier["rows"] if earlier else []
        self._pending = [Iteration(*fields) for fields in earlier["pending"]] if earlier else []
        replace_text(path, _as_csv(self.rows, header=True))
        self._board = None
        if config.output.tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            self._board = SummaryWriter(path.parent / "tensorboard", purge_step=self._last_steps() + 1)

    def add(self, iteration: Iteration, seconds: float) -> None:
        self._pending.append(iteration)
        if iteration.steps * _ROWS // self._total_steps > self._last_steps() * _ROWS // self._total_steps:
            self.flush(seconds)

    def flush(self, seconds: float) -> None:
        """Write a row for the iterations since the last one."""
        if not self._pending:
            return
        row, self._pending = _summarise(self._pending, seconds) | self._examine(), []
        with writing(self._path), self._path.open("a", newline="", encoding="utf-8") as file:
            file.write(_as_csv([row], header=not self.rows))
        self.rows.append(row)
        for name, value in row.items():
            if self._board and name != "steps" and value is not None:
                self._board.add_scalar(name, value, row["steps"])

    def get_state(self) -> dict[str, Any]:
        return {"rows": self.rows, "pending": self._pending}

    def close(self) -> None:
        if self._board:
            self._board.close()

    def _last_steps(self) -> int:
        return int(self.rows[-1]["steps"] or 0) if self.rows else 0


def read_metrics(path: Path) -> list[Row]:
    """A last line that is still being written is left out."""
    with reading(path, "is not a table of numbers"), path.open(newline="", encoding="utf-8-sig") as file:
        whole = (row for row in csv.DictReader(file) if None not in row.values())
        rows = [{name: float(text) if text else None for name, text in row.items()} for row in whole]
    if not rows or not {"steps", "seconds", "episodes", "return_mean", "student_share"} <= set(rows[0]):
        raise InputError(f"{path} has no rows of metrics.")
    return rows


def _as_csv(rows: Sequence[Row], header: bool) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([*(rows[:1] if header else []), *(row.values() for row in rows)])
    return text.getvalue()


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
