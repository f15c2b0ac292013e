"""The one training loop: environment → rollout → teacher → targets → student."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from .config import Config
from .environment import Environment, EnvSpec
from .errors import InputError, TrainingError
from .rollout import Actor, Collector
from .seeds import derive_seed
from .student import Student
from .teachers import Classroom, Teacher


class Iteration(NamedTuple):
    """What one turn of the loop did."""

    steps: int  # taken so far
    scores: list[float]  # of the episodes that ended, whoever played them
    measurements: dict[str, float]


def build_roles(config: Config, spec: EnvSpec) -> tuple[Student, Teacher]:
    """An untrained student and teacher."""
    count, steps = config.env.count, config.steps
    own_views = spec.only(config.student.view)
    student = Student(config.student, own_views, count, steps, derive_seed(config.seed, "student"))
    classroom = Classroom(spec, student.policy, count, steps, derive_seed(config.seed, "teacher"))
    teacher = config.teacher.build(classroom)
    if config.rollout.actor in ("teacher", "schedule") and not isinstance(teacher, Actor):
        raise InputError(
            f"rollout.actor is {config.rollout.actor!r}, but the {config.teacher.name} teacher "
            'has no policy of its own to act with. Use "student".'
        )
    return student, teacher


def iterate(config: Config, env: Environment, student: Student, teacher: Teacher) -> Iterator[Iteration]:
    """Train, yielding after each iteration. It never takes more than `config.steps` steps."""
    collector = Collector(env, config.seed)
    steps = 0
    while length := min(config.rollout.length, (config.steps - steps) // env.count):
        share = config.rollout.student_share(steps / config.steps, isinstance(teacher, Actor))
        played_by_student = round(share * env.count)
        actors: list[tuple[Actor, int]] = [(student.policy, played_by_student)]
        if isinstance(teacher, Actor):
            actors.append((teacher, env.count - played_by_student))

        rollout, scores = collector.collect(length, actors)
        targets = teacher.teach(rollout, steps)
        measurements = student.learn(targets, steps)

        steps += length * env.count
        if not all(map(math.isfinite, measurements.values())):
            raise TrainingError(f"The loss is not finite after {steps:,} steps. Try a lower learning rate.")
        yield Iteration(steps, scores, {"student_share": played_by_student / env.count, **measurements})
