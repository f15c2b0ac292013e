"""Draws a run's learning curve."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from .metrics import Row

_SMOOTHING = 9  # rows


def draw_curve(rows: Sequence[Row], title: str, path: Path) -> None:
    """The score of training episodes against steps, shaded where the teacher played."""
    steps, episodes, scores, student_share = (
        np.array([row[name] for row in rows], float)
        for name in ("steps", "episodes", "return_mean", "student_share")
    )
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    scored = episodes > 0
    near = abs(np.arange(len(rows))[scored, None] - np.arange(len(rows))) <= _SMOOTHING // 2
    smooth = near @ np.nan_to_num(scores * episodes) / (near @ episodes)
    axes.plot(steps, scores, ".", color="C0", alpha=0.3)
    axes.plot(steps[scored], smooth, color="C0")
    if not scored.any():
        axes.text(0.5, 0.5, "No episode ended", ha="center", transform=axes.transAxes)
    if (student_share < 1).any():
        shade = {"color": "C1", "alpha": 0.12, "linewidth": 0, "label": "share played by the teacher"}
        axes.fill_between(steps, 1 - student_share, transform=axes.get_xaxis_transform(), **shade)  # type: ignore[arg-type]
        axes.legend(loc="lower right")
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="environment steps", ylabel="score of training episodes", xlim=(0, steps[-1]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=120)
