"""Draws a small poker game's whole strategy."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .curves import picture_type

_ACTIONS = {"f": ("fold", "#56b4e9"), "c": ("check or call", "#d9d9d9"), "r": ("bet or raise", "#d55e00")}
_Cells = dict[tuple[str, str], Mapping[str, float]]  # by betting and cards


def draw_chart(strategy: Mapping[str, Mapping[str, float]], path: Path) -> bytes:
    """A panel for each round, with a row for each line of betting and a column for each set of cards."""
    rounds: dict[int, _Cells] = {}
    for name, chances in strategy.items():
        own, board, betting = name.split("|")
        rounds.setdefault(betting.count("/"), {})[betting, f"{own} on {board}" if board else own] = chances
    heights = [len({betting for betting, _ in cells}) + 2 for cells in rounds.values()]
    figure = Figure(figsize=(3 + 3 * len(rounds), 0.8 + 0.24 * sum(heights)), layout="constrained")
    panels = figure.subplots(len(rounds), squeeze=False, height_ratios=heights)[:, 0]
    for axes, cells in zip(panels, rounds.values(), strict=True):
        _draw_round(axes, cells)
    keys = [Patch(color=colour, label=f"{letter}: {label}") for letter, (label, colour) in _ACTIONS.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    picture = BytesIO()
    figure.savefig(picture, format=picture_type(path), dpi=110)
    return picture.getvalue()


def _draw_round(axes: Axes, cells: _Cells) -> None:
    rows, columns = sorted({betting for betting, _ in cells}), list({cards for _, cards in cells})
    columns.sort(key=lambda cards: ["JQK".find(rank) for rank in cards[::-1]])  # by board, then by own card
    for (betting, cards), chances in cells.items():
        left = columns.index(cards) - 0.45
        for action, chance in chances.items():
            axes.barh(rows.index(betting), 0.9 * chance, left=left, color=_ACTIONS[action][1])
            left += 0.9 * chance
    axes.set_xticks(range(len(columns)), columns)
    axes.set_yticks(range(len(rows)), [betting or "start" for betting in rows], family="monospace")
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5), ylabel="betting so far")
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
