"""The one training loop: environment → rollout → teacher → targets → student."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from .config import Config
from .environment import Environment, EnvSpec
from .errors import InputError, TrainingError
from .hands import HandCollector
from .hints import Hints
from .policy import Policy
from .rollout import Actor, Collector
from .seeds import derive_seed
from .student import Student
from .targets import Targets
from .teachers import Classroom, Explorer, Planner, Teacher, TreeWalker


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


def build_roles(config: Config, spec: EnvSpec) -> tuple[Student, Teacher | Planner]:
    """An untrained student and teacher."""
    own_views, steps = spec.only(config.student.view), config.steps
    student = Student(config.student, own_views, config.env.count, steps, derive_seed(config.seed, "student"))
    classroom = Classroom(spec, student.policy, config.env, steps, derive_seed(config.seed, "teacher"))
    teacher = config.teacher.build(classroom)
    actor, name = config.rollout.actor, config.teacher.name
    if actor in ("teacher", "schedule") and not isinstance(teacher, Actor):
        raise InputError(
            f'rollout.actor is {actor!r}, but the {name} teacher has no policy of its own. Use "student".'
        )
    if actor in ("student", "schedule") and isinstance(teacher, Explorer):
        raise InputError(
            f'rollout.actor is {actor!r}, but the {name} teacher must play itself. Use "teacher".'
        )
    if isinstance(teacher, Planner) and student.policy.remembers:
        raise InputError(f'The {name} teacher plays no episodes. Set student.memory = "none".')
    return student, teacher


def iterate(
    config: Config, env: Environment, student: Student, teacher: Teacher | Planner
) -> Iterator[Iteration]:
    """Train, yielding after each iteration. It never takes more than `config.steps` steps."""
    lessons = (
        _plan(config, teacher)
        if isinstance(teacher, Planner)
        else _play(config, env, student.policy, teacher)
    )
    steps = 0
    for lesson in lessons:
        measurements = student.learn(lesson.targets, steps)
        steps = lesson.steps
        if not all(map(math.isfinite, measurements.values())):
            raise TrainingError(f"The loss is not finite after {steps:,} steps. Try a lower learning rate.")
        yield Iteration(steps, lesson.scores, {"student_share": lesson.student_share, **measurements})


def _play(config: Config, env: Environment, student: Policy, teacher: Teacher) -> Iterator[_Lesson]:
    """Lessons from experience."""
    collector = (HandCollector if config.env.plays_hands else Collector)(env, config.seed)
    hidden, hints = [name for name in config.teacher.view if name not in student.views], None
    if hidden and student.memory and config.student.hint_weight:
        hints = Hints(env.spec.only(hidden), derive_seed(config.seed, "hints"))
    explores = isinstance(teacher, Explorer)
    other: Actor = teacher if isinstance(teacher, Actor) else student
    if isinstance(teacher, Explorer):
        other = teacher.explorer()
    steps = teacher.visited if isinstance(teacher, TreeWalker) else 0
    while size := collector.next_size(config.rollout.length, config.steps - steps):
        share = 0.0 if explores else config.rollout.student_share(steps / config.steps, other is not student)
        students = round(share * env.count)
        rollout, scores = collector.collect(size, [(student, students), (other, env.count - students)])
        taken = size if config.env.plays_hands else len(rollout.actions)
        targets = teacher.teach(student.recall(rollout), steps)
        targets = hints.added_to(targets, rollout) if hints else targets
        yield _Lesson(targets, steps + taken, scores, students / env.count)
        steps += taken


def _plan(config: Config, teacher: Planner) -> Iterator[_Lesson]:
    """Lessons from the game tree."""
    while targets := teacher.plan(config.steps - teacher.visited):
        yield _Lesson(targets, teacher.visited, [], 0.0)
