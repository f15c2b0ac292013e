"""How often a hand wins at showdown, from the cards that its holder can see."""

from itertools import combinations

import numpy as np
from numba import njit

from teacher_student.environment import Array

from .cards import NONE, deck, draw, hand_value, showdown
from .rules import Rules


def all_holdings(rules: Rules) -> Array:
    """Every hand that a player could be dealt, as [holdings, hole cards]."""
    return np.array(list(combinations(deck(rules), rules.hole_cards)))


@njit(cache=True)
def _draw_set(rules: Rules, count: int, taken: int, stream: int) -> tuple[int, int]:
    cards = NONE
    for _ in range(count):
        card, stream = draw(rules, taken | cards, stream)
        cards |= 1 << card
    return cards, stream


@njit(cache=True)
def equity_against_any(rules: Rules, own: int, board: int, to_come: int, samples: int, stream: int) -> float:
    """The share of the pot that `own` wins from a random hand, estimated from so many deals."""
    score = 0
    for _ in range(samples):
        other, stream = _draw_set(rules, rules.hole_cards, own | board, stream)
        rest, stream = _draw_set(rules, to_come, own | board | other, stream)
        score += showdown(own, other, board | rest)
    return (1 + score / samples) / 2


@njit(cache=True)
def equity_against_each(
    rules: Rules, own: int, board: int, to_come: int, others: Array, samples: int, stream: int
) -> Array:
    """The share that `own` wins from each of these sets of cards. Exact with under two cards to come."""
    endings = [board]
    if to_come == 1:
        cards = [1 << 16 * suit + rank for suit in range(rules.suits) for rank in range(rules.ranks)]
        endings = [board | card for card in cards if not card & (own | board)]
    elif to_come:
        endings.clear()
        for _ in range(samples):
            rest, stream = _draw_set(rules, to_come, own | board, stream)
            endings.append(board | rest)
    scores, counts = np.zeros(len(others)), np.full(len(others), 1e-9)
    for ending in endings:
        mine = hand_value(own | ending)
        for index, other in enumerate(others):
            if not other & (own | ending):
                theirs = hand_value(other | ending)
                scores[index] += int(mine > theirs) - int(mine < theirs)
                counts[index] += 1
    equities: Array = (1 + scores / counts) / 2
    return equities
