"""A teacher that masters the task on its own views, and shows the student what it would do."""

from dataclasses import replace
from typing import Annotated

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor

from ..environment import Observation
from ..rollout import Rollout
from ..seeds import derive_seed
from ..settings import Names
from ..state import State, join, part
from ..student import FitSettings, Student
from ..targets import Targets
from . import Classroom
from .policy_gradient import PolicyGradient, RuleSettings


class FullStateSettings(RuleSettings):
    """Learns its own policy on privileged views, for the student to copy. Suits views that hide little."""

    view: Annotated[Names, Field(min_length=1)] = ["state"]
    """The views of the teacher's policy and critic."""
    temperature: PositiveFloat = 1.0
    """Targets are the teacher's logits divided by this: below 1, they leave out some of its exploration."""
    policy: FitSettings = FitSettings()

    family_defaults = {"task": {"teacher.standardise_returns": True}}

    def build(self, classroom: Classroom) -> "FullState":
        return FullState(self, classroom)


class FullState:
    """Its policy is itself a student, of a policy-gradient teacher, on the privileged views."""

    def __init__(self, settings: FullStateSettings, classroom: Classroom) -> None:
        self._temperature = settings.temperature
        self._student_inputs = classroom.student.inputs
        self._learner = Student(
            settings.policy,
            classroom.spec.only(settings.view),
            classroom.env.count,
            classroom.total_steps,
            derive_seed(classroom.seed, "policy"),
            role="teacher",
        )
        self.remembers = self._learner.policy.remembers
        self._coach = PolicyGradient(settings, replace(classroom, student=self._learner.policy))

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        rollout = self._learner.policy.recall(rollout)
        self._learner.learn(self._coach.teach(rollout, steps), steps)
        decisions = rollout.decisions()
        logits = self.logits(decisions) / self._temperature
        return Targets(decisions.only(self._student_inputs), logits, torch.ones(len(logits)))

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        return self._learner.policy.logits(observation)

    def get_state(self) -> State:
        return join({"policy": self._learner.get_state(), "critic": self._coach.get_state()})

    def set_state(self, state: State) -> None:
        self._learner.set_state(part(state, "policy"))
        self._coach.set_state(part(state, "critic"))
