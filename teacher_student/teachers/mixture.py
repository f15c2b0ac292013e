"""Several teachers at once (thesis chapter 7), by fixed, scheduled or per-state weights."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, SerializeAsAny, model_validator
from torch import Tensor

from .. import distributions
from ..configuring.registry import teacher_kind
from ..configuring.tables import subtable
from ..environment import Observation
from ..errors import InputError, unknown
from ..pooling import spread_over
from ..rollout import Actor, Rollout, remembers
from ..seeds import derive_seed
from ..settings import Names, validate
from ..state import State, join, part
from ..student import FitSettings, Student
from ..targets import Targets
from . import Classroom, Explorer, Planner, Teacher, TeacherSettings, earlier_steps, labels, one_pass


class MixtureSettings(TeacherSettings):
    """Several teachers at once, by set weights, or following one only where the student can imitate it."""

    view: Names = Field(default=[])
    """The views of the members that name none."""
    members: dict[str, SerializeAsAny[TeacherSettings]]
    """A table for each teacher, such as [teacher.members.expert]. Its `name` defaults to the table's. With
    none, they are `policy-gradient`, and `full-state` as the `advisor`."""
    weights: dict[str, NonNegativeFloat] = Field(default={})
    """The members' relative weights at the start; 1 for any that is left out."""
    final_weights: dict[str, NonNegativeFloat] = Field(default={})
    """Those at the end, reached in a straight line; unchanged for any that is left out."""
    advisor: str = ""
    """A member that is followed only where the student can imitate it, and the others only where not."""
    strictness: PositiveFloat = 8.0
    """α in ADVISOR's weight, exp(−α·KL(the advisor ‖ the imitator))."""
    step_size: PositiveFloat = 4.0
    """Beside members that give steps, one that gives a policy σ′ counts as the step (σ′ − σ) times this."""
    imitator: FitSettings = FitSettings()

    defaults = {"teacher.imitator.loss": "cross-entropy"}
    family_defaults = {"poker": one_pass("teacher.imitator")}

    @classmethod
    def suggested(cls, table: dict[str, Any], family: str) -> dict[str, Any]:
        """Each member's own defaults. The student has those of the first to give steps, or of the first."""
        defaults = super().suggested(table, family)
        if not (members := subtable(table, "members")):
            members = {"policy-gradient": {}, "full-state": {}}
            defaults["teacher.advisor"] = "full-state"
        shared = []
        for key in members:
            member, prefix = subtable(members, key), f"teacher.members.{key}."
            kind = teacher_kind(name := member.get("name", key))
            own = {"teacher.name": name} | kind.suggested(member, family)
            own |= {"teacher.view": table["view"]} if table.get("view") else {}
            defaults |= {prefix + k[len("teacher.") :]: v for k, v in own.items() if k.startswith("teacher.")}
            shared.append((kind.gives_steps, {k: v for k, v in own.items() if not k.startswith("teacher.")}))
        return defaults | max(shared, key=lambda pair: pair[0])[1]

    @model_validator(mode="before")
    @classmethod
    def _open_members(cls, table: dict[str, Any]) -> dict[str, Any]:
        members = {
            key: validate(teacher_kind(member["name"]), member, f"teacher.members.{key}.")
            for key, member in table["members"].items()
        }
        views = dict.fromkeys(view for member in members.values() for view in member.view)
        return table | {"members": members, "view": list(views)}

    @model_validator(mode="after")
    def _names_its_members(self) -> Self:
        for key in [*self.weights, *self.final_weights, *filter(None, [self.advisor])]:
            if key not in self.members:
                raise unknown("member", key, self.members)
        if not (self.weights_at(0).any() and self.weights_at(1).any()):
            raise ValueError("some member must have a weight above 0, at the start and at the end.")
        if self.advisor and self.members[self.advisor].gives_steps:
            raise ValueError(f"the advisor must have a policy to imitate, and {self.advisor!r} gives steps.")
        if self.advisor and len(self.members) < 2:
            raise ValueError("an advisor needs another member, to teach where it cannot be imitated.")
        return self

    def weights_at(self, progress: float) -> Tensor:
        start, end = (
            torch.tensor([given.get(key, 1.0) for key in self.members])
            for given in (self.weights, self.weights | self.final_weights)
        )
        return start.lerp(end, progress)

    def build(self, classroom: Classroom) -> Mixture:
        members: dict[str, Teacher] = {}
        for key, settings in self.members.items():
            member = settings.build(replace(classroom, seed=derive_seed(classroom.seed, key)))
            if isinstance(member, Explorer | Planner):
                raise InputError(
                    f"The {settings.name} teacher decides alone what is played, so it cannot be mixed."
                )
            members[key] = member
        all_act = not self.advisor and all(isinstance(member, Actor) for member in members.values())
        return (ActingMixture if all_act else Mixture)(self, members, classroom)


