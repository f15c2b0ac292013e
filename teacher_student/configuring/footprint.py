"""Works out how much memory a run's settings ask for, and refuses those that cannot fit."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import torch
from rich.filesize import decimal

from ..config import Config
from ..environment import EnvSpec
from ..errors import InputError
from ..hardware import choose_device
from ..networks import NetworkSettings
from ..settings import Settings
from ..student import FitSettings
from ..teachers import TeacherSettings

_BYTES_PER_WEIGHT = 16  # with its gradient and two moments
_DECISIONS_PER_HAND = 4  # about


class Need(NamedTuple):
    size: int  # bytes
    cause: str
    device: str = "cpu"


def check_memory(config: Config, spec: EnvSpec, plays: bool = True) -> None:
    """`plays` is false where a data set stands in for the environment and the teacher."""
    needs = list(_needs(config, spec) if plays else _needs_of("student", config.student, config, spec))
    for device in {choose_device(need.device) for need in needs}:
        here = [need for need in needs if choose_device(need.device) == device]
        if (total := sum(need.size for need in here)) > (room := room_on(device)):
            raise InputError(
                f"These settings need about {decimal(total)} of memory, and the {device} has "
                f"{decimal(room)}. The largest part, {decimal(max(here).size)}, is for {max(here).cause}."
            )


def bytes_needed(config: Config, device: torch.device) -> int:
    needs = _needs(config, config.env.describe(config.views))
    return sum(need.size for need in needs if choose_device(need.device) == device)


def _needs(config: Config, spec: EnvSpec) -> Iterator[Need]:
    step = config.env.count * _row_bytes(spec, config.views)
    length = min(config.rollout.length, turns := config.steps // config.env.count)
    length = _DECISIONS_PER_HAND if config.env.plays_hands else length + 1
    yield Need(2 * length * step, "a rollout (env.count × rollout.length)")
    yield Need(min(config.student.refresh, turns) * step, "stored experience (env.count × student.refresh)")
    yield from _needs_of("student", config.student, config, spec)
    yield from _needs_of("teacher", config.teacher, config, spec)


def _needs_of(
    key: str, settings: Settings, config: Config, spec: EnvSpec, views: Sequence[str] = ()
) -> Iterator[Need]:
    """Those of one table, and of the tables in it."""
    views = getattr(settings, "view", None) or views or config.student.view
    row = _row_bytes(spec, views)
    if isinstance(settings, TeacherSettings):
        yield Need(settings.stored_bytes(row), f"the experience that {key} stores")
    if isinstance(settings, NetworkSettings):
        shapes = [spec.views[name].shape for name in views]
        inputs = sum(math.prod(shape) for shape in shapes if len(shape) != 3)  # images shrink first
        weights = sum(map(math.prod, pairwise([inputs, *settings.hidden, spec.actions])))
        weights += 4 * settings.memory_size**2 * settings.remembers
        yield Need(_BYTES_PER_WEIGHT * weights, f"a network ({key}.hidden and memory_size)", settings.device)
    if isinstance(settings, FitSettings) and settings.buffer == "reservoir":
        yield Need(settings.capacity * (row + 8), f"a reservoir ({key}.capacity)", settings.device)
    elif isinstance(settings, FitSettings) and settings.reuse and not getattr(settings, "refresh", 0):
        rows = settings.lifetime * config.env.count
        yield Need(rows * row, f"stored targets (env.count × {key}.lifetime)", settings.device)
        yield Need(settings.minibatch * row, f"a minibatch ({key}.minibatch)", settings.device)
    for name, value in settings:
        tables = {f"{name}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {name: value}
        for inner, table in tables.items():
            if isinstance(table, Settings):
                yield from _needs_of(f"{key}.{inner}", table, config, spec, views)


def _row_bytes(spec: EnvSpec, views: Sequence[str]) -> int:
    """Of one decision: its views, its mask and logits, and a few numbers more."""
    shown = sum(
        math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in spec.only(views).views.values()
    )
    return shown + 5 * spec.actions + 16


def room_on(device: torch.device) -> int:
    if device.type == "cuda":
        return int(torch.cuda.get_device_properties(device).total_memory)
    limits = [int(psutil.virtual_memory().total)]
    with suppress(OSError):  # a container or a cluster job may have been given less
        group = Path("/sys/fs/cgroup" + Path("/proc/self/cgroup").read_text().rpartition(":")[2].strip())
        files = [file for folder in (group, *group.parents) if (file := folder / "memory.max").is_file()]
        limits += [int(text) for file in files if (text := file.read_text().strip()).isdigit()]
    return min(limits)
