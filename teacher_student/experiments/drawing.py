"""Draws the learning curves of groups of runs: each seed faintly, and their mean with its interval."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from ..runs.curves import Dashes, line_style, picture_type
from ..runs.levels import Point
from .groups import Game, Group
from .statistics import bootstrap, mean

_POINTS, _RESAMPLES = 200, 1000


class Seeds(NamedTuple):
    label: str
    curves: Sequence[Sequence[Point]]


class Panel(NamedTuple):
    title: str
    game: Game
    groups: Sequence[Group | Seeds]
    threshold: float | None


def draw_panels(panels: Sequence[Panel], path: Path) -> None:
    heights = [3.6 + 0.2 * len(panel.groups) for panel in panels]
    figure = Figure(figsize=(7.5, sum(heights)), layout="constrained")
    for axes, panel in zip(figure.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True):
        _draw_panel(axes, panel)
    figure.savefig(path, format=picture_type(path), dpi=110)


def _draw_panel(axes: Axes, panel: Panel) -> None:
    keys, labels = [], []
    for index, group in enumerate(panel.groups):
        colour, dashes = line_style(index)
        _draw_group(axes, group.curves, colour, dashes)
        keys.append(Line2D([], [], color=colour, linestyle=dashes))
        labels.append(f"{group.label} ({len(group.curves)} seed{'s' * (len(group.curves) > 1)})")
    if not any(curve for group in panel.groups for curve in group.curves):
        axes.text(0.5, 0.5, "No scores of the student alone", ha="center", transform=axes.transAxes)
    elif panel.threshold is not None:
        axes.axhline(panel.threshold, color="grey", linewidth=0.8, linestyle=":")
    legend = axes.legend(
        keys, labels, fontsize="small", frameon=False, loc="upper left", bbox_to_anchor=(0, -0.16)
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    axes.set_title(panel.title, parse_math=False, wrap=True)
    scored = panel.game.metric == "score"
    name = "the student's training score" if scored else panel.game.metric
    axes.set(xlabel=panel.game.unit, ylabel=name, yscale="linear" if scored else "log", xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)


def _draw_group(axes: Axes, curves: Sequence[Sequence[Point]], colour: str, dashes: Dashes) -> None:
    """The mean spans only the steps that every seed has, so that it does not jump where one ends."""
    lines = [np.array([(point.steps, point.value) for point in curve]).T for curve in curves if curve]
    for line in lines:
        axes.plot(*line, color=colour, linewidth=0.6, alpha=0.5, marker="." if line.shape[1] == 1 else "")
    if len(lines) < len(curves):
        return
    first, last = max(line[0, 0] for line in lines), min(line[0, -1] for line in lines)
    steps = np.linspace(first, last, _POINTS * (first < last))
    values = np.stack([np.interp(steps, *line) for line in lines], -1)
    axes.plot(steps, mean(values), color=colour, linestyle=dashes, linewidth=1.8)
    if len(lines) > 1 and len(steps):
        axes.fill_between(steps, *bootstrap(values, mean, _RESAMPLES), color=colour, alpha=0.15, linewidth=0)
