"""Fixed poker players to score a student against. None looks at a card that its seat cannot see."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from teacher_student import distributions
from teacher_student.environment import Array, Environment, Observation
from teacher_student.evaluation.matches import Opponent
from teacher_student.hands import Player
from teacher_student.rollout import Actor

from .betting import Hand, hole_of, shown_board
from .engine import Poker
from .equity import equity_against_any
from .local_best_response import LocalBestResponse
from .rules import CALL, FOLD, LIMIT_HOLDEM, RAISE, Rules

Strategy = Callable[[Hand, Array], int]
"""The action for a hand, given the mask of legal ones."""

_RAISING_EQUITY, _EQUITY_SAMPLES = 0.65, 200
_FIVE, _TEN, _ACE = 3, 8, 12


def opponents_for(rules: Rules) -> dict[str, Opponent]:
    strategies: dict[str, Callable[[Actor, np.random.Generator], Strategy]] = {
        "always-call": lambda *_: lambda *_: CALL,
        "always-raise": lambda *_: lambda _, legal: _smallest_raise(legal),
        "equity": lambda _, random: partial(_by_equity, rules, random),
        "lbr": partial(LocalBestResponse, rules),
    }
    if rules.rounds > 2:
        strategies["lbr-late"] = partial(LocalBestResponse, rules, first_round=2)
    if rules == LIMIT_HOLDEM:
        strategies["rlcard-rule"] = lambda *_: by_rlcard_rule
    return {name: partial(_seat, make) for name, make in strategies.items()}


def _seat(
    make: Callable[[Actor, np.random.Generator], Strategy], env: Environment, rival: Actor, seed: int
) -> Player:
    assert isinstance(env, Poker)
    strategy = make(rival, np.random.default_rng(seed))

    def play(copies: Array, observation: Observation[Array]) -> Tensor:
        actions = list(map(strategy, env.hands[copies], observation.mask, strict=True))
        return distributions.logits_of(torch.eye(env.spec.actions)[actions])

    return play


def _smallest_raise(legal: Array) -> int:
    return RAISE + int(legal[RAISE:].argmax()) if legal[RAISE:].any() else CALL


def _by_equity(rules: Rules, random: np.random.Generator, hand: Hand, legal: Array) -> int:
    """Raise with a strong hand, and call when the pot odds are good enough against a random one."""
    seat, to_come = int(hand["seat"]), rules.board[-1] - rules.board[hand["round"]]
    cards = hole_of(hand, rules, seat), shown_board(hand, rules)
    equity = equity_against_any(rules, *cards, to_come, _EQUITY_SAMPLES, int(random.integers(2**62)))
    if equity >= _RAISING_EQUITY:
        return _smallest_raise(legal)
    bet = hand["spent"][1 - seat]
    return CALL if equity * 2 * bet >= bet - hand["spent"][seat] else FOLD


def by_rlcard_rule(hand: Hand, legal: Array) -> int:
    """Plays as rlcard's `limit-holdem-rule-v1` does, which cannot be imported without side effects."""
    board = hand["board"][: LIMIT_HOLDEM.board[hand["round"]]].tolist()
    (suit, low), (other_suit, high) = sorted(
        (divmod(card, 16) for card in hand["hole"][hand["seat"]].tolist()), key=lambda card: card[1]
    )
    ranks, suits = [card % 16 for card in board], [card // 16 for card in board]
    if not board:
        likes = low == high or low >= _TEN or (high == _ACE and suit == other_suit)
    elif low == high:
        likes = low in ranks
    elif high == _ACE:
        likes = max(ranks) >= _TEN if low >= _TEN else suit == other_suit and suit in suits
    else:
        facing_bet = hand["spent"][0] != hand["spent"][1]
        if max(ranks) > _FIVE:
            return CALL if facing_bet else RAISE
        return CALL if len(board) == 3 and not facing_bet else FOLD
    return _smallest_raise(legal) if likes else FOLD
