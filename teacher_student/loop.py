"""The one training loop: environment → rollout → teacher → targets → student."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .config import Config
from .environment import Environment, EnvSpec
from .errors import InputError, TrainingError
from .hands import collector_for
from .hints import Hints
from .policy import Policy
from .refresh import RefreshingBuffer
from .rollout import Actor, Rollout
from .seeds import derive_seed
from .student import Student
from .targets import Targets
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


def iterate(
    config: Config, env: Environment | None, student: Student, teacher: Teacher | Planner
) -> Iterator[Iteration]:
    """Train, yielding after each iteration. It never takes more than `config.steps` steps."""
    if isinstance(teacher, Planner):
        lessons = _plan(config, teacher)
    else:
        assert env, "only a planner needs no environment"
        lessons = _play(config, env, student.policy, teacher)
    steps = 0
    for lesson in lessons:
        measurements = student.learn(lesson.targets, steps, lesson.refreshed)
        steps = lesson.steps
        if not all(map(math.isfinite, measurements.values())):
            raise TrainingError(f"The loss is not finite after {steps:,} steps. Try a lower learning rate.")
        yield Iteration(steps, lesson.scores, {"student_share": lesson.student_share, **measurements})


def _play(config: Config, env: Environment, student: Policy, teacher: Teacher) -> Iterator[_Lesson]:
    """Lessons from experience."""
    collector = collector_for(config.env, env, config.seed)
    hints = _hints(config, env.spec, student)
    stored = None
    if config.student.refresh and isinstance(teacher, Relabeller):
        stored = RefreshingBuffer(
            config.student.refresh * env.count,
            config.student.lifetime * env.count,
            lambda rollout, steps: hints(teacher.relabel(rollout, steps), rollout),
            derive_seed(config.seed, "refresh"),
        )
    explores = isinstance(teacher, Explorer)
    other: Actor = teacher if isinstance(teacher, Actor) else student
    if isinstance(teacher, Explorer):
        other = teacher.explorer()
    steps = teacher.visited if isinstance(teacher, TreeWalker) else 0
    while size := collector.next_size(config.rollout.length, config.steps - steps):
        share = 0.0 if explores else config.rollout.student_share(steps / config.steps, other is not student)
        students = round(share * env.count)
        rollout, scores = collector.collect(size, [(student, students), (other, env.count - students)])
        taken = collector.steps_in(size)
        rollout = student.recall(rollout)
        targets = hints(teacher.teach(rollout, steps), rollout)
        if stored:
            stored.add(rollout, targets, steps, taken)
        refreshed = stored.draws(steps) if stored else None
        yield _Lesson(targets, steps + taken, scores, students / env.count, refreshed)
        steps += taken


def _hints(config: Config, spec: EnvSpec, student: Policy) -> Callable[[Targets, Rollout], Targets]:
    """Adds hints to targets, for a student that has a use for them."""
    hidden = [name for name in config.teacher.view if name not in student.views]
    if hidden and student.memory and config.student.hint_weight:
        return Hints(spec.only(hidden), derive_seed(config.seed, "hints")).added_to
    return lambda targets, _: targets


def _plan(config: Config, teacher: Planner) -> Iterator[_Lesson]:
    """Lessons from the game tree, or from a data set."""
    while targets := teacher.plan(config.steps - teacher.visited):
        yield _Lesson(targets, teacher.visited, [], 0.0)
