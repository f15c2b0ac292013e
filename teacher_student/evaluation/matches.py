"""Matches between two players, on duplicate deals."""

from collections.abc import Callable

import numpy as np
import torch

from .. import distributions
from ..environment import Array, Environment
from ..hands import Player, as_player, either, play_out
from ..rollout import Actor
from ..seeds import derive_seed, episode_seeds

Opponent = Callable[[Environment, Actor, int], Player]
"""Makes a player, given the environment that it sits in, the rival that it will face, and a seed."""


def random_opponent(env: Environment, rival: Actor, seed: int) -> Player:
    return lambda _, seen: distributions.logits_of(torch.from_numpy(seen.mask).float())


def play_match(env: Environment, actor: Actor, opponent: Opponent, deals: int, seed: int) -> Array:
    """The actor's mean score on each deal, played once from every seat so that luck in the cards cancels."""
    generator = torch.Generator().manual_seed(derive_seed(seed, "evaluation actions"))
    other = opponent(env, actor, derive_seed(seed, "opponent"))
    scores = np.zeros(deals)
    for start in range(0, deals, env.count):
        numbers = np.arange(start, min(start + env.count, deals))
        for seat in range(env.spec.seats):
            player = either(as_player(actor), other, lambda _, seen, seat=seat: seen.seat == seat)  # type: ignore[misc]
            for turn in play_out(env, episode_seeds(seed, "evaluation", numbers), player, generator):
                scores[numbers] += turn.rewards[: len(numbers), seat]
    return scores / env.spec.seats
