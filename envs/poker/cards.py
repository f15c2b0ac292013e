"""Cards, and which hand beats which.

A card is 16 × suit + rank, with rank 0 the lowest. A set of cards is an integer with those bits set.
"""

from typing import cast

import numpy as np
from numba import njit

from teacher_student.environment import Array

from .rules import Rules

HIGH_CARD, PAIR, TWO_PAIR, TRIPS, STRAIGHT, FLUSH, FULL_HOUSE, QUADS, STRAIGHT_FLUSH = range(9)
CATEGORY_SHIFT = 26
_ALL_RANKS = 0x1FFF
NONE = cast(int, np.int64(0))  # for a plain 0, Numba would compile each callee a second time

# Tables over the sets of ranks.
_SETS = np.arange(_ALL_RANKS + 1)
SIZE = np.bitwise_count(_SETS).astype(np.int8)
_HIGHEST = (2 ** np.frexp(_SETS)[1] // 2).astype(np.int16)
_RUNS = [0b1000000001111, *(0b11111 << low for low in range(9))]  # the ace also plays low
BEST_RUN = np.max([(_SETS & run == run) * (place + 1) for place, run in enumerate(_RUNS)], 0).astype(np.int8)


def deck(rules: Rules) -> Array:
    return (16 * np.arange(rules.suits) + np.arange(rules.ranks)[:, None]).ravel()


@njit(cache=True)
def as_set(cards: Array, count: int) -> int:
    """The first `count` of these cards."""
    bits = 0
    for index in range(count):
        bits |= 1 << int(cards[index])
    return bits


@njit(cache=True)
def in_suit(cards: int, suit: int) -> int:
    return cards >> 16 * suit & _ALL_RANKS


@njit(cache=True)
def ranks_in(cards: int) -> int:
    return (cards | cards >> 16 | cards >> 32 | cards >> 48) & _ALL_RANKS


@njit(cache=True)
def _highest(ranks: int, count: int) -> int:
    while SIZE[ranks] > count:
        ranks &= ranks - 1
    return ranks


@njit(cache=True)
def hand_value(cards: int) -> int:
    """The best poker hand in up to seven cards. The larger value wins, and its top bits are the category."""
    a, b, c, d = in_suit(cards, 0), in_suit(cards, 1), in_suit(cards, 2), in_suit(cards, 3)
    once, twice = a | b | c | d, a & b | c & d | (a | b) & (c | d)
    thrice, four_times = a & b & (c | d) | c & d & (a | b), a & b & c & d
    flush = a if SIZE[a] > 4 else b if SIZE[b] > 4 else c if SIZE[c] > 4 else d if SIZE[d] > 4 else 0
    if flush:  # seven cards with a flush have no room for quads or a full house
        run = int(BEST_RUN[flush])
        category, main, kickers = (STRAIGHT_FLUSH, run, 0) if run else (FLUSH, _highest(flush, 5), 0)
    elif four_times:
        category, main, kickers = QUADS, four_times, int(_HIGHEST[once ^ four_times])
    elif thrice and SIZE[twice] > 1:
        main = int(_HIGHEST[thrice])
        category, kickers = FULL_HOUSE, int(_HIGHEST[twice ^ main])
    elif BEST_RUN[once]:
        category, main, kickers = STRAIGHT, int(BEST_RUN[once]), 0
    elif thrice:
        category, main, kickers = TRIPS, thrice, _highest(once ^ thrice, 2)
    elif SIZE[twice] > 1:
        main = _highest(twice, 2)
        category, kickers = TWO_PAIR, int(_HIGHEST[once ^ main])
    elif twice:
        category, main, kickers = PAIR, twice, _highest(once ^ twice, 3)
    else:
        category, main, kickers = HIGH_CARD, 0, _highest(once, 5)
    return category << CATEGORY_SHIFT | main << 13 | kickers


@njit(cache=True)
def showdown(own: int, other: int, board: int) -> int:
    """1 if `own` wins, −1 if it loses, and 0 for a tie."""
    mine, theirs = hand_value(own | board), hand_value(other | board)
    return int(mine > theirs) - int(mine < theirs)


@njit(cache=True)
def hand_strength(own: int, board: int) -> float:
    """The share of all other pairs of hold'em cards that `own` beats on this board, a tie counting half."""
    # Unseen cards of one rank are alike unless they can make a flush, so one stands for its whole group.
    flush_suit = 0
    for suit in range(4):
        if SIZE[in_suit(board, suit)] >= 3:
            flush_suit = _ALL_RANKS << 16 * suit
    groups, sizes, count = np.empty(26, np.int64), np.empty(26, np.int64), 0
    for rank in range(13):
        unseen = 0x0001000100010001 << rank & ~(own | board)
        for group in (unseen & flush_suit, unseen & ~flush_suit):
            if group:
                groups[count], sizes[count] = group, (group >> rank) % 0xFFFF  # which adds its four suits
                count += 1

    mine, score, total = hand_value(own | board), 0, 0
    for first in range(count):
        card = groups[first] & -groups[first]
        for second in range(first, count):
            rest = groups[second] & ~card
            ways = sizes[first] * (sizes[first] - 1) // 2 if first == second else sizes[first] * sizes[second]
            theirs = hand_value(board | card | rest & -rest)
            score += ways * (int(mine > theirs) + int(mine >= theirs))
            total += 2 * ways
    return score / total


@njit(cache=True)
def draw(rules: Rules, taken: int, stream: int) -> tuple[int, int]:
    """A card that is not taken, and the next state of the random stream (SplitMix64; Steele et al., 2014)."""
    while True:
        bits = np.uint64(stream) + np.uint64(0x9E3779B97F4A7C15)
        stream = np.int64(bits)  # type: ignore[assignment]
        bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        rank = np.int64(bits >> np.uint64(40)) * rules.ranks >> 24
        suit = np.int64(bits >> np.uint64(16) & np.uint64(0xFFFFFF)) * rules.suits >> 24
        if not taken >> 16 * suit + rank & 1:
            return int(16 * suit + rank), stream