def imitability(expert_logits: Tensor, imitator_logits: Tensor, strictness: float) -> Tensor:
    """ADVISOR's weight, exp(−α·KL(expert ‖ imitator)) (Weihs et al., 2021)."""
    return (-strictness * distributions.divergence(expert_logits, imitator_logits)).exp().clamp(max=1)


def mix_policies(logits: list[Tensor], weights: Tensor) -> Tensor:
    """The logits of Σ wᵢσᵢ. `weights` is [members] or [rows, members], and need not add up to 1."""
    mixed = (torch.stack(logits, 1).softmax(-1) * weights[..., None]).sum(1)
    return mixed.clamp(min=1e-12).log()  # within reach of squared error


class Mixture:
    """Policies are averaged. If any member gives steps, all are made steps and those are averaged."""

    def __init__(
        self, settings: MixtureSettings, members: Mapping[str, Teacher], classroom: Classroom
    ) -> None:
        self._settings, self._members, self._classroom = settings, members, classroom
        self._weights = settings.weights_at(0)
        self.visited = sum(getattr(member, "visited", 0) for member in members.values())
        self.earlier_steps = sum(map(earlier_steps, members.values()))
        self._imitator = None
        if settings.advisor:
            self._imitator = Student(
                classroom.remembering_alike(settings.imitator),
                classroom.student.spec,
                classroom.env.count,
                classroom.total_steps,
                derive_seed(classroom.seed, "imitator"),
                role="imitator",
            )

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        settings, decisions = self._settings, rollout.decisions()
        lessons = [spread_over(member.teach(rollout, steps), decisions) for member in self._members.values()]
        self._weights = settings.weights_at(steps / self._classroom.total_steps)
        weights = self._weights.expand(len(rollout.actions), -1)
        if self._imitator:
            weights = weights * self._advice_weights(self._imitator, rollout, lessons, steps)
        weights = weights / weights.sum(1, keepdim=True).clamp(min=1e-30)
        weights = weights * torch.stack([lesson.weights for lesson in lessons], 1)
        if any(member.gives_steps for member in settings.members.values()):
            return self._mix_steps(rollout, lessons, weights)
        mixed = self._classroom.targets(rollout, mix_policies([lesson.logits for lesson in lessons], weights))
        return replace(mixed, weights=weights.sum(1))

    def _advice_weights(
        self, imitator: Student, rollout: Rollout, lessons: list[Targets], steps: int
    ) -> Tensor:
        """The imitator sees what the student sees, and only ever copies the advisor."""
        index = list(self._members).index(self._settings.advisor)
        seen, advice = imitator.policy.recall(rollout).decisions(), lessons[index]
        followed = imitability(advice.logits, imitator.policy.logits(seen), self._settings.strictness)[
            :, None
        ]
        imitator.learn(Targets(seen, advice.logits, advice.weights), steps)
        return torch.where(torch.arange(len(lessons)) == index, followed, 1 - followed)

    def _mix_steps(self, rollout: Rollout, lessons: list[Targets], weights: Tensor) -> Targets:
        """Under squared error, this has the gradient of the weighted sum of the members' own losses."""
        decisions = rollout.decisions()
        logits, values, _ = self._classroom.student.predict(decisions)
        steps = [
            (lesson.logits - logits) * decisions.mask
            if member.gives_steps
            else self._settings.step_size * (lesson.logits.softmax(-1) - logits.softmax(-1))
            for member, lesson in zip(self._settings.members.values(), lessons, strict=True)
        ]
        mixed = self._classroom.targets(rollout, logits + (torch.stack(steps, 1) * weights[..., None]).sum(1))
        returns = (values.lerp(each.values, each.weights) for each in lessons if each.values is not None)
        return replace(mixed, values=next(returns, None))

    def get_state(self) -> State:
        parts = {f"members.{key}": member.get_state() for key, member in self._members.items()}
        parts |= {"imitator": self._imitator.get_state()} if self._imitator else {}
        return {**join(parts), "weights": self._weights}

    def set_state(self, state: State) -> None:
        self._weights = state["weights"]
        for key, member in self._members.items():
            member.set_state(part(state, f"members.{key}"))
        if self._imitator:
            self._imitator.set_state(part(state, "imitator"))


class ActingMixture(Mixture):
    """A mixture whose members can all act, and so can act itself."""

    @property
    def remembers(self) -> bool:
        return any(map(remembers, self._actors()))

    def label(self, rollout: Rollout) -> Tensor:
        mixed = mix_policies([labels(actor, rollout) for actor in self._actors()], self._weights)
        return distributions.masked(mixed, rollout.decisions().mask)

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        mixed = mix_policies([actor.logits(observation) for actor in self._actors()], self._weights)
        return distributions.masked(mixed, observation.mask)

    def _actors(self) -> list[Actor]:
        return [member for member in self._members.values() if isinstance(member, Actor)]
