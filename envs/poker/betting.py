"""One hand of poker as a record, and the moves that change it."""

from typing import Any

import numpy as np
from numba import njit

from .cards import NONE, as_set, draw, hand_strength, showdown
from .rules import CALL, FOLD, IN_TURN, MOST_ROUNDS, MOST_SLOTS, RAISE, Rules

HAND = np.dtype(
    [
        ("spent", "int32", 2),  # chips, by seat
        ("last_raise", "int32"),  # in this round; the least that the next may be
        ("strength", "float32", 2),  # of each seat's cards on the board so far, in hold'em
        ("hole", "int8", (2, 2)),
        ("board", "int8", 5),  # dealt at the start, and shown round by round
        ("round", "int8"),
        ("seat", "int8"),  # to act, or that folded
        ("raises", "int8"),  # in this round
        ("live", "bool"),
        ("folded", "bool"),
        ("lengths", "int8", MOST_ROUNDS),  # of each round's history
        ("history", "int8", (MOST_ROUNDS, MOST_SLOTS)),  # the calls and raises
        ("padding", "int8", 2),  # named, so that a copy has the same bytes
    ],
    align=True,
)
Hand = Any  # one element of an array of HAND


@njit(cache=True)
def hole_of(hand: Hand, rules: Rules, seat: int) -> int:
    return as_set(hand["hole"][seat], rules.hole_cards)


@njit(cache=True)
def shown_board(hand: Hand, rules: Rules) -> int:
    return as_set(hand["board"], rules.board[hand["round"]])


@njit(cache=True)
def deal(hand: Hand, rules: Rules, seed: int) -> None:
    taken, stream = NONE, seed
    for index in range(2 * rules.hole_cards + rules.board[-1]):
        card, stream = draw(rules, taken, stream)
        taken |= 1 << card
        if index < 2 * rules.hole_cards:
            hand["hole"][index % 2, index // 2] = card
        else:
            hand["board"][index - 2 * rules.hole_cards] = card


@njit(cache=True)
def begin(hand: Hand, rules: Rules) -> None:
    """Post the blinds of a blank hand that has its cards."""
    hand["spent"][0], hand["spent"][1] = rules.blinds
    hand["last_raise"] = rules.blinds[1]
    hand["live"] = True


@njit(cache=True)
def rate_cards(hand: Hand, rules: Rules) -> None:
    if rules.hole_cards == 2 and hand["round"] > 0:
        for seat in range(2):
            hand["strength"][seat] = hand_strength(hole_of(hand, rules, seat), shown_board(hand, rules))


@njit(cache=True)
def bet_after(hand: Hand, rules: Rules, action: int) -> int:
    """What the player to act will have spent after this action, or 0 if it is illegal."""
    own, bet = int(hand["spent"][hand["seat"]]), int(hand["spent"][1 - hand["seat"]])
    if action == FOLD:
        return own if own < bet or rules.free_fold else 0
    if action == CALL:
        return bet
    if hand["raises"] == rules.most_raises or bet == rules.stack:
        return 0
    if rules.limit[0]:
        return bet + rules.limit[hand["round"]]
    if action == rules.actions - 1:
        return rules.stack
    size = smaller = 0
    for index in range(action - RAISE + 1):
        smaller, size = size, max(int(2 * bet * rules.pot_fractions[index] + 0.5), int(hand["last_raise"]))
    return bet + size if smaller < size < rules.stack - bet else 0  # else another action is the same


@njit(cache=True)
def act(hand: Hand, rules: Rules, action: int) -> None:
    seat, round = hand["seat"], hand["round"]
    spent = bet_after(hand, rules, action) if 0 <= action < rules.actions else 0
    if not spent:
        raise ValueError("That action is illegal here: choose among those that the mask allows.")
    if action == FOLD:
        hand["folded"], hand["live"] = True, False
        return
    hand["spent"][seat], hand["seat"] = spent, 1 - seat
    hand["history"][round, hand["lengths"][round]] = action
    hand["lengths"][round] += 1
    if action >= RAISE:
        hand["raises"] += 1
        hand["last_raise"] = spent - hand["spent"][1 - seat]
    elif hand["lengths"][round] > 1:
        if round + 1 == rules.rounds or spent == rules.stack:
            hand["live"] = False
            return
        hand["round"], hand["raises"], hand["last_raise"] = round + 1, 0, rules.blinds[1]
        if rules.opener[round + 1] != IN_TURN:
            hand["seat"] = rules.opener[round + 1]
        rate_cards(hand, rules)


@njit(cache=True)
def winnings(hand: Hand, rules: Rules) -> float:
    """Seat 0's, in big blinds, once the hand is over."""
    if hand["folded"]:
        chips = hand["spent"][1] if hand["seat"] else -hand["spent"][0]
    else:
        board = as_set(hand["board"], rules.board[-1])
        chips = hand["spent"][0] * showdown(hole_of(hand, rules, 0), hole_of(hand, rules, 1), board)
    return float(chips / rules.blinds[1])
