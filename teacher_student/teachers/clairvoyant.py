"""Chapter 7 of the thesis, taken literally: copy a player who sees both hands and plays perfectly."""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from .. import distributions
from ..environment import Array, Observation
from ..game_tree import GameTree, back_up, best_actions
from ..rollout import Rollout
from ..settings import Names
from ..state import Stateless
from ..targets import Targets
from . import Classroom, TeacherSettings, one_pass
from .estimators import Table


class ClairvoyantSettings(TeacherSettings):
    """A baseline that fails: the student copies perfect play with both hands showing, which never bluffs."""

    view: Annotated[Names, Field(min_length=1)] = ["state"]
    """What it sees, besides the student's views."""

    defaults = {"student.loss": "cross-entropy", "rollout.actor": "teacher"}
    family_defaults = {"poker": one_pass("student")}

    def build(self, classroom: Classroom) -> Clairvoyant:
        return Clairvoyant(self, classroom)


def open_hand_policy(tree: GameTree, views: list[str]) -> Array:
    """Backward induction for two players who both have these views. Equally good actions share evenly."""
    alike = tree.alike_in(views)
    policy = np.empty((*tree.names.shape, tree.children.shape[1]))

    def choose(node: int, action_values: Array) -> Array:
        expected = alike[node] @ (tree.chances[:, None] * action_values)
        policy[node] = best = best_actions(expected.round(12), tree.legal[node])
        return best

    back_up(tree, choose)
    return policy


class Clairvoyant(Stateless):
    def __init__(self, settings: ClairvoyantSettings, classroom: Classroom) -> None:
        tree = classroom.game_tree(settings.name)
        self._classroom = classroom
        views = classroom.with_student_views(settings.view)
        policy = torch.from_numpy(open_hand_policy(tree, views)).flatten(0, 1).float()
        self._policy = Table(views, classroom.spec.actions)
        self._policy.fit(tree.observations.map(torch.from_numpy), policy, torch.ones_like(policy), 0)
        self.visited = tree.payoffs.size

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        return self._classroom.targets(rollout, self.logits(rollout.decisions()))

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        return distributions.logits_of(self._policy.predict(observation))
