"""`fit`: trains a student on a data set, with no environment."""

import math
import os
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ..config import Config, parse_config, resolve_student, take_architecture
from ..errors import InputError
from ..loop import build_student, iterate
from ..policy import Policy
from ..references import anchor, check_trust, named_code
from ..runs.folder import Run, create_folder, start_student
from ..runs.training import record, seeded
from ..seeds import derive_seed
from ..state import Stateless
from ..tables import apply, flatten, subtable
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
    with seeded(config.seed):
        one_pass = config.student.model_copy(update={"epochs": 1})
        student = build_student(config.model_copy(update={"student": one_pass}), stored.spec)
        earlier = stored.all_steps + start_student(student, config)
        teacher = _Recording(stored.targets, student.policy, derive_seed(config.seed, "data"))
        folder = create_folder(config, out, path.stem)
        run = Run(folder, config, stored.spec, earlier_steps=earlier, fitted_to=path.name)
        return record(
            run, student, teacher, iterate(config, None, student, teacher), path.stem, started, progress
        )


def _configure(stored: data_set.DataSet, path: Path, changes: dict[str, Any], trust_code: bool) -> Config:
    for key in changes:
        if key != "seed" and not key.startswith("student."):
            raise InputError(f"fit takes only the student's settings and the seed, and {key!r} is neither.")
    table, rows = stored.settings, len(stored.targets)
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


class _Recording(Stateless):
    """Stands in for the teacher. A student with memory gets the rows in order, and any other shuffled."""

    def __init__(self, targets: Targets, student: Policy, seed: int) -> None:
        self._student = student
        views = [name for name in student.inputs if name in targets.inputs.views]
        self._targets = replace(targets, inputs=targets.inputs.only(views))
        self._generator = torch.Generator().manual_seed(seed)
        self._parts: list[torch.Tensor] = []
        self.visited = 0

    def plan(self, steps_left: int) -> Targets | None:
        if not steps_left:
            return None
        memory, rows = self._student.memory, len(self._targets)
        if not self._parts:
            order = torch.arange(rows) if memory else torch.randperm(rows, generator=self._generator)
            self._parts = list(order.tensor_split(math.ceil(rows / _PART)))[::-1]
        part = self._targets.select(self._parts.pop())
        self.visited += len(part)
        return replace(part, inputs=memory.recall_rows(part.inputs)) if memory else part
