"""Summaries over seeds, as pure functions. Seeds are on the last axis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from ..environment import Array

_RESAMPLES = 10_000
Statistic = Callable[[Array], Array]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None  # of its 95% interval; None for one seed
    high: float | None


def mean(values: Array) -> Array:
    return np.asarray(values.mean(-1))


def interquartile_mean(values: Array) -> Array:
    """The mean without the lowest and the highest quarter, each rounded down to whole seeds."""
    count = values.shape[-1]
    return mean(np.sort(values)[..., count // 4 : count - count // 4])


def bootstrap(values: Array, statistic: Statistic, resamples: int = _RESAMPLES) -> Array:
    """The lower and upper ends of the 95% percentile interval. The order of the seeds changes nothing."""
    count = values.shape[-1]
    draws = np.random.default_rng(0).integers(count, size=(resamples, count))
    return np.asarray(np.quantile(statistic(np.sort(values)[..., draws]), [0.025, 0.975], axis=-1))


def estimate(values: Sequence[float], statistic: Statistic) -> Estimate:
    array = np.array(values, float)
    interval = bootstrap(array, statistic).tolist() if len(array) > 1 else (None, None)
    return Estimate(float(statistic(array)), *interval)


def median_cost(costs: Sequence[float | None]) -> float | None:
    """A seed that never got there counts as the latest, so it is None if half or more never did."""
    middle = median(np.inf if cost is None else cost for cost in costs)
    return None if middle == np.inf else middle
