"""A teacher that is given, and learns nothing: an earlier run, a Python function, or advice in a view."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, Self

import numpy as np
import torch
from pydantic import Field, PositiveFloat, field_serializer, model_validator
from torch import Tensor

from .. import distributions
from ..configuring.imports import find_named
from ..configuring.signatures import signature_of
from ..environment import Array, Observation
from ..errors import InputError
from ..rollout import Actor, Rollout, remembers
from ..runs.folder import check_fits, load, load_roles, open_run
from ..settings import Names
from ..state import State, Stateful
from ..targets import Targets
from . import COPYING_ATARI, Classroom, TeacherSettings, labels

_UNSAVED = "(a Python object)"
_LEAST_CHANCE = 1e-6  # keeps the logits of a certain expert within reach of squared error


class FrozenSettings(TeacherSettings):
    """Copies a given expert: an earlier run, a Python function, or a view that holds its advice."""

    view: Names = Field(default=[])
    """The views that `function` is given. Default: the student's. `run` and `advice` bring their own."""
    run: str = ""
    """The folder of an earlier run."""
    role: Literal["student", "teacher"] = "student"
    """Which of that run's two policies to copy."""
    function: str | Callable[..., Any] = ""
    """Maps an observation to an action, or to probabilities. It is "file.py:name" or "module:name"."""
    batched: bool = False
    """Call it with many observations at once, which is faster."""
    advice: str = ""
    """A view that holds the expert's action, one-hot, or its probabilities."""
    temperature: PositiveFloat = 1.0
    """Targets are the expert's logits divided by this."""

    family_defaults = {"atari": COPYING_ATARI | {"rollout.handover": [0.2, 0.5]}}

    @classmethod
    def suggested(cls, table: dict[str, Any], family: str) -> dict[str, Any]:
        """An earlier teacher is copied with the loss that its own student had."""
        defaults = super().suggested(table, family)
        if table.get("role") == "teacher" and isinstance(run := table.get("run"), str):
            with suppress(InputError):  # checking the table reports it
                defaults["student.loss"] = open_run(run).config.student.loss
        return defaults

    @model_validator(mode="before")
    @classmethod
    def _take_experts_views(cls, table: dict[str, Any]) -> dict[str, Any]:
        if (run := table.get("run")) and isinstance(run, str):
            earlier = open_run(run).config
            return table | {"view": earlier.views if table.get("role") == "teacher" else earlier.student.view}
        return table | {"view": [table["advice"]]} if table.get("advice") else table

    @model_validator(mode="after")
    def _has_one_expert(self) -> Self:
        if sum(map(bool, (self.run, self.function, self.advice))) != 1:
            raise ValueError(
                "the frozen teacher needs an expert. Name it in exactly one of run, function and advice."
            )
        return self

    @field_serializer("function")
    def _as_text(self, function: str | Callable[..., Any]) -> str:
        return function if isinstance(function, str) else _UNSAVED

    def build(self, classroom: Classroom) -> Frozen:
        if self.run:
            return Frozen(*self._earlier_policy(classroom), self.temperature, classroom)
        expert = self._advice(classroom) if self.advice else self._function(classroom)
        return Frozen(expert, 0, self.temperature, classroom)

    def _earlier_policy(self, classroom: Classroom) -> tuple[Actor, int]:
        run, trusted = open_run(self.run), classroom.trust_code
        check_fits(run, classroom.spec.only(self.view))
        expert = load(run, trust_code=trusted) if self.role == "student" else load_roles(run, trusted)[1]
        if not isinstance(expert, Actor):
            raise InputError(f"The {run.config.teacher.name} teacher of {self.run} has no policy to copy.")
        return expert, run.all_steps

    def _advice(self, classroom: Classroom) -> Actor:
        shape, actions = classroom.spec.views[self.advice].shape, classroom.spec.actions
        if shape != (actions,):
            raise InputError(
                f"teacher.advice should be a view with a number for each of the {actions} actions, "
                f"but {self.advice!r} has the shape {shape}."
            )
        return _Script(lambda advice: advice, f"The view {self.advice!r}", self.view, batched=True)

    def _function(self, classroom: Classroom) -> Actor:
        if self.function == _UNSAVED:
            raise InputError(
                'This teacher was a Python object, which a run cannot keep. Name it as "file.py:name".'
            )
        function = find_named(self.function) if isinstance(self.function, str) else self.function
        if not callable(function):
            raise InputError(
                f"teacher.function: {self.function} cannot be called. For a model, name its method, as in "
                '"expert.py:model.predict".'
            )
        return _Script(function, "teacher.function", self.view or classroom.student.views, self.batched)


class Frozen:
    def __init__(self, expert: Actor, earlier_steps: int, temperature: float, classroom: Classroom) -> None:
        self._expert, self._temperature, self._classroom = expert, temperature, classroom
        self.earlier_steps, self.remembers = earlier_steps, remembers(expert)

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        return self._classroom.targets(rollout, self.label(rollout))

    def label(self, rollout: Rollout) -> Tensor:
        return labels(self._expert, rollout) / self._temperature

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        return self._expert.logits(observation)

    def get_state(self) -> State:
        """An earlier run may be trained further, so this one keeps the expert that it had."""
        return self._expert.get_state() if isinstance(self._expert, Stateful) else {}

    def set_state(self, state: State) -> None:
        if state and isinstance(self._expert, Stateful):  # runs before format 4 have none
            self._expert.set_state(state)


class _Script:
    """Asks a function, which is given one view as an array, or several in a dictionary."""

    def __init__(self, function: Callable[..., Any], title: str, views: list[str], batched: bool) -> None:
        self._function, self._title, self._views, self._batched = function, title, views, batched
        self._wants_mask = "mask" in signature_of(function).parameters

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        # Copies, in case it writes to what it is given.
        seen = observation.only(self._views).map(lambda tensor: tensor.numpy().copy())
        rows, actions = seen.mask.shape
        answers = (
            self._ask(seen, ...) if self._batched else np.stack([self._ask(seen, row) for row in range(rows)])
        )
        numbers = answers.dtype.kind in "biuf"
        if numbers and answers.shape == (rows,) and np.isin(answers, np.arange(actions)).all():
            answers = answers[:, None] == np.arange(actions)
        if (
            not numbers
            or answers.shape != (rows, actions)
            or not (np.isfinite(answers) & (answers >= 0)).all()
        ):
            raise InputError(
                f"{self._title} should give an action from 0 to {actions - 1}, or {actions} probabilities, "
                f"for each observation. It gave {answers[0] if answers.ndim else answers!s}."
            )
        chances = torch.from_numpy(answers.astype(np.float32)) * observation.mask
        if not (total := chances.sum(1, keepdim=True)).all():
            raise InputError(
                f"{self._title} chose no legal action. A function gets the mask if it has a parameter `mask`."
            )
        logits = (chances / total).clamp(min=_LEAST_CHANCE).log()
        return distributions.masked(distributions.centred(logits, observation.mask), observation.mask)

    def _ask(self, seen: Observation[Array], rows: Any) -> Array:
        views = {name: view[rows] for name, view in seen.views.items()}
        with torch.no_grad():
            answer = self._function(
                views if len(views) > 1 else views[self._views[0]],
                **({"mask": seen.mask[rows]} if self._wants_mask else {}),
            )
        # Stable-Baselines3 answers with (action, state).
        with_state = isinstance(answer, tuple) and len(answer) == 2 and answer[1] is None
        return np.asarray(answer[0] if with_state else answer)
