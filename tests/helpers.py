import csv
from pathlib import Path

import numpy as np
import torch
from click.testing import CliRunner

import teacher_student
from teacher_student import load_config
from teacher_student.commands import main
from teacher_student.environment import Observation
from teacher_student.loop import build_roles
from teacher_student.rollout import Collector
from teacher_student.targets import Targets


def observation_of(actions=2, **views):
    rows = len(next(iter(views.values())))
    mask = torch.ones(rows, actions, dtype=torch.bool)
    return Observation(views, mask, torch.zeros(rows, dtype=torch.int64), torch.zeros(rows, dtype=torch.bool))


def numbered_targets(numbers):
    """Targets that carry their number in every field."""
    numbers = torch.as_tensor(numbers, dtype=torch.float32)
    return Targets(observation_of(x=numbers[:, None]), numbers[:, None].repeat(1, 2), numbers)


def set_up(source, overrides=None, **options):
    """The parts of a run, on the CPU and in this process: config, env, student, teacher."""
    config = load_config(source, {"student.device": "cpu", **(overrides or {})}, **options)
    env = config.env.build(config.env.count, config.views)
    return config, env, *build_roles(config, env.spec)


def train(out=None, source="catch", overrides=None, **options):
    return teacher_student.train(source, overrides, out=out, progress=False, **{"steps": 1024} | options)


def metrics(run):
    with Path(run, "metrics.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def command(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def collect(env, actor, length):
    return Collector(env, seed=0).collect(length, [(actor, env.count)])[0]


def reset_all(env, first_seed=0):
    return env.reset(first_seed + np.arange(env.count), np.ones(env.count, bool))


def random_actions(mask, generator):
    return (generator.random(mask.shape) * mask).argmax(1)


def play(env, steps, seed=0):
    """Copies of everything that random play returns, resetting the episodes that end."""
    generator = np.random.default_rng(seed)
    record, observation = [], env.reset(np.zeros(env.count, int), np.zeros(env.count, bool))
    for _ in range(steps):
        observation, *outcome = env.step(random_actions(observation.mask, generator))
        record += [array.copy() for array in (*observation.arrays(), *outcome)]
        if (ended := outcome[1] | outcome[2]).any():
            observation = env.reset(generator.integers(1000, size=env.count), ended)
            record += [array.copy() for array in observation.arrays()]
    return record


def same_arrays(first, second):
    return len(first) == len(second) and all(map(np.array_equal, first, second, strict=True))


def same_state(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[key], second[key]) for key in first)
