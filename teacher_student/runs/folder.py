"""The files of a run folder. They hold tensors and text, and opening them runs no code."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError

from ..config import CONFIG_FILE, Config, Table, parse_config, read_table
from ..environment import EnvSpec, ViewSpec
from ..errors import InputError
from ..loop import build_roles
from ..policy import Policy
from ..state import State, Stateful
from .formats import FORMAT, SUMMARY_FILE

STUDENT_FILE = "student.safetensors"
TEACHER_FILE = "teacher.safetensors"
METRICS_FILE = "metrics.csv"
CURVE_FILE = "learning_curve.png"


@dataclass(frozen=True)
class Run:
    """A saved run. It stands for its folder wherever a path is wanted."""

    path: Path
    config: Config
    spec: EnvSpec  # the views that training used
    env_steps: int
    train_seconds: float
    hands: int  # the steps that were hands of poker
    trained_here: bool = False  # by this process, so any code that it names has already run

    def __fspath__(self) -> str:
        return str(self.path)


def create_folder(config: Config, out: str | os.PathLike[str] | None, name: str) -> Path:
    """Claim `out`, or else the first free one of runs/NAME-1, runs/NAME-2, ... Never overwrites anything."""
    candidates = [Path(out)] if out is not None else (Path("runs", f"{name}-{number}") for number in count(1))
    for path in candidates:
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            continue
        try:
            path.mkdir(parents=True, exist_ok=True)
            with (path / CONFIG_FILE).open("x", encoding="utf-8") as file:
                file.write(config.to_toml())
            return path
        except OSError as error:
            if not (path / CONFIG_FILE).exists():  # else another process claimed it first
                raise InputError(f"Cannot write to {path}: {error.strerror}.") from None
    raise InputError(f"{out} already exists and is not an empty folder. Choose another place for the run.")


def save_run(run: Run, student: Policy, teacher: Stateful) -> None:
    for name, state in ((STUDENT_FILE, student.network.state_dict()), (TEACHER_FILE, teacher.get_state())):
        tensors = {key: tensor.cpu().contiguous() for key, tensor in state.items()}
        (run.path / name).write_bytes(safetensors.torch.save(tensors))
    summary = {
        "format": FORMAT,
        "env_steps": run.env_steps,
        "train_seconds": run.train_seconds,
        "hands": run.hands,
        "spec": asdict(run.spec),
        "versions": {package: version(package) for package in ("teacher-student", "torch", "numpy")},
    }
    # Written last: a folder that has it is whole.
    (run.path / SUMMARY_FILE).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")


def open_run(folder: str | os.PathLike[str], device: str = "auto") -> Run:
    """Read a run, set up to compute in float32 on `device` whatever it was trained on."""
    path = Path(folder)
    if not (path / SUMMARY_FILE).is_file():
        reason = (
            "its training has not finished" if (path / CONFIG_FILE).is_file() else "it is not a run folder"
        )
        raise InputError(f"Cannot open {path}: {reason if path.exists() else 'there is no such folder'}.")
    with _reading(path / SUMMARY_FILE) as file:
        summary = json.loads(file.read_bytes())
        if summary["format"] > FORMAT:
            raise InputError(f"{path} has format {summary['format']}. Upgrade teacher-student to open it.")
        stored = summary["spec"]
        views = {name: ViewSpec(tuple(shape), dtype) for name, (shape, dtype) in stored["views"].items()}
        spec = EnvSpec(views, stored["actions"], stored["seats"])
        steps, seconds = summary["env_steps"], summary["train_seconds"]
    return Run(
        path, parse_config(_moved_to(read_table(path), device)), spec, steps, seconds, summary.get("hands", 0)
    )


def load(run: str | os.PathLike[str], device: str = "auto") -> Policy:
    """The trained student of a run folder."""
    opened = open_run(run, device)
    policy = Policy(opened.config.student, opened.spec.only(opened.config.student.view))
    with _reading(opened.path / STUDENT_FILE) as file:
        policy.network.load_state_dict(_tensors(file))
    return policy


def load_teacher(run: Run) -> Stateful:
    _, teacher = build_roles(run.config, run.spec)
    with _reading(run.path / TEACHER_FILE) as file:
        teacher.set_state(_tensors(file))
    return teacher


def _tensors(file: Path) -> State:
    return safetensors.torch.load(file.read_bytes())


def _moved_to(table: Table, device: str) -> Table:
    changes: dict[str, Any] = {"device": device, "precision": "float32"}
    return {
        key: _moved_to(value, device) if isinstance(value, dict) and key != "env" else changes.get(key, value)
        for key, value in table.items()
    }


@contextmanager
def _reading(file: Path) -> Iterator[Path]:
    try:
        yield file
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except (SafetensorError, json.JSONDecodeError, KeyError, TypeError, RuntimeError) as error:
        raise InputError(f"{file} is damaged, or does not match {CONFIG_FILE}: {error}") from None
