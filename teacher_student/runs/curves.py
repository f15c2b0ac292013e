"""`plot`: draws the learning curves of runs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from ..environment import Array
from ..errors import InputError, unknown
from ..files import free_name, new_file, writing
from .folder import Run, open_run
from .formats import METRICS_FILE
from .metrics import Row, read_metrics

_SMOOTHING = 9  # rows
_SCORE = "return_mean"
Curve = tuple[Run, Sequence[Row]]
Dashes = Literal["-", "--", ":"]


def plot(
    runs: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    file: str | os.PathLike[str] | None = None,
    *,
    x: str = "steps",
    metric: str | None = None,
) -> Path:
    """Draw a column of metrics.csv against "steps" or "seconds" in a new file, and return its path."""
    if x not in ("steps", "seconds"):
        raise unknown("x", x, ["steps", "seconds"])
    opened = [open_run(run) for run in ([runs] if isinstance(runs, str | os.PathLike) else runs)]
    if not opened:
        raise InputError("There are no runs to plot.")
    curves = [(run, read_metrics(run.path / METRICS_FILE)) for run in opened]
    for run, rows in curves:
        if metric and metric not in rows[0]:
            raise InputError(f"{run.path}: {unknown('metric', metric, rows[0])}")
    path = free_name(Path("learning_curves.png")) if file is None else Path(file)
    with new_file(path) as draft, writing(path):
        draw_curves(curves, draft, x, metric)
    return path


def picture_type(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".") or "png"
    if kind not in (kinds := FigureCanvasBase.get_supported_filetypes()):
        raise unknown("kind of picture", kind, kinds)
    return kind


def line_style(index: int) -> tuple[str, Dashes]:
    """A colour, and dashes for when the colours come round again."""
    return f"C{index}", get_args(Dashes)[index // 10 % 3]


def draw_curves(curves: Sequence[Curve], path: Path, x: str = "steps", metric: str | None = None) -> None:
    """Runs share a panel if they have the same game and units."""
    panels: dict[tuple[str, str, str], list[Curve]] = {}
    for run, rows in curves:
        usual = "exploitability" if "exploitability" in rows[0] else run.shown.replace("score", _SCORE)
        key = Path(run.config.env.id).name, run.unit if x == "steps" else x, metric or usual
        panels.setdefault(key, []).append((run, rows))
    figure = Figure(figsize=(7, 0.6 + 3.4 * len(panels)), layout="constrained")
    for index, ((game, unit, column), members) in enumerate(panels.items()):
        axes = figure.add_subplot(len(panels), 1, index + 1)
        _draw_panel(axes, members, x, column, named=len(curves) > 1)
        first = members[0][0]
        title = game if len(curves) > 1 else f"{first.name or game}, seed {first.config.seed}"
        axes.set_title(title, parse_math=False)
        axes.set_xlabel(unit)
    figure.savefig(path, format=picture_type(path), dpi=120)


def _draw_panel(axes: Axes, curves: Sequence[Curve], x: str, column: str, named: bool) -> None:
    keys, labels = [], []
    for index, (run, rows) in enumerate(curves):
        columns = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
        across, up, (colour, dashes) = columns[x], columns[column], line_style(index)
        if column == _SCORE:
            axes.plot(across, up, ".", color=colour, alpha=0.3 / len(curves) ** 0.5)
            across, up = across[columns["episodes"] > 0], _smooth(up, columns["episodes"])
        keys += axes.plot(across, up, color=colour, linestyle=dashes)
        labels.append(str(run.path))
    if not any(line.get_xydata().size for line in keys):  # type: ignore[union-attr]
        axes.text(0.5, 0.5, "No episode ended", ha="center", transform=axes.transAxes)
    if named:
        for text in axes.legend(keys, labels, fontsize="small").get_texts():
            text.set_parse_math(False)
    elif column == _SCORE and (columns["student_share"] < 1).any():
        shade: dict[str, Any] = {
            "color": "C1",
            "alpha": 0.12,
            "linewidth": 0,
            "label": "share played by the teacher",
        }
        axes.fill_between(
            columns[x], 1 - columns["student_share"], transform=axes.get_xaxis_transform(), **shade
        )
        axes.legend(loc="lower right")
    name = "score of training episodes, whoever played" if column == _SCORE else column.replace("_", " ")
    axes.set(ylabel=name, yscale="log" if column == "exploitability" else "linear", xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)


def _smooth(scores: Array, episodes: Array) -> Array:
    """The mean score of the episodes around each row that has any."""
    rows = np.arange(len(scores))
    near = abs(rows[episodes > 0, None] - rows) <= _SMOOTHING // 2
    smooth: Array = near @ np.nan_to_num(scores * episodes) / (near @ episodes)
    return smooth
