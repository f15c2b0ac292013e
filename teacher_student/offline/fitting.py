"""`fit`: trains a student on a data set, with no environment."""

import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..config import Config, parse_config, resolve_student, take_architecture
from ..configuring.footprint import check_memory
from ..configuring.references import anchor, check_trust, named_code
from ..configuring.tables import apply, flatten, subtable
from ..errors import InputError
from ..loop import Loop, build_student
from ..policy import Policy
from ..runs.folder import Run, start_student
from ..runs.recording import check_output, record
from ..runs.saving import create_folder, locked
from ..runs.training import seeded
from ..seeds import derive_seed
from ..state import UNDER_WAY, Parts, State, gather, restore
from ..targets import Targets
from . import data_set

_PART = 4096  # rows in one iteration
_EPOCHS, _MOST_EPOCHS, _LEAST_ROWS_SHOWN = 8, 100, 400_000
# These served the run's own teacher, and a data set has no fresh or stale targets.
_ONLINE = ("buffer", "reuse", "refresh", "lifetime", "schedule_steps", "start_from")


def fit(
    data: str | os.PathLike[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
    trust_code: bool = False,
) -> Run:
    """Train a student on a data set that `label` wrote, and return its run.

    It has the settings of the labelling run's student, with `overrides`. `student.epochs` counts passes
    over the whole data set.
    """
    started, path = time.perf_counter(), Path(data)
    stored = data_set.read(path)
    changes = dict(flatten(overrides or {})) | ({} if seed is None else {"seed": seed})
    config = _configure(stored, path, changes, trust_code)
    with _open_loop(config, stored) as loop:
        earlier = stored.all_steps + start_student(loop.student, config)
        folder = create_folder(config, out, path.stem)
        run = Run(
            folder, config, stored.spec, path.stem, earlier_steps=earlier, fitted_to=str(path.absolute())
        )
        with locked(folder):
            return record(run, loop, started, progress)


def reopen_loop(run: Run) -> AbstractContextManager[Loop]:
    """An untrained loop on the data set that a run was fitted to."""
    stored = data_set.read(Path(run.fitted_to))
    if stored.spec != run.spec or run.config.student.epochs * len(stored.targets) != run.config.steps:
        raise InputError(f"{run.fitted_to} is no longer the data set that {run.path} learned from.")
    return _open_loop(run.config, stored)


@contextmanager
def _open_loop(config: Config, stored: data_set.DataSet) -> Iterator[Loop]:
    check_output(config.output)
    check_memory(config, stored.spec, plays=False)
    with seeded(config.seed):
        one_pass = config.student.model_copy(update={"epochs": 1})
        student = build_student(config.model_copy(update={"student": one_pass}), stored.spec)
        teacher = _Recording(stored.targets, student.policy, derive_seed(config.seed, "data"))
        yield Loop(config, stored.spec, student, teacher)


def _configure(stored: data_set.DataSet, path: Path, changes: dict[str, Any], trust_code: bool) -> Config:
    for key in changes:
        if key != "seed" and not key.startswith(("student.", "output.")):
            raise InputError(
                f"fit takes only the student's settings, [output] and the seed, and not {key!r}."
            )
    table, rows = stored.settings, len(stored.targets)
    table.pop("output", None)
    student = subtable(table, "student")
    renewed = changes.get("student.network", student["network"]) != student["network"]
    for key in (*_ONLINE, *(("hidden", "arguments") if renewed else ())):
        student.pop(key, None)
    check_trust([] if renewed else named_code(student), path, trust_code)
    student["epochs"] = min(max(_EPOCHS, math.ceil(_LEAST_ROWS_SHOWN / rows)), _MOST_EPOCHS)
    anchor(apply(table, changes))
    take_architecture(table, trust_code)
    config = resolve_student(parse_config(table, open_teacher=False), stored.spec)
    return config.model_copy(update={"steps": config.student.epochs * rows})


class _Recording:
    """Stands in for the teacher. A student with memory gets the rows in order, and any other shuffled."""

    def __init__(self, targets: Targets, student: Policy, seed: int) -> None:
        self._student = student
        views = [name for name in student.inputs if name in targets.inputs.views]
        self._targets = replace(targets, inputs=targets.inputs.only(views))
        self._generator = torch.Generator().manual_seed(seed)
        self._order = np.arange(len(targets))  # of this pass
        self._parts = math.ceil(len(targets) / _PART)  # in a pass
        self._given = np.array(0)  # parts

    @property
    def visited(self) -> int:
        return int(self._given) * len(self._order) // self._parts

    def plan(self, steps_left: int) -> Targets | None:
        if not steps_left:
            return None
        memory, start, before = self._student.memory, self.visited % len(self._order), self.visited
        if not start and not memory:
            self._order[:] = torch.randperm(len(self._order), generator=self._generator).numpy()
        self._given += 1
        part = self._targets.select(torch.from_numpy(self._order[start : start + self.visited - before]))
        return replace(part, inputs=memory.recall_rows(part.inputs)) if memory else part

    def get_state(self) -> State:
        return gather(self._kept())

    def set_state(self, state: State) -> None:
        restore(self._kept(), state)

    def _kept(self) -> Parts:
        kept: Parts = {"generator": self._generator, "order": self._order, "given": self._given}
        return {f"{name} {UNDER_WAY}": each for name, each in kept.items()}
