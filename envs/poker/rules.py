"""What sets one two-player poker game apart from another. Seat 0 posts the small blind, and acts first."""

import math
from collections.abc import Sequence
from typing import NamedTuple

FOLD, CALL, RAISE = 0, 1, 2  # CALL is also a check. Every action from RAISE on is a size of bet or raise.
IN_TURN = -1  # a round is opened by whoever did not close the last one
MOST_ROUNDS, MOST_SLOTS, MOST_SIZES = 4, 40, 8
PerRound = tuple[int, int, int, int]


class Rules(NamedTuple):
    """Amounts are in chips. Tuples are padded to one length, so that one compiled kernel plays every game."""

    ranks: int
    suits: int
    hole_cards: int
    rounds: int
    board: PerRound  # cards showing
    blinds: tuple[int, int]  # a big blind, or an ante, is the unit of rewards
    opener: PerRound
    limit: PerRound  # the one size of a raise; zeros for no limit
    most_raises: int  # in a round
    slots: int  # the most actions in a round
    stack: int  # each player's; in a limit game, more than a hand can cost
    free_fold: bool = False  # a player may fold when it could check
    actions: int = 3
    pot_fractions: tuple[float, ...] = (0.0,) * MOST_SIZES


KUHN = Rules(
    ranks=3,
    suits=1,
    hole_cards=1,
    rounds=1,
    board=(0, 0, 0, 0),
    blinds=(1, 1),
    opener=(0, 0, 0, 0),
    limit=(1, 0, 0, 0),
    most_raises=1,
    slots=3,
    stack=3,
)
LEDUC = KUHN._replace(
    suits=2, rounds=2, board=(0, 1, 1, 1), limit=(2, 4, 0, 0), most_raises=2, slots=4, stack=14
)
LEDUC_RLCARD = LEDUC._replace(blinds=(1, 2), opener=(0, IN_TURN, IN_TURN, IN_TURN), stack=15, free_fold=True)
LIMIT_HOLDEM = LEDUC_RLCARD._replace(
    ranks=13,
    suits=4,
    hole_cards=2,
    rounds=4,
    board=(0, 3, 4, 5),
    limit=(2, 2, 4, 4),
    most_raises=4,
    slots=6,
    stack=51,
)


def no_limit_holdem(big_blinds: int, pot_fractions: Sequence[float]) -> Rules:
    """Hold'em with raises of these fractions of the pot, in rising order, and last of all all-in."""
    stack = 2 * big_blinds
    # The smallest raise grows the pot by at least its fraction, less the rounding to whole chips.
    raises, bet = 0, 2
    while pot_fractions and (bet := bet + max(2, math.floor(2 * bet * pot_fractions[0] + 0.5))) < stack:
        raises += 1
    return LIMIT_HOLDEM._replace(
        opener=(0, 1, 1, 1),
        limit=(0, 0, 0, 0),
        most_raises=MOST_SLOTS,
        slots=raises + 3,  # with a check before them, and an all-in and its call after
        stack=stack,
        free_fold=False,
        actions=RAISE + len(pot_fractions) + 1,
        pot_fractions=(*map(float, pot_fractions), *[0.0] * (MOST_SIZES - len(pot_fractions))),
    )
