"""A teacher that masters the task on its own views, and shows the student what it would do."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field, PositiveFloat
from torch import Tensor

from .. import distributions
from ..environment import Observation
from ..rollout import Rollout
from ..seeds import derive_seed
from ..settings import Names
from ..state import State, join, part
from ..student import FitSettings, Student
from ..targets import Targets
from . import COPYING_ATARI, Classroom
from .policy_gradient import PolicyGradient, RuleSettings, poker_defaults

_FIT = {"hidden": [128, 128, 128], "optimiser": "muon", "learning_rate": 5e-3, "epochs": 8, "minibatch": 512}
ATARI_DEFAULTS: dict[str, Any] = {
    **COPYING_ATARI,
    # Lower makes a miss in Pong cost more than a winning stroke earns, so rallies drag on.
    "teacher.discount": 0.995,
    "teacher.entropy_bonus": 0.02,
    "teacher.gae_lambda": 0.7,
    "teacher.value_lambda": 0.93,
    "teacher.temperature": 0.3,
    "teacher.policy.loss": "cross-entropy",
    "teacher.critic.kind": "network",
    **{f"teacher.{role}.{key}": value for role in ("policy", "critic") for key, value in _FIT.items()},
}


class OwnPolicySettings(RuleSettings):
    """A policy of the teacher's own, which learns by the thesis's rule."""

    view: Annotated[Names, Field(min_length=1)] = ["state"]
    """The views of the teacher's policy and critic."""
    temperature: PositiveFloat = 1.0
    """Targets are the teacher's logits divided by this: below 1, they leave out some of its exploration."""
    policy: FitSettings = FitSettings()


class FullStateSettings(OwnPolicySettings):
    """Learns its own policy on privileged views, for the student to copy. Suits views that hide little."""

    family_defaults = {
        "task": {"teacher.standardise_returns": True},
        "atari": ATARI_DEFAULTS,
        "poker": poker_defaults("student", "teacher.policy", "teacher.critic"),
    }

    def build(self, classroom: Classroom) -> FullState:
        return FullState(self, classroom)


class FullState:
    """Its policy is itself a student, of a policy-gradient teacher, on the privileged views.

    Before each step, that policy goes back the share `pull` of the way to the real student's.
    """

    def __init__(self, settings: OwnPolicySettings, classroom: Classroom, pull: float = 0.0) -> None:
        self._temperature, self._pull, self._classroom = settings.temperature, pull, classroom
        self._learner = Student(
            settings.policy,
            classroom.spec.only(settings.view),
            classroom.env.count,
            classroom.total_steps,
            derive_seed(classroom.seed, "policy"),
            role="teacher",
        )
        self.remembers = self._learner.policy.remembers
        self._coach = PolicyGradient(
            settings, replace(classroom, student=self._learner.policy), self._backtrack
        )

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        rollout = self._learner.policy.recall(rollout)
        self._learner.learn(self._coach.teach(rollout, steps), steps)
        return self._classroom.targets(rollout, self._sharpened(rollout.decisions()))

    def label(self, rollout: Rollout) -> Tensor:
        return self._sharpened(self._learner.policy.recall(rollout).decisions())

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        return self._learner.policy.logits(observation)

    def _backtrack(self, decisions: Observation[Tensor], logits: Tensor) -> Tensor:
        if not self._pull:
            return logits
        gap = self._temperature * self._classroom.student.logits(decisions) - logits
        return logits + self._pull * distributions.centred(gap, decisions.mask)

    def _sharpened(self, decisions: Observation[Tensor]) -> Tensor:
        return self.logits(decisions) / self._temperature

    def get_state(self) -> State:
        return join({"policy": self._learner.get_state(), "critic": self._coach.get_state()})

    def set_state(self, state: State) -> None:
        self._learner.set_state(part(state, "policy"))
        self._coach.set_state(part(state, "critic"))
