"""The one training loop: environment → rollout → teacher → targets → student."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import torch

from .buffers.refresh import RefreshingBuffer
from .config import Config
from .environment import Environment, EnvSpec
from .errors import InputError, TrainingError
from .hands import collector_for
from .memory.hints import Hints
from .policy import Policy
from .rollout import Actor, Rollout
from .seeds import derive_seed
from .state import Parts, State, gather, restore
from .student import Student
from .targets import Targets, checked
from .teachers import Classroom, Explorer, Planner, Relabeller, Teacher, TreeWalker


class Iteration(NamedTuple):
    """What one turn of the loop did."""

    steps: int  # taken so far
    scores: list[float]  # of the episodes that ended, whoever played them
    measurements: dict[str, float]


class _Lesson(NamedTuple):
    targets: Targets
    steps: int  # taken so far
    scores: list[float]
    student_share: float
    refreshed: Iterator[Targets] | None = None


def build_student(config: Config, spec: EnvSpec) -> Student:
    own_views, seed = spec.only(config.student.view), derive_seed(config.seed, "student")
    return Student(config.student, own_views, config.env.count, config.steps, seed)


def build_roles(config: Config, spec: EnvSpec, trust_code: bool = False) -> tuple[Student, Teacher | Planner]:
    """An untrained student and teacher."""
    student, seed = build_student(config, spec), derive_seed(config.seed, "teacher")
    refreshes = bool(config.student.refresh)
    classroom = Classroom(spec, student.policy, config.env, config.steps, seed, trust_code, refreshes)
    teacher = config.teacher.build(classroom)
    actor, name = config.rollout.actor, config.teacher.name
    if not isinstance(teacher, Teacher | Planner):
        raise InputError(
            f"The build method of {name} should give an object with teach, get_state and set_state. "
            "One with nothing to save gets the last two from teacher_student.state.Stateless."
        )
    if actor in ("teacher", "schedule") and not isinstance(teacher, Actor):
        raise InputError(
            f'rollout.actor is {actor!r}, but the {name} teacher has no policy of its own. Use "student".'
        )
    if actor in ("student", "schedule") and isinstance(teacher, Explorer):
        raise InputError(
            f'rollout.actor is {actor!r}, but the {name} teacher must play itself. Use "teacher".'
        )
    if refreshes and not isinstance(teacher, Relabeller):
        raise InputError(f"The {name} teacher cannot recompute stale targets. Set student.refresh = 0.")
    return student, teacher


class Loop:
    """Each turn trains for one iteration. It never takes more than `config.steps` steps.

    Between two turns, its state is all that decides the rest of the run.
    """

    def __init__(
        self, config: Config, env: Environment | EnvSpec, student: Student, teacher: Teacher | Planner
    ) -> None:
        """Only a planner can make do with a spec in place of the environment."""
        self._config, self.student, self.teacher = config, student, teacher
        self.spec = env if isinstance(env, EnvSpec) else env.spec
        self._play: _Play | None = None
        if not isinstance(teacher, Planner):
            assert not isinstance(env, EnvSpec)
            self._play = _Play(config, env, student.policy, teacher)
        self.steps = 0

    @property
    def restarted(self) -> bool:
        """Whether `set_state` had to begin the episodes anew."""
        return bool(self._play and self._play.collector.restarted)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Iteration:
        if not (lesson := self._lesson()):
            raise StopIteration
        targets = checked(lesson.targets, self._config.student.loss)
        measured = self.student.learn(targets, self.steps, lesson.refreshed)
        measurements = {name: float(mean) for name, mean in measured.items()}
        self.steps = lesson.steps
        if not all(map(math.isfinite, measurements.values())):
            raise TrainingError(
                f"The loss is not finite after {self.steps:,} steps. Try a lower learning rate."
            )
        return Iteration(self.steps, lesson.scores, {"student_share": lesson.student_share, **measurements})

    def _lesson(self) -> _Lesson | None:
        teacher = self.teacher
        if self._play:
            return self._play.lesson(
                self.steps or (teacher.visited if isinstance(teacher, TreeWalker) else 0)
            )
        assert isinstance(teacher, Planner)
        targets = teacher.plan(self._config.steps - teacher.visited)
        return _Lesson(targets, teacher.visited, [], 0.0) if targets else None

    def get_state(self) -> State:
        return gather(self._parts()) | {"steps": torch.tensor(self.steps)}

    def set_state(self, state: State) -> None:
        self.steps = int(state["steps"])
        restore(self._parts(), state)

    def _parts(self) -> Parts:
        parts = {
            "student": self.student,
            "teacher": self.teacher,
            **(self._play.parts() if self._play else {}),
        }
        return {**parts, "generator": torch.default_generator}  # which plug-ins may draw from


class _Play:
    """Lessons from experience."""

    def __init__(self, config: Config, env: Environment, student: Policy, teacher: Teacher) -> None:
        self._config, self._student, self._teacher = config, student, teacher
        self.collector = collector_for(config.env, env, config.seed)
        self._hints = self._stored = None
        hidden = [name for name in config.teacher.view if name not in student.views]
        if hidden and student.memory and config.student.hint_weight:
            self._hints = Hints(env.spec.only(hidden), derive_seed(config.seed, "hints"))
        if config.student.refresh and isinstance(teacher, Relabeller):
            self._stored = RefreshingBuffer(
                config.student.refresh * env.count,
                config.student.lifetime * env.count,
                lambda rollout, steps: self._with_hints(teacher.relabel(rollout, steps), rollout),
                derive_seed(config.seed, "refresh"),
            )
        self._explores = isinstance(teacher, Explorer)
        self._other: Actor = teacher if isinstance(teacher, Actor) else student
        if isinstance(teacher, Explorer):
            self._other = teacher.explorer()

    def lesson(self, steps: int) -> _Lesson | None:
        config, student, other, stored = self._config, self._student, self._other, self._stored
        if not (size := self.collector.next_size(config.rollout.length, config.steps - steps)):
            return None
        share = (
            0.0
            if self._explores
            else config.rollout.student_share(steps / config.steps, other is not student)
        )
        students = round(share * (count := config.env.count))
        rollout, scores = self.collector.collect(size, [(student, students), (other, count - students)])
        taken = self.collector.steps_in(size)
        rollout = student.recall(rollout)
        targets = self._with_hints(self._teacher.teach(rollout, steps), rollout)
        if stored:
            stored.add(rollout, targets, steps, taken)
        return _Lesson(
            targets, steps + taken, scores, students / count, stored.draws(steps) if stored else None
        )

    def parts(self) -> Parts:
        return {"collector": self.collector, "hints": self._hints, "stored": self._stored}

    def _with_hints(self, targets: Targets, rollout: Rollout) -> Targets:
        return self._hints.added_to(targets, rollout) if self._hints else targets
