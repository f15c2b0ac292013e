"""Local best response (Lisý and Bowling, 2017). What it wins is a lower bound on exploitability."""

from functools import lru_cache

import numpy as np
import torch
from numba import njit

from teacher_student.environment import Array
from teacher_student.errors import InputError
from teacher_student.rollout import Actor, remembers

from .betting import HAND, Hand, act, begin, bet_after, hole_of, shown_board
from .cards import hand_strength
from .engine import Poker
from .equity import all_holdings, equity_against_each
from .rules import CALL, FOLD, RAISE, Rules

_BOARD_SAMPLES = 100
_REMEMBERED = 4096  # enough for every line of a batch of hands
Cards = tuple[int, ...]


class LocalBestResponse:
    """Knows the rival's policy, and so the chance of each holding. It takes the action that would be best if
    both players only checked and called afterwards. Before `first_round`, it calls."""

    def __init__(self, rules: Rules, rival: Actor, random: np.random.Generator, first_round: int = 0) -> None:
        if remembers(rival):
            raise InputError(
                "Local best response cannot read a player that has memory. Choose another opponent."
            )
        self._rules, self._rival, self._random, self._first_round = rules, rival, random, first_round
        self._holdings = all_holdings(rules)
        self._sets = (1 << self._holdings).sum(1)
        self._table = Poker(rules, len(self._holdings))
        remember = lru_cache(_REMEMBERED)
        self._policy = remember(self._rival_policy)
        self._strengths = remember(self._rate_holdings)
        self._equities = remember(self._estimate_equities)

    def __call__(self, hand: Hand, legal: Array) -> int:
        if hand["round"] < self._first_round:
            return CALL
        rules, seat = self._rules, int(hand["seat"])
        own, shown = hole_of(hand, rules, seat), shown_board(hand, rules)
        board = tuple(hand["board"][: rules.board[hand["round"]]].tolist())
        beliefs = (self._sets & (own | shown) == 0).astype(float)
        line = tuple(hand["history"][hand["history"] > 0].tolist())
        for taken, action in enumerate(line):
            before = self._replay(line[:taken])
            if before["seat"] != seat:
                beliefs *= self._policy(board[: rules.board[before["round"]]], line[:taken])[:, action]
        beliefs /= beliefs.sum()

        # Winnings over the whole hand, for each holding: chips put in, times twice the equity less one.
        edges = 2 * self._equities(own, shown, rules.board[-1] - len(board)) - 1
        spent, bet = hand["spent"][seat], hand["spent"][1 - seat]
        values = {CALL: bet * (beliefs @ edges)}
        for action in (RAISE + np.flatnonzero(legal[RAISE:])).tolist():
            folds = self._policy(board, (*line, action))[:, FOLD]
            values[action] = beliefs @ (folds * bet + (1 - folds) * bet_after(hand, rules, action) * edges)
        if spent < bet:
            values[FOLD] = -spent
        return int(max(values, key=values.__getitem__))

    def _replay(self, line: Cards) -> Hand:
        """A hand with this betting, and no cards that mean anything."""
        hand = np.zeros(1, HAND)[0]
        begin(hand, self._rules)
        for action in line:
            act(hand, self._rules, action)
        return hand

    def _rival_policy(self, board: Cards, line: Cards) -> Array:
        """[holdings, actions]. Both seats get the holding, so a rival that sees both hands is misread."""
        hands = np.full(len(self._holdings), self._replay(line))
        hands["hole"][:, :, : self._rules.hole_cards] = self._holdings[:, None]
        hands["board"][:, : len(board)] = board
        if self._rules.hole_cards == 2 and board:
            hands["strength"] = self._strengths(sum(1 << card for card in board))[:, None]
        logits = self._rival.logits(self._table.show(hands).map(torch.from_numpy))
        return (logits.softmax(-1) + 1e-30).numpy()  # no line is quite impossible

    def _rate_holdings(self, board: int) -> Array:
        return _rate_all(self._sets, board)

    def _estimate_equities(self, own: int, board: int, to_come: int) -> Array:
        stream = int(self._random.integers(2**62))
        return equity_against_each(self._rules, own, board, to_come, self._sets, _BOARD_SAMPLES, stream)


@njit(cache=True)
def _rate_all(holdings: Array, board: int) -> Array:
    return np.array([0.0 if own & board else hand_strength(own, board) for own in holdings])
