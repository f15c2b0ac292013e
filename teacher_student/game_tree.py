"""A small two-player zero-sum game laid out in full, and exact answers about policies for it.

All chance is in the deal, and every deal has the same tree of actions. A policy is [nodes, deals, actions].
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np
import torch
from torch import Tensor

from .environment import Array, EnvSpec, Observation
from .memory.history import History
from .pooling import row_keys
from .rollout import Actor, remembers


@dataclass(frozen=True)
class GameTree:
    """Nodes are decisions, parents before children. The endings are numbered on from the last node."""

    chances: Array  # [deals]
    children: Array  # [nodes, actions]; 0 where illegal
    payoffs: Array  # [endings, deals], to seat 0
    observations: Observation[Array]  # [nodes × deals], with every view
    names: Array  # [nodes, deals]: equal where the player to act cannot tell the deals apart
    action_names: Sequence[str]

    @cached_property
    def seats(self) -> Array:
        return self.observations.seat[:: len(self.chances)]

    @cached_property
    def legal(self) -> Array:
        """[nodes, 1, actions]."""
        legal: Array = self.children[:, None] > 0
        return legal

    @cached_property
    def alike(self) -> Array:
        """[nodes, deals, deals]: 1 where two deals are in the same information set."""
        return _equal_pairs(self.names)

    def alike_in(self, views: Sequence[str]) -> Array:
        """The same for a player with these views."""
        return _equal_pairs(row_keys(self.observations.only(views)).reshape(self.names.shape))

    def policy_of(self, actor: Actor) -> Array:
        if remembers(actor):
            logits = self._logits_along_lines(actor)
        else:
            logits = actor.logits(self.observations.map(torch.from_numpy))
        return logits.double().softmax(-1).numpy().reshape(*self.names.shape, -1)

    def _logits_along_lines(self, actor: Actor) -> Tensor:
        """Play every deal down the line to every node, all at once, and keep the logits on arrival."""
        nodes, deals = self.names.shape
        lines: list[list[tuple[int, int]]] = [[] for _ in range(nodes)]  # of (node, action)
        for node, action in np.argwhere((self.children > 0) & (self.children < nodes)).tolist():
            lines[self.children[node, action]] = [*lines[node], (node, action)]
        logits = torch.empty(self.observations.mask.shape)
        history = History(EnvSpec({}, self.children.shape[1], seats=2), nodes * deals)
        for depth in range(1 + max(map(len, lines))):
            at, taken = np.array(
                [line[depth] if line[depth:] else (end, 0) for end, line in enumerate(lines)]
            ).T
            seen = self.observations.map(itemgetter((deals * at[:, None] + np.arange(deals)).ravel()))
            arrived = torch.tensor([len(line) == depth for line in lines]).repeat_interleave(deals)
            logits[arrived] = actor.logits(history.mark(seen).map(torch.from_numpy))[arrived]
            history.note(taken.repeat(deals))
        return logits


def _equal_pairs(labels: Array) -> Array:
    pairs: Array = (labels[:, :, None] == labels[:, None, :]).astype(float)
    return pairs


def reaches(tree: GameTree, policy: Array) -> tuple[Array, Array]:
    """How likely each [node, deal] is made by the player to act, and by chance and the other player."""
    nodes = np.arange(len(tree.children))
    reach = np.ones((2, len(nodes) + len(tree.payoffs), len(tree.chances)))
    for node, children, seat in zip(nodes, tree.children, tree.seats, strict=True):
        reach[:, children] = reach[:, node, None]
        reach[seat, children] *= policy[node].T
        reach[:, 0] = 1  # illegal actions point at the root
    return reach[tree.seats, nodes], reach[1 - tree.seats, nodes] * tree.chances


def back_up(tree: GameTree, choose: Callable[[int, Array], Array]) -> float:
    """Seat 0's expected payoff. `choose(node, action values)` gives the policy there, as [deals, actions].

    The action values are those of the player to act, given the choices at all later nodes.
    """
    values = np.concatenate([np.zeros(tree.names.shape), tree.payoffs])
    for node in reversed(range(len(tree.children))):
        outcomes = values[tree.children[node]].T
        values[node] = (choose(node, -outcomes if tree.seats[node] else outcomes) * outcomes).sum(1)
    return float(values[0] @ tree.chances)


def best_actions(action_values: Array, legal: Array) -> Array:
    """Uniform over the legal actions of the highest value."""
    action_values = np.where(legal, action_values, -np.inf)
    highest = action_values.max(-1, keepdims=True)
    best = action_values >= highest - 1e-12 * abs(highest)
    policy: Array = best / best.sum(-1, keepdims=True)
    return policy


def best_response_value(tree: GameTree, policy: Array, seat: int) -> float:
    """The most that a player in this seat can expect to win from the policy."""
    _, others_reach = reaches(tree, policy)

    def choose(node: int, action_values: Array) -> Array:
        if tree.seats[node] != seat:
            return np.asarray(policy[node])
        return best_actions(
            tree.alike[node] @ (others_reach[node, :, None] * action_values), tree.legal[node]
        )

    return (1 - 2 * seat) * back_up(tree, choose)


def exploitability(tree: GameTree, policy: Array) -> float:
    """NashConv / 2: what a best response wins per hand, averaged over the two seats."""
    return (best_response_value(tree, policy, 0) + best_response_value(tree, policy, 1)) / 2
