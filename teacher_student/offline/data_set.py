"""A data set of observations and targets: one safetensors file, with a row for each decision in order."""

import json
import tomllib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from safetensors import safe_open
from torch import Tensor

from ..configuring.references import Table
from ..configuring.tables import nested
from ..environment import EnvSpec, Observation, blank_observation
from ..errors import InputError
from ..files import new_file, writing
from ..memory.history import LAST_ACTION, PLACE, with_history
from ..runs.formats import METADATA_KEY, check_format, reading, spec_from
from ..targets import Targets

FORMAT = 1


@dataclass(frozen=True)
class DataSet:
    targets: Targets  # with every view of the run; read from the file only as they are used
    spec: EnvSpec
    settings: Table  # of the run that labelled it
    all_steps: int  # taken to train that run, and to label


def _view_columns(views: Iterable[str]) -> dict[str, str]:
    history = {LAST_ACTION: "last_action", PLACE: "place"}
    return {name: history.get(name, f"views.{name}") for name in [*views, *history]}


def to_columns(targets: Targets, actions: Tensor) -> dict[str, Tensor]:
    seen = targets.inputs
    views = {column: seen.views[name] for name, column in _view_columns(seen.views).items()}
    others = {"mask": seen.mask, "seat": seen.seat, "first": seen.first, "actions": actions}
    return views | others | {"logits": targets.logits, "weights": targets.weights}


def write(file: Path, parts: Iterable[dict[str, Tensor]], spec: EnvSpec, config: str, all_steps: int) -> int:
    """Write a new file, and say how many rows it has. The parts wait on disk, so they need not fit in RAM."""
    about = {"format": FORMAT, "spec": asdict(spec), "config": config, "all_steps": all_steps}
    with new_file(file) as draft:
        for part in parts:
            arrays = {name: column.numpy() for name, column in part.items()}
            for number, array in enumerate(arrays.values()):
                with writing(file), Path(f"{draft}.{number}").open("ab") as stream:
                    stream.write(np.ascontiguousarray(array).data)
        columns: dict[str, Any] = {
            name: np.memmap(f"{draft}.{number}", array.dtype, "r").reshape(-1, *array.shape[1:])
            for number, (name, array) in enumerate(arrays.items())
        }
        with writing(file):
            safetensors.numpy.save_file(columns, draft, {METADATA_KEY: json.dumps(about)})
        return len(columns["weights"])


def read(file: Path) -> DataSet:
    if not file.is_file():
        reason = (
            "it is a folder, and `label` makes a file from a run"
            if file.is_dir()
            else "there is no such file"
        )
        raise InputError(f"Cannot open the data set {file}: {reason}.")
    with reading(file, "is not a data set that `label` wrote"), safe_open(file, "pt") as stored:
        about = json.loads(stored.metadata()[METADATA_KEY])
        check_format(file, about["format"], FORMAT)
        spec, column = spec_from(about["spec"]), stored.get_tensor
        views = {name: column(key) for name, key in _view_columns(spec.views).items()}
        inputs = Observation(views, column("mask"), column("seat"), column("first"))
        blank = blank_observation(with_history(spec), 1).map(torch.from_numpy)
        models = to_columns(Targets(blank, blank.mask.float(), torch.ones(1)), blank.seat)
        for key, model in models.items():
            shape = (len(inputs.seat) or 1, *model.shape[1:])
            if (column(key).dtype, column(key).shape) != (model.dtype, shape):
                raise InputError(f"{file} is damaged: {key} should be {model.dtype} of the shape {shape}.")
        targets = Targets(inputs, column("logits"), column("weights"))
        return DataSet(targets, spec, nested(tomllib.loads(about["config"])), about["all_steps"])
