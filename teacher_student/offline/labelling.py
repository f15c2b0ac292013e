"""`label`: plays with a finished run, and writes down what its teacher makes of each decision."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from .. import distributions
from ..config import Config
from ..configuring.references import check_trust
from ..environment import Environment, Observation
from ..errors import InputError
from ..hands import collector_for
from ..memory.history import with_history
from ..policy import Policy
from ..pooling import spread_over
from ..rollout import Actor
from ..runs.folder import load_roles, open_run
from ..seeds import derive_seed
from ..settings import Count, Fraction, Settings, Whole, validate
from ..stepping.parallel import open_env
from ..targets import Targets
from ..teachers import Explorer, Planner, Teacher, labels
from . import data_set


class _Request(Settings):
    steps: Count
    seed: Whole
    exploration: Fraction


@dataclass(frozen=True)
class _Exploring:
    actor: Actor
    chance: float

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        return distributions.exploring(self.actor.logits(observation), observation.mask, self.chance)


def label(
    run: str | os.PathLike[str],
    file: str | os.PathLike[str],
    *,
    steps: int,
    seed: int = 0,
    exploration: float = 0.05,
    trust_code: bool = False,
) -> int:
    """Write a data set of `steps` new steps to a new file, and return its number of rows.

    The student plays, and in half of the environments the teacher if it can. Both act at random with the
    chance `exploration`, so that the data also shows how to recover from a mistake.
    """
    request = validate(_Request, {"steps": steps, "seed": seed, "exploration": exploration})
    opened = open_run(run)
    config = opened.config
    check_trust([config.env.named_code], run, trust_code)
    student, teacher = load_roles(run, trust_code)
    count = min(config.env.count, request.steps)
    taken = request.steps if config.env.plays_hands else request.steps // count * count
    with closing(open_env(config.env, count, config.views)) as env:
        parts = _labelled(config, env, student, teacher, request)
        return data_set.write(Path(file), parts, env.spec, config.to_toml(), opened.all_steps + taken)


def _labelled(
    config: Config, env: Environment, student: Policy, teacher: Teacher | Planner, request: _Request
) -> Iterator[dict[str, Tensor]]:
    # An explorer's targets mean something only as their average, and the student is what keeps that.
    expert = student if isinstance(teacher, Explorer) else teacher if isinstance(teacher, Actor) else None
    experts = env.count // 2 if expert and expert is not student else 0
    actors: list[tuple[Actor, int]] = [
        (_Exploring(student, request.exploration), env.count - experts),
        (_Exploring(expert or student, request.exploration), experts),
    ]
    collector = collector_for(config.env, env, derive_seed(request.seed, "label"))
    left = request.steps
    while size := collector.next_size(config.rollout.length, left):
        rollout, _ = collector.collect(size, actors)
        left -= collector.steps_in(size)
        decisions = rollout.decisions().only(list(with_history(env.spec).views))
        if expert:
            targets = Targets(decisions, labels(expert, rollout), torch.ones(len(rollout.actions)))
        elif isinstance(teacher, Planner):
            raise InputError(f"The {config.teacher.name} teacher labels no experience.")
        else:
            rollout = student.recall(rollout)
            targets = spread_over(teacher.teach(rollout, config.steps), rollout.decisions())
        logits = distributions.masked(targets.logits, decisions.mask)
        yield data_set.to_columns(replace(targets, inputs=decisions, logits=logits), rollout.actions)
