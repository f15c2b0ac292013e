"""Independent random streams, all derived from a run's one seed."""

from typing import Literal

import numpy as np

from .environment import Array

_HALF = 2**62


def derive_seed(seed: int, purpose: str) -> int:
    """A seed for one purpose, unrelated to the seed for any other."""
    return int(np.random.SeedSequence([*purpose.encode(), seed]).generate_state(1, np.uint64)[0]) % _HALF


def episode_seeds(seed: int, phase: Literal["training", "evaluation"], episodes: Array) -> Array:
    """The seeds of these episode numbers: even in training and odd in evaluation, so they never meet."""
    seeds: Array = 2 * ((derive_seed(seed, phase) + episodes) % _HALF) + (phase == "evaluation")
    return seeds
