"""`compare`: final scores over seeds, and what it took to reach a threshold."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from pathlib import Path

from ..errors import InputError
from ..evaluation import evaluate
from ..files import new_file, writing
from ..runs.curves import picture_type
from ..runs.folder import Run
from ..runs.levels import first_to_reach
from .drawing import Panel, draw_panels
from .groups import Game, Group, Paths, finished_runs, grouped
from .scores import kept_score
from .statistics import Estimate, estimate, interquartile_mean, mean, median_cost


@dataclass(frozen=True)
class Summary:
    """One configuration, over its seeds."""

    game: str
    unit: str
    metric: str
    label: str
    seeds: list[int]
    scores: list[float]  # of each seed's student alone, on unseen episodes
    mean: Estimate
    interquartile_mean: Estimate
    threshold: float | None
    reached: int  # seeds
    steps_to_threshold: float | None  # the median
    seconds_to_threshold: float | None


def compare(
    runs: Paths,
    file: str | os.PathLike[str] | None = None,
    *,
    threshold: float | None = None,
    episodes: int | None = None,
    trust_code: bool = False,
) -> list[Summary]:
    """Sum up runs, or folders of runs, by configuration. Any `file` is a new picture of their curves.

    The default `threshold` is the best level that every seed of some configuration reached.
    """
    games = grouped(finished_runs(runs))
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"The threshold should be a number (got {threshold}).")
    if threshold is not None and len(ids := {game.id for game in games}) > 1:
        raise InputError(f"One threshold cannot serve several games: {', '.join(sorted(ids))}.")
    with ExitStack() as stack:
        if file is not None:  # before any scoring, which can take minutes
            picture_type(Path(file))
            draft = stack.enter_context(new_file(Path(file)))
        summaries: list[Summary] = []
        panels = []
        for game, groups in games.items():
            level = _best_shared_level(game, groups) if threshold is None else threshold
            summaries += summarise(game, groups, level, episodes, trust_code)
            panels.append(Panel(Path(game.id).name, game, groups, level))
        if file is not None:
            with writing(Path(file)):
                draw_panels(panels, draft)
    return summaries


def summarise(
    game: Game,
    groups: Sequence[Group],
    threshold: float | None,
    episodes: int | None = None,
    trust_code: bool = False,
) -> Iterator[Summary]:
    for group in groups:
        scores = [_final_score(run, game, episodes, trust_code) for run in group.runs]
        points = [
            None if threshold is None else first_to_reach(curve, threshold, game.metric != "score")
            for curve in group.curves
        ]
        yield Summary(
            *game,
            group.label,
            [run.config.seed for run in group.runs],
            scores,
            estimate(scores, mean),
            estimate(scores, interquartile_mean),
            threshold,
            len(points) - points.count(None),
            median_cost([point.steps if point else None for point in points]),
            median_cost([point.seconds if point else None for point in points]),
        )


def _final_score(run: Run, game: Game, episodes: int | None, trust_code: bool) -> float:
    kept = None if episodes is not None else kept_score(run.path)
    result = kept or vars(evaluate(run, episodes=episodes, trust_code=trust_code))
    return float(result["return_mean" if game.metric == "score" else game.metric])


def _best_shared_level(game: Game, groups: Sequence[Group]) -> float | None:
    """Rounded to two digits, towards the worse."""
    best, worst, rounding = (max, min, ROUND_FLOOR) if game.metric == "score" else (min, max, ROUND_CEILING)
    levels = [
        worst(best(point.value for point in curve) for curve in group.curves)
        for group in groups
        if all(group.curves)
    ]
    return float(Context(2, rounding).create_decimal(str(best(levels)))) if levels else None
