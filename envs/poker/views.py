"""What the player to act sees, and what it does not, as bytes in which 255 means 1.

Each writer fills in a zeroed row from position `at`, and returns where it stopped. So the code that writes a
view also measures it.
"""

import math

from numba import njit

from teacher_student.environment import Array

from .betting import Hand, hole_of, shown_board
from .cards import BEST_RUN, CATEGORY_SHIFT, NONE, SIZE, hand_value, in_suit, ranks_in, showdown
from .rules import CALL, Rules

_ON = 255
_STRENGTH_STEPS = (0.0, 0.2, 0.4, 0.6, 0.75, 0.85, 0.92, 0.97, 1.0)  # finer where the large pots are


@njit(cache=True)
def write_views(hand: Hand, rules: Rules, row: Array) -> tuple[int, int]:
    """The player's own view, then the other hand. Returns where each of the two ends."""
    seat, board = int(hand["seat"]), shown_board(hand, rules)
    own, other = hole_of(hand, rules, seat), hole_of(hand, rules, 1 - seat)
    row[seat] = _ON
    at, suit_names = _write_cards(row, NONE + 2, rules, own, rules.hole_cards, NONE)
    for round in range(1, rules.rounds):
        dealt = 0
        if round <= hand["round"]:
            for index in range(rules.board[round - 1], rules.board[round]):
                dealt |= 1 << int(hand["board"][index])
        places = rules.board[round] - rules.board[round - 1]
        at, suit_names = _write_cards(row, at, rules, dealt, places, suit_names)
    at = _write_betting(row, at, hand, rules)
    if rules.hole_cards == 2:
        at = _write_table(row, at, hand, rules)
        at = _write_prospects(row, at, own, board, hand["strength"][seat])

    end, _ = _write_cards(row, at, rules, other, rules.hole_cards, suit_names)
    if rules.hole_cards == 2:
        end = _write_prospects(row, end, other, board, hand["strength"][1 - seat])
        row[end + 1 + showdown(own, other, board)] = _ON
        end += 3
    return at, end


@njit(cache=True)
def _write_cards(row: Array, at: int, rules: Rules, cards: int, places: int, names: int) -> tuple[int, int]:
    """Cards from high to low. Suits matter only in hold'em, and are named in the order that they appear.

    `names` has a hexadecimal digit for each suit, 0 until it is named, and above them the count of names.
    """
    width = rules.ranks + (4 if rules.hole_cards == 2 else 0)
    place, ranks = at, ranks_in(cards)
    for rank in range(rules.ranks - 1, -1, -1):
        for suit in range(4 if ranks >> rank & 1 else 0):
            if cards >> 16 * suit + rank & 1:
                row[place + rank] = _ON
                if rules.hole_cards == 2:
                    if not names >> 4 * suit & 15:
                        names += (1 << 16) + ((names >> 16) + 1 << 4 * suit)
                    row[place + rules.ranks + (names >> 4 * suit & 15) - 1] = _ON
                place += width
    return at + places * width, names


@njit(cache=True)
def _write_betting(row: Array, at: int, hand: Hand, rules: Rules) -> int:
    kinds = rules.actions - CALL
    for round in range(rules.rounds):
        for slot in range(hand["lengths"][round]):
            row[at + slot * kinds + hand["history"][round, slot] - CALL] = _ON
        at += rules.slots * kinds
    return at


@njit(cache=True)
def _write_table(row: Array, at: int, hand: Hand, rules: Rules) -> int:
    """The round, the stakes, and what the board makes possible."""
    own, bet = hand["spent"][hand["seat"]], hand["spent"][1 - hand["seat"]]
    board = shown_board(hand, rules)
    row[at + hand["round"]] = _ON
    row[at + 4] = _ON * (own < bet)
    row[at + 5] = _ON * abs(bet - own) / max(bet, own)  # twice the pot odds
    row[at + 6] = _ON * bet / rules.stack
    row[at + 7] = _ON * math.log(bet) / math.log(rules.stack)
    row[at + 8] = _ON * min(rules.board[hand["round"]] - SIZE[ranks_in(board)], 2) // 2
    row[at + 9] = _ON * min(_straight_outs(board, NONE), 2) // 2
    for count in range(2, min(_longest_suit(board, board), 4) + 1):
        row[at + 8 + count] = _ON
    return at + 13


@njit(cache=True)
def _write_prospects(row: Array, at: int, hole: int, board: int, strength: float) -> int:
    """What two cards have made so far, and what they may draw to."""
    row[at + (hand_value(hole | board) >> CATEGORY_SHIFT)] = _ON
    suited = _longest_suit(hole | board, hole)
    row[at + 9], row[at + 10] = _ON * (suited == 3), _ON * (suited == 4)
    row[at + 11] = _ON * min(_straight_outs(hole | board, board), 2) // 2
    for step in range(len(_STRENGTH_STEPS) - 1):
        low, high = _STRENGTH_STEPS[step], _STRENGTH_STEPS[step + 1]
        row[at + 12 + step] = _ON * min(max((strength - low) / (high - low), 0.0), 1.0)
    return at + 11 + len(_STRENGTH_STEPS)


@njit(cache=True)
def _longest_suit(cards: int, using: int) -> int:
    """The most cards in any suit of which `using` has one."""
    longest = 0
    for suit in range(4):
        if in_suit(using, suit):
            longest = max(longest, int(SIZE[in_suit(cards, suit)]))
    return longest


@njit(cache=True)
def _straight_outs(cards: int, shared: int) -> int:
    """How many ranks would give `cards` a better straight than they have, and than `shared` would have."""
    ranks, shared_ranks, outs = ranks_in(cards), ranks_in(shared), 0
    for rank in range(13 if SIZE[ranks] >= 4 else 0):
        outs += BEST_RUN[ranks | 1 << rank] > max(BEST_RUN[ranks], BEST_RUN[shared_ranks | 1 << rank])
    return outs
