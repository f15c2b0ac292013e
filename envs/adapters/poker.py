"""Gives rlcard's poker the seats, actions and views of our own engine.

rlcard's vectors forget the order of the betting, and which cards are whose. Its raw state and its record of
the actions forget nothing.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from teacher_student.environment import Array

from ..poker.betting import HAND, rate_cards
from ..poker.engine import Poker, poker_spec
from ..poker.rules import CALL, FOLD, IN_TURN, LEDUC_RLCARD, LIMIT_HOLDEM, RAISE, Rules, no_limit_holdem
from .batch import Decision, Game, Outcome

RULES = {
    "leduc-holdem": LEDUC_RLCARD,
    "limit-holdem": LIMIT_HOLDEM,
    # Only for its views: rlcard sizes raises in its own way, which allows more of them in a round.
    "no-limit-holdem": no_limit_holdem(50, [0.5, 1.0])._replace(opener=(0, 0, 0, 0), slots=14),
}
_LIMIT_ACTIONS = {"fold": FOLD, "check": CALL, "call": CALL, "raise": RAISE}
_RANKS, _SUITS = "23456789TJQKA", "SHDC"
State = dict[str, Any]


def _our_action(raw: Any) -> int:
    return _LIMIT_ACTIONS[raw] if isinstance(raw, str) else int(raw.value)


def legal_actions(state: State) -> dict[int, int]:
    """rlcard's number for each legal action, by ours."""
    return dict(zip(map(_our_action, state["raw_legal_actions"]), state["legal_actions"], strict=True))


def _cards(names: str | Sequence[str] | None, rules: Rules) -> list[int]:
    ranks = _RANKS if rules.hole_cards == 2 else "JQK"
    names = [names] if isinstance(names, str) else names or []
    return [16 * _SUITS.index(suit) + ranks.index(rank) for suit, rank in names]  # type: ignore[str-unpack]


def read_hand(state: State, rules: Rules, other_hand: str | Sequence[str] | None = None) -> Array:
    """The hand before the player to act, in an array of one. Its own cards stand in for unknown ones."""
    hands = np.zeros(1, HAND)
    hand, raw, seat, round = hands[0], state["raw_obs"], 0, 0
    for _, taken in state["action_record"]:
        hand["history"][round, hand["lengths"][round]] = action = _our_action(taken)
        hand["lengths"][round] += 1
        seat = 1 - seat
        if action == CALL and hand["lengths"][round] > 1:
            round += 1
            seat = seat if rules.opener[round] == IN_TURN else rules.opener[round]
    hand["seat"], hand["round"] = seat, round
    hand["spent"][seat], hand["spent"][1 - seat] = raw["my_chips"], sum(raw["all_chips"]) - raw["my_chips"]
    hand["hole"][seat, : rules.hole_cards] = _cards(raw["hand"], rules)
    hand["hole"][1 - seat, : rules.hole_cards] = _cards(other_hand or raw["hand"], rules)
    board = _cards(raw.get("public_cards") or raw.get("public_card"), rules)
    hand["board"][: len(board)] = board
    rate_cards(hand, rules)
    return hands


class PokerReader:
    def __init__(self, name: str) -> None:
        self._rules = RULES[name]
        self._table = Poker(self._rules, 1)

    def read(self, state: State, other_hand: str | Sequence[str] | None = None) -> Decision:
        seen = self._table.show(read_hand(state, self._rules, other_hand))
        views = {name: view[0] for name, view in seen.views.items()}
        return Decision(views, list(legal_actions(state)), int(seen.seat[0]))


class PokerGame:
    """Seat 0 is whichever player has the small blind, and rewards are in big blinds."""

    def __init__(self, game: Game) -> None:
        self._game = game
        name = game.rlcard.name
        self.spec = poker_spec(RULES[name])
        self._reader = PokerReader(name)
        self._big_blind = 2 if name == "no-limit-holdem" else 1  # the others pay in big blinds already

    @property
    def rlcard(self) -> Any:
        return self._game.rlcard

    def reset(self, seed: int) -> None:
        self._game.reset(seed)
        self._small_blind = self.rlcard.get_player_id()

    def step(self, action: int) -> Outcome:
        rewards, terminated, truncated = self._game.step(self._legal[action])
        won = rewards[self._small_blind] / self._big_blind
        return Outcome([won, -won], terminated, truncated)

    def observe(self) -> Decision:
        env = self.rlcard
        player = env.get_player_id()
        state = env.get_state(player)
        self._legal = legal_actions(state)
        return self._reader.read(state, env.get_perfect_information()["hand_cards"][1 - player])

    def close(self) -> None:
        self._game.close()
