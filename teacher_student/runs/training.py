"""`train`: builds a loop from a configuration, and records it in a new run folder."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import torch

from ..config import Config, load_config
from ..configuring.footprint import check_memory
from ..configuring.tables import Source
from ..loop import Loop, build_roles
from ..seeds import derive_seed
from ..stepping.parallel import open_env
from ..teachers import earlier_steps
from .folder import Run, start_student
from .recording import check_output, record
from .saving import create_folder, locked


def train(
    source: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    teacher: str | None = None,
    seed: int | None = None,
    steps: int | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
    trust_code: bool = False,
) -> Run:
    """Train a student, and return its run. The configuration is given as for `load_config`.

    `out` must be new or empty; by default it is a new folder under runs/. Ctrl-C and SIGTERM save a
    checkpoint, and then raise KeyboardInterrupt or SystemExit.
    """
    started = time.perf_counter()
    config = load_config(source, overrides, teacher=teacher, seed=seed, steps=steps, trust_code=trust_code)
    return begin(config, run_name(source, config), out, started, progress, trust_code)


def run_name(source: Source, config: Config) -> str:
    if isinstance(source, Mapping):
        return re.sub(r"[^\w-]+", "-", Path(config.env.id).name)
    return Path(source).stem


def begin(
    config: Config,
    name: str,
    out: str | os.PathLike[str] | None,
    started: float,
    progress: bool,
    trust_code: bool,
) -> Run:
    with open_loop(config, trust_code) as loop:
        earlier = earlier_steps(loop.teacher) + start_student(loop.student, config)
        path = create_folder(config, out, name)  # only now, so that a refusal leaves nothing behind
        with locked(path):
            run = Run(path, config, loop.spec, name, earlier_steps=earlier, trained_here=True)
            return record(run, loop, started, progress)


@contextmanager
def open_loop(config: Config, trust_code: bool) -> Iterator[Loop]:
    """An untrained loop, with its environment."""
    check_output(config.output)
    check_memory(config, config.env.describe(config.views))
    with seeded(config.seed), closing(open_env(config.env, config.env.count, config.views)) as env:
        yield Loop(config, env, *build_roles(config, env.spec, trust_code))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For a user's teacher or network, which may draw from torch's global generator."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(derive_seed(seed, "plug-ins"))
        yield
