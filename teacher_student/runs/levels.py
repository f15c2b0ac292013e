"""How good the student was at each row of a run's metrics, and when it first reached a level."""

from collections.abc import Sequence
from typing import NamedTuple

from .metrics import Row

EPISODES = 30


class Point(NamedTuple):
    steps: int
    seconds: float
    value: float


def own_curve(rows: Sequence[Row], seats: int) -> list[Point]:
    """Exploitability where it is known. Else, for one player, the mean score of the latest rows that hold
    30 episodes between them. What the teacher had a hand in is left out, and so is self-play.
    """
    points, recent = [], list[tuple[float, float]]()
    for row in rows:
        when = int(row["steps"] or 0), row["seconds"] or 0.0
        if (exploitability := row.get("exploitability")) is not None:
            points.append(Point(*when, exploitability))
        elif seats > 1 or row["student_share"] != 1:
            recent.clear()
        elif (episodes := row["episodes"]) and (score := row["return_mean"]) is not None:
            recent.append((episodes, episodes * score))
            while sum(count for count, _ in recent[1:]) >= EPISODES:
                del recent[0]
            count, total = map(sum, zip(*recent, strict=True))
            if count >= EPISODES:
                points.append(Point(*when, round(total / count, 12)))
    return points


def first_to_reach(curve: Sequence[Point], level: float, less_is_better: bool) -> Point | None:
    reaching = (
        point for point in curve if (point.value <= level if less_is_better else point.value >= level)
    )
    return next(reaching, None)
