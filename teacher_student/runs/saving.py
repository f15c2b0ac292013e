"""Writes a run folder, so that whatever happens to the process or the disk, the last checkpoint is whole."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import filelock
import safetensors.torch
from safetensors import safe_open

from ..config import Config
from ..errors import InputError, TrainingError
from ..files import writing
from ..hardware import describe_hardware
from ..loop import Loop
from ..state import State, lasting, part
from .folder import FIGURES, STUDENT_FILE, TEACHER_FILE, Run
from .formats import CONFIG_FILE, FORMAT, METADATA_KEY, METRICS_FILE, SUMMARY_FILE, check_format, reading

CHECKPOINT_FILE = "checkpoint.safetensors"
_DRAFTS, _LOCK = ".saving", ".lock"
_PACKAGES = ("teacher-student", "torch", "numpy", "numba", "gymnasium", "safetensors")


def create_folder(config: Config, out: str | os.PathLike[str] | None, name: str) -> Path:
    """Claim `out`, or else the first free one of runs/NAME-1, runs/NAME-2, ... Never overwrites anything."""
    candidates = [Path(out)] if out is not None else (Path("runs", f"{name}-{number}") for number in count(1))
    for path in candidates:
        with writing(path):
            if path.is_file() or (path.is_dir() and any(path.iterdir())):
                continue
            path.mkdir(parents=True, exist_ok=True)
            try:
                with (path / CONFIG_FILE).open("x", encoding="utf-8") as file:
                    file.write(config.to_toml())
            except FileExistsError:  # another process claimed it first
                continue
            return path
    advice = " To go on with that run, use resume." if (path / CHECKPOINT_FILE).exists() else ""
    raise InputError(f"{out} already exists and is not an empty folder. Choose another place.{advice}")


def clear_if_unstarted(path: Path) -> None:
    """Remove what a run wrote before its first checkpoint was whole. It had learned nothing."""
    with locked(path), writing(path):
        metrics = path / METRICS_FILE
        if (path / SUMMARY_FILE).exists() or (metrics.exists() and metrics.stat().st_size):
            return
        shutil.rmtree(path / _DRAFTS, ignore_errors=True)
        for name in (METRICS_FILE, CHECKPOINT_FILE, TEACHER_FILE, STUDENT_FILE, CONFIG_FILE):
            (path / name).unlink(missing_ok=True)
    (path / _LOCK).unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """The system drops the lock when its process ends, however it ends."""
    with writing(path):
        try:
            lock = filelock.FileLock(path / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"Another process is training in {path}.") from None
    with lock:
        yield


def save_run(run: Run, loop: Loop, metrics: Mapping[str, Any]) -> None:
    """Every file is written in full before any is replaced. The checkpoint needs no other to be as new."""
    state, weights = loop.get_state(), loop.student.policy.network.state_dict()
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise TrainingError("The student's weights are not finite. Try a lower learning rate.")
    summary = {"format": FORMAT, **{key: getattr(run, key) for key in FIGURES}}
    about = {
        "spec": asdict(run.spec),
        "versions": {package: version(package) for package in _PACKAGES},
        "hardware": describe_hardware(),
    }
    with replacing(run.path, [CHECKPOINT_FILE, TEACHER_FILE, STUDENT_FILE, SUMMARY_FILE]) as drafts:
        _write(drafts / CHECKPOINT_FILE, state, {METADATA_KEY: json.dumps({**summary, "metrics": metrics})})
        _write(drafts / TEACHER_FILE, lasting(part(state, "teacher")))
        _write(drafts / STUDENT_FILE, weights)
        (drafts / SUMMARY_FILE).write_text(json.dumps(summary | about, indent=2) + "\n", encoding="utf-8")


def replace_text(file: Path, text: str) -> None:
    with replacing(file.parent, [file.name]) as drafts:
        (drafts / file.name).write_text(text, encoding="utf-8", newline="")


def read_checkpoint(path: Path) -> tuple[State, dict[str, Any], dict[str, Any]]:
    """The loop's state, the run's figures, and its metrics."""
    with reading(path / CHECKPOINT_FILE, "was cut off") as file, safe_open(file, "pt") as stored:
        about = json.loads(stored.metadata()[METADATA_KEY])
        check_format(path, about["format"], FORMAT)
        state = {key: stored.get_tensor(key) for key in stored.offset_keys()}
        return state, {key: about[key] for key in FIGURES}, about["metrics"]


@contextmanager
def replacing(folder: Path, names: list[str]) -> Iterator[Path]:
    """A folder to write these files in. They then take the place of the run's."""
    drafts = folder / _DRAFTS
    shutil.rmtree(drafts, ignore_errors=True)  # of a process that was killed
    try:
        with writing(folder):
            drafts.mkdir()
            yield drafts
            for name in names:
                with (drafts / name).open("rb+") as file:
                    os.fsync(file.fileno())
                shutil.copymode(folder / CONFIG_FILE, drafts / name)  # safetensors makes a file private
            for name in names:
                (drafts / name).replace(folder / name)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def _write(file: Path, state: State, metadata: dict[str, str] | None = None) -> None:
    """Buffers are written from where they lie. safetensors needs a copy only of what shares memory."""
    tensors, seen = {}, set()
    for key, tensor in state.items():
        plain = tensor.detach().cpu().contiguous()
        address = plain.untyped_storage().data_ptr()
        tensors[key] = plain.clone() if address in seen else plain
        seen.add(address)
    safetensors.torch.save_file(tensors, file, metadata)
