"""The contract of a teacher, and the further abilities that some have. One that can play is an `Actor`."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

import torch
from pydantic import Field
from torch import Tensor

from ..environment import EnvSettings, EnvSpec, ViewSpec
from ..errors import InputError
from ..game_tree import GameTree
from ..memory.history import with_last_action
from ..networks import NetworkSettings
from ..policy import Policy
from ..rollout import Actor, Rollout
from ..settings import Names, Settings
from ..state import Stateful
from ..targets import Targets

# How a student on Atari copies a teacher with a policy of its own, whose targets are slow to go stale.
COPYING_ATARI = {
    "rollout.handover": [0.75, 0.9],
    "student.epochs": 1,
    "student.reuse": 10,
    "student.lifetime": 2000,
}


def one_pass(*learners: str) -> dict[str, Any]:
    """For poker, where hands are so cheap that fitting them twice is slower than playing more."""
    return {
        f"{learner}.{key}": value
        for learner in learners
        for key, value in (("epochs", 1), ("minibatch", 2048))
    }


@runtime_checkable
class Teacher(Stateful, Protocol):
    """Turns experience into targets. It owns whatever networks and optimisers that takes."""

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        """Learn from a rollout that began after `steps` steps, and give targets for its decisions."""


@runtime_checkable
class Labeller(Protocol):
    """A teacher whose targets are a policy of its own, which it can give without learning any more."""

    def label(self, rollout: Rollout) -> Tensor:
        """Target logits for each decision. It takes the place of `teach` for that rollout."""


@runtime_checkable
class Relabeller(Protocol):
    """A teacher that can learn from old experience, and so refresh its stale targets."""

    def relabel(self, rollout: Rollout, steps: int) -> Targets: ...


@runtime_checkable
class Explorer(Protocol):
    """A teacher that must play every step itself, and not quite by its own policy."""

    def explorer(self) -> Actor: ...


@runtime_checkable
class TreeWalker(Protocol):
    """A teacher that uses the game tree. Each terminal history that it visits counts as a step."""

    @property
    def visited(self) -> int: ...


@runtime_checkable
class Planner(TreeWalker, Stateful, Protocol):
    """A teacher that needs no experience, and so stands in for `Teacher`."""

    def plan(self, steps_left: int) -> Targets | None:
        """Walk the tree once more, and give targets; or None, if that takes more steps than are left."""


def labels(actor: Actor, rollout: Rollout) -> Tensor:
    """The logits that whoever can play would give a student for each decision, without learning."""
    return actor.label(rollout) if isinstance(actor, Labeller) else actor.logits(rollout.decisions())


def earlier_steps(teacher: object) -> int:
    """The steps that other runs took, for what this teacher knew at the start."""
    return getattr(teacher, "earlier_steps", 0)


@dataclass(frozen=True)
class Classroom:
    """What a teacher is told about the run."""

    spec: EnvSpec  # the student's views and the teacher's
    student: Policy  # to consult; only targets change it
    env: EnvSettings
    total_steps: int
    seed: int
    trust_code: bool = False  # whether an earlier run may import the code that it names
    refreshes: bool = False  # whether it will be asked to relabel

    def targets(self, rollout: Rollout, logits: Tensor) -> Targets:
        """Targets of equal weight, from logits for each of a rollout's decisions."""
        return Targets(rollout.decisions().only(self.student.inputs), logits, torch.ones(len(logits)))

    def remembering_alike[N: NetworkSettings](self, network: N) -> N:
        """The same settings, with the student's kind of memory for "auto"."""
        memory = self.student.settings.memory if network.memory == "auto" else network.memory
        return network.model_copy(update={"memory": memory})

    def with_student_views(self, views: Sequence[str]) -> list[str]:
        """A return depends on what the player sees, so a critic of the hidden state alone is biased."""
        return list(dict.fromkeys([*self.student.views, *views]))

    def critic_spec(self, views: Sequence[str]) -> EnvSpec:
        """These views and the student's, and what it remembers, unless its views hold all of that anyway."""
        spec, network = self.spec.only(self.with_student_views(views)), self.student.network
        if not network.recurrence or self.env.plays_hands:
            return spec
        remembered = ViewSpec((network.recurrence.state_size,), "float32")
        return with_last_action(spec).adding({network.state_view: remembered})

    def game_tree(self, teacher: str) -> GameTree:
        """The whole game, for a teacher that must be able to walk it at least once."""
        tree = self.env.game_tree()
        if tree is None:
            raise InputError(
                f"The {teacher} teacher walks the whole game tree, and {self.env.id} has none that is small "
                "enough. It suits kuhn and leduc."
            )
        if self.total_steps < (walk := tree.payoffs.size):
            raise InputError(f"One walk of this game's tree takes {walk:,} steps, but steps is less.")
        return tree


class TeacherSettings(Settings):
    """The [teacher] table. Each teacher registers a subclass that adds its own keys."""

    name: str
    """The algorithm; "policy-gradient" unless given. `teacher-student list teachers` shows them all. Your own
    is "file.py:Name" or "module:Name"."""
    view: Names = Field(default=[])
    """The views that the teacher uses. A critic sees these and the student's."""

    # What suits this teacher in the other tables, by dotted key, unless they say otherwise.
    defaults: ClassVar[dict[str, Any]] = {"student.loss": "cross-entropy"}
    # More of the same, for any table, by the environment's family.
    family_defaults: ClassVar[dict[str, dict[str, Any]]] = {}
    # Whether φ′ is a small step from the student's own logits, and not a policy in its own right.
    gives_steps: ClassVar[bool] = False

    @classmethod
    def suggested(cls, table: dict[str, Any], family: str) -> dict[str, Any]:
        """All its defaults by dotted key, given its own unchecked table."""
        return cls.defaults | cls.family_defaults.get(family, {})

    def stored_bytes(self, decision_bytes: int) -> int:
        """The most memory that it keeps experience in, given the size of one decision in its views."""
        return 0

    @abstractmethod
    def build(self, classroom: Classroom) -> Teacher | Planner: ...
