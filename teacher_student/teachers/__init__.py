"""The contract of a teacher, and the further abilities that some have. One that can play is an `Actor`."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

from pydantic import Field

from ..environment import EnvSettings, EnvSpec, ViewSpec
from ..errors import InputError
from ..game_tree import GameTree
from ..history import with_last_action
from ..policy import Policy
from ..rollout import Actor, Rollout
from ..settings import Names, Settings
from ..state import Stateful
from ..targets import Targets


class Teacher(Stateful, Protocol):
    """Turns experience into targets. It owns whatever networks and optimisers that takes."""

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        """Learn from a rollout that began after `steps` steps, and give targets for its decisions."""


@runtime_checkable
class Explorer(Protocol):
    """A teacher that must play every step itself, and not quite by its own policy."""

    def explorer(self) -> Actor: ...


@runtime_checkable
class TreeWalker(Protocol):
    """A teacher that uses the game tree. Each terminal history that it visits counts as a step."""

    visited: int


@runtime_checkable
class Planner(TreeWalker, Stateful, Protocol):
    """A teacher that needs no experience, and so stands in for `Teacher`."""

    def plan(self, steps_left: int) -> Targets | None:
        """Walk the tree once more, and give targets; or None, if that takes more steps than are left."""


@dataclass(frozen=True)
class Classroom:
    """What a teacher is told about the run."""

    spec: EnvSpec  # the student's views and the teacher's
    student: Policy  # to consult; only targets change it
    env: EnvSettings
    total_steps: int
    seed: int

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
    """The algorithm; "policy-gradient" unless given. `teacher-student list teachers` shows them all."""
    view: Names = Field(default=[])
    """The views that the teacher uses. A critic sees these and the student's."""

    # What suits this teacher in the other tables, by dotted key, unless they say otherwise.
    defaults: ClassVar[dict[str, Any]] = {"student.loss": "cross-entropy"}
    # More of the same, for any table, by the environment's family.
    family_defaults: ClassVar[dict[str, dict[str, Any]]] = {}

    @abstractmethod
    def build(self, classroom: Classroom) -> Teacher | Planner: ...
