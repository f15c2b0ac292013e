"""Lays out the whole of a game with one hole card, by playing every deal down every line of betting."""

from collections import Counter
from functools import cache
from itertools import permutations

import numpy as np

from teacher_student.environment import Array, Observation, join_observations
from teacher_student.game_tree import GameTree

from .betting import HAND, Hand, begin
from .cards import deck
from .engine import Poker
from .rules import Rules

_RANKS, _ACTIONS = "JQK", "fcr"


@cache
def build_tree(rules: Rules) -> GameTree:
    deals, chances = _deals(rules)
    table = Poker(rules, len(deals))
    waiting, seen, children, payoffs = [deals], list[Observation[Array]](), [], list[Array]()
    for hands in waiting:  # grows as it goes, so that parents come before their children
        seen.append(table.show(hands).map(np.copy))
        children.append(dict[int, int]())
        for action in np.flatnonzero(seen[-1].mask[0]).tolist():
            table.show(hands)
            _, rewards, over, _ = table.step(np.full(len(hands), action))
            if over[0]:
                children[-1][action] = ~len(payoffs)
                payoffs.append(rewards[:, 0])
            else:
                children[-1][action] = len(waiting)
                waiting.append(table.hands.copy())
    links = np.zeros((len(waiting), rules.actions), np.int64)
    for node, targets in enumerate(children):
        for action, child in targets.items():
            links[node, action] = child if child > 0 else len(waiting) + ~child
    names = np.array([[_name(hand, rules) for hand in hands] for hands in waiting])
    return GameTree(chances, links, np.array(payoffs, float), join_observations(seen), names, _ACTIONS)


def _deals(rules: Rules) -> tuple[Array, Array]:
    """One hand for each way the ranks can fall, as suits make no difference, and its chance."""
    orders = list(permutations(deck(rules).tolist(), 2 + rules.board[-1]))
    ways = Counter(tuple(card % 16 for card in cards) for cards in orders)
    hands = np.zeros(len(ways), HAND)
    for hand, ranks in zip(hands, ways, strict=True):
        cards = [16 * ranks[:place].count(rank) + rank for place, rank in enumerate(ranks)]
        hand["hole"][:, 0], hand["board"][: len(cards) - 2] = cards[:2], cards[2:]
        begin(hand, rules)
    return hands, np.array(list(ways.values())) / len(orders)


def _name(hand: Hand, rules: Rules) -> str:
    """Own rank, board rank and betting, such as "K|Q|rc/r"."""
    board = "".join(_RANKS[card % 16] for card in hand["board"][: rules.board[hand["round"]]])
    rounds = (hand["history"][round, : hand["lengths"][round]] for round in range(hand["round"] + 1))
    betting = "/".join("".join(_ACTIONS[action] for action in actions) for actions in rounds)
    return f"{_RANKS[hand['hole'][hand['seat'], 0] % 16]}|{board}|{betting}"
