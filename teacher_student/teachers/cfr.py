"""Discounted counterfactual regret minimisation on the whole game tree (Brown and Sandholm, 2019)."""

import numpy as np
import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from .. import distributions
from ..environment import Array, Observation
from ..errors import InputError
from ..game_tree import back_up, reaches
from ..state import State
from ..targets import Targets
from . import Classroom, TeacherSettings
from .estimators import Table


class CFRSettings(TeacherSettings):
    """Solves a small game by walking its whole tree. It plays no hands, and is not model-free."""

    positive_power: float = 1.5
    """α: after iteration t, positive regrets are multiplied by t^α / (t^α + 1)."""
    negative_power: float = 0.0
    """β: the same for negative regrets."""
    averaging_power: NonNegativeFloat = 2.0
    """γ: the policy of iteration t counts in the average as t to this power."""

    defaults = {"student.loss": "cross-entropy", "student.epochs": 8}

    def build(self, classroom: Classroom) -> CFR:
        return CFR(self, classroom)


class CFR:
    """Each walk updates one seat. Its arrays are [nodes, deals, actions], equal across an information set."""

    def __init__(self, settings: CFRSettings, classroom: Classroom) -> None:
        self._settings = settings
        self._tree = tree = classroom.game_tree(settings.name)
        if classroom.student.remembers:
            raise InputError('The cfr teacher plays no episodes. Set student.memory = "none".')
        self._regrets, self._average = np.zeros((2, *tree.names.shape, classroom.spec.actions))
        self._examples = np.unique(tree.names, return_index=True)[1]
        inputs = tree.observations.only(classroom.student.views)
        self._inputs = inputs.map(lambda array: torch.from_numpy(array[self._examples]))
        self.visited = 0

    def plan(self, steps_left: int) -> Targets | None:
        if steps_left < self._tree.payoffs.size:
            return None
        self._walk()
        return Targets(self._inputs, self._average_logits(), torch.ones(len(self._examples)))

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        table, logits = Table(list(self._inputs.views), observation.mask.shape[1]), self._average_logits()
        table.fit(self._inputs, logits, torch.ones_like(logits), 0)
        return distributions.masked(table.predict(observation), observation.mask)

    def _average_logits(self) -> Tensor:
        average = self.average_policy().reshape(-1, self._average.shape[-1])[self._examples]
        return distributions.logits_of(torch.from_numpy(average).float())

    def average_policy(self) -> Array:
        return self._in_proportion(self._average)

    def _walk(self) -> None:
        settings, tree = self._settings, self._tree
        completed, seat = divmod(self.visited // tree.payoffs.size, 2)
        self.visited += tree.payoffs.size
        policy = self._in_proportion(self._regrets)
        action_values = np.empty_like(policy)

        def follow(node: int, values: Array) -> Array:
            action_values[node] = values
            return np.asarray(policy[node])

        back_up(tree, follow)
        own_reach, others_reach = reaches(tree, policy)
        advantages = action_values - (policy * action_values).sum(-1, keepdims=True)
        regrets = self._regrets + tree.alike @ (others_reach[..., None] * advantages)
        time, learning = completed + 1, tree.seats == seat
        powers = np.where(regrets > 0, settings.positive_power, settings.negative_power)
        self._regrets[learning] = (regrets / (1 + float(time) ** -powers))[learning]
        self._average[learning] += (time**settings.averaging_power * own_reach[..., None] * policy)[learning]

    def _in_proportion(self, weights: Array) -> Array:
        return distributions.match_regrets(
            torch.from_numpy(weights), torch.from_numpy(self._tree.legal)
        ).numpy()

    def get_state(self) -> State:
        state = {"regrets": self._regrets, "average": self._average, "visited": self.visited}
        return {name: torch.tensor(value) for name, value in state.items()}

    def set_state(self, state: State) -> None:
        self._regrets[:], self._average[:] = state["regrets"].numpy(), state["average"].numpy()
        self.visited = int(state["visited"])
