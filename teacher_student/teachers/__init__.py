"""The contract of a teacher. One that can also play is an `Actor` as well."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Protocol

from pydantic import Field

from ..environment import EnvSpec
from ..policy import Policy
from ..rollout import Rollout
from ..settings import Names, Settings
from ..state import State
from ..targets import Targets


class Teacher(Protocol):
    """Turns experience into targets. It owns whatever networks and optimisers that takes."""

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        """Learn from a rollout that began after `steps` steps, and give a target for each decision in it."""

    def get_state(self) -> State: ...

    def set_state(self, state: State) -> None: ...


@dataclass(frozen=True)
class Classroom:
    """What a teacher is told about the run."""

    spec: EnvSpec  # the student's views and the teacher's
    student: Policy  # to consult; only targets change it
    environments: int
    total_steps: int
    seed: int


class TeacherSettings(Settings):
    """The [teacher] table. Each teacher registers a subclass that adds its own keys."""

    name: str
    """The algorithm; "policy-gradient" unless given. `teacher-student list teachers` shows them all."""
    view: Names = Field(default=[])
    """The views that the teacher uses. A policy-gradient critic sees these and the student's."""

    default_loss: ClassVar[str] = "cross-entropy"  # the student's, unless it is given one

    @abstractmethod
    def build(self, classroom: Classroom) -> Teacher: ...
