"""Plays any number of hands at once, by any of the rules."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numba import njit

from teacher_student.environment import Array, EnvSpec, Observation, Sight, Step, ViewSpec

from .betting import HAND, act, begin, bet_after, deal, winnings
from .rules import Rules
from .views import write_views
from .words import action_in_words, table_in_words


@cache
def _view_columns(rules: Rules) -> dict[str, slice]:
    hand = np.zeros(1, HAND)[0]
    begin(hand, rules)
    own, both = write_views(hand, rules, np.zeros(4096, np.uint8))
    return {"observation": slice(0, own), "opponent": slice(own, both), "state": slice(0, both)}


def poker_spec(rules: Rules) -> EnvSpec:
    views = {
        name: ViewSpec((part.stop - part.start,), "uint8") for name, part in _view_columns(rules).items()
    }
    return EnvSpec(views, rules.actions, seats=2)


class Poker:
    """An `Environment` of two seats. Its `hands` are open to opponents and tools that know the game."""

    def __init__(self, rules: Rules, count: int, views: Sequence[str] | None = None) -> None:
        self.rules = rules
        self.spec = poker_spec(rules).only(views)
        self.count = count
        self.hands = np.zeros(count, HAND)
        columns = _view_columns(rules)
        self._rows = np.zeros((count, columns["state"].stop), np.uint8)
        self._observation = Observation(
            {name: self._rows[:, columns[name]] for name in self.spec.views},
            mask=np.ones((count, rules.actions), bool),
            seat=np.zeros(count, np.int64),
            first=np.zeros(count, bool),
        )

    def reset(self, seeds: Array, which: Array) -> Observation[Array]:
        which = np.ascontiguousarray(which, bool)
        self.hands[which] = np.zeros((), HAND)
        _deal_all(self.hands, self.rules, np.ascontiguousarray(seeds, np.int64), which)
        return self._observe(which)

    def step(self, actions: Array) -> Step:
        live = self.hands["live"].copy()
        rewards = _act_all(self.hands, self.rules, np.ascontiguousarray(actions, np.int64))
        return Step(self._observe(live), rewards, ~self.hands["live"], np.zeros(self.count, bool))

    def show(self, hands: Array) -> Observation[Array]:
        """Take up these hands."""
        self.hands[:] = hands
        return self._observe(np.ones(self.count, bool))

    def get_state(self) -> list[bytes]:
        return [hand.tobytes() for hand in self.hands]

    def set_state(self, states: Sequence[bytes]) -> Observation[Array]:
        return self.show(np.frombuffer(b"".join(states), HAND))

    def close(self) -> None:
        pass

    def sight(self) -> Sight:
        hand, rules = self.hands[0], self.rules
        actions = [action_in_words(hand, rules, action) for action in range(rules.actions)]
        return Sight(
            table_in_words(hand, rules, [0, 1]), actions, table_in_words(hand, rules, [hand["seat"]])
        )

    def _observe(self, changed: Array) -> Observation[Array]:
        seen = self._observation
        _observe_all(self.hands, self.rules, changed, self._rows, seen.mask, seen.seat, seen.first)
        return seen


@njit(cache=True)
def _deal_all(hands: Array, rules: Rules, seeds: Array, which: Array) -> None:
    if len(seeds) != len(hands):
        raise ValueError("Give one seed for each copy.")
    for index in range(len(hands)):
        if which[index]:
            deal(hands[index], rules, seeds[index])
            begin(hands[index], rules)


@njit(cache=True)
def _act_all(hands: Array, rules: Rules, actions: Array) -> Array:
    if len(actions) != len(hands):
        raise ValueError("Give one action for each copy.")
    rewards = np.zeros((len(hands), 2), np.float32)
    for index in range(len(hands)):
        hand = hands[index]
        if hand["live"]:
            act(hand, rules, actions[index])
            if not hand["live"]:
                rewards[index, 0] = winnings(hand, rules)
                rewards[index, 1] = -rewards[index, 0]
    return rewards


@njit(cache=True)
def _observe_all(
    hands: Array, rules: Rules, changed: Array, rows: Array, mask: Array, seat: Array, first: Array
) -> None:
    for index in range(len(hands)):
        hand = hands[index]
        if changed[index] and hand["spent"][0]:  # else it was never dealt
            rows[index] = 0
            write_views(hand, rules, rows[index])
            for action in range(rules.actions):
                mask[index, action] = bet_after(hand, rules, action) > 0
            seat[index], first[index] = hand["seat"], hand["live"] and hand["lengths"][0] == 0
