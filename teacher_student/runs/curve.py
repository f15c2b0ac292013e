"""Draws a run's learning curve."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from ..environment import Array
from .metrics import Row

_SMOOTHING = 9  # rows


def draw_curve(rows: Sequence[Row], title: str, unit: str, shown: str, path: Path) -> None:
    """Exploitability where it is known. Else what is `shown`: the score, or another column."""
    columns = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    if "exploitability" in columns:
        axes.plot(columns["steps"], columns["exploitability"])
        axes.set(yscale="log", ylabel="the student's exploitability")
    elif shown != "score":
        axes.plot(columns["steps"], columns[shown])
        axes.set(ylabel=f"the student's {shown}")
    else:
        _draw_scores(axes, *(columns[name] for name in ("steps", "episodes", "return_mean", "student_share")))
    axes.set_title(title, parse_math=False)
    axes.set(xlabel=unit, xlim=(0, columns["steps"][-1]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=120)


def _draw_scores(axes: Axes, steps: Array, episodes: Array, scores: Array, student_share: Array) -> None:
    """The score of training episodes, shaded where the teacher played."""
    rows = np.arange(len(steps))
    scored = episodes > 0
    near = abs(rows[scored, None] - rows) <= _SMOOTHING // 2
    smooth = near @ np.nan_to_num(scores * episodes) / (near @ episodes)
    axes.plot(steps, scores, ".", color="C0", alpha=0.3)
    axes.plot(steps[scored], smooth, color="C0")
    if not scored.any():
        axes.text(0.5, 0.5, "No episode ended", ha="center", transform=axes.transAxes)
    if (student_share < 1).any():
        shade = {"color": "C1", "alpha": 0.12, "linewidth": 0, "label": "share played by the teacher"}
        axes.fill_between(steps, 1 - student_share, transform=axes.get_xaxis_transform(), **shade)  # type: ignore[arg-type]
        axes.legend(loc="lower right")
    axes.set(ylabel="score of training episodes")
