"""Turns a grid of settings into jobs, each with a checked configuration and a folder of its own."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from ..config import Config, parse_config
from ..configuring.tables import flatten, read_run
from ..errors import InputError
from ..files import writing
from ..runs.formats import SUMMARY_FILE

MARKER_FILE = ".sweep"
_PLAIN_NAME = re.compile(r"[a-z0-9_=,+-][a-z0-9_=,+.-]{0,119}(?<!\.)")  # the same on every file system


@dataclass(frozen=True)
class Job:
    path: Path
    config: Config
    name: str  # of its preset or file


def cells(vary: Mapping[str, Sequence[Any]]) -> dict[str, dict[str, Any]]:
    """Every combination of the values, by the name of its folder."""
    for key, values in vary.items():
        if isinstance(values, str) or not isinstance(values, Iterable) or not len(values):
            raise InputError(f"{key} should vary over a list of values, not {values!r}.")
    combinations = (dict(zip(vary, values, strict=True)) for values in product(*vary.values()))
    return {_folder_name(describe(changes, ",")): changes for changes in combinations}


def describe(settings: Mapping[str, Any], separator: str = ", ") -> str:
    return separator.join(f"{key}={_as_typed(value)}" for key, value in settings.items())


def _as_typed(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_as_typed, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _folder_name(text: str) -> str:
    if not text or _PLAIN_NAME.fullmatch(text):
        return text
    return "-".join([*re.findall(r"[\w=,+.-]+", text[:100], re.ASCII), digest(text)])


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def seed_numbers(seeds: int | Sequence[int], first: int = 0) -> list[int]:
    """So many seeds in a row, or just these."""
    if isinstance(seeds, int) and seeds > 0:
        return list(range(first, first + seeds))
    if isinstance(seeds, Sequence) and seeds and all(type(seed) is int and seed >= 0 for seed in seeds):
        return list(dict.fromkeys(seeds))
    raise InputError(f"seeds should be a count of 1 or more, or a list of whole numbers (got {seeds!r}).")


def seeded_jobs(out: Path, variants: Mapping[str, tuple[str, Config]], seeds: Sequence[int]) -> list[Job]:
    """`variants` gives each folder a name and a configuration. Every one has a seed before any has two."""
    return [
        Job(out / folder / f"seed-{seed}", config.model_copy(update={"seed": seed}), name)
        for seed in seeds
        for folder, (name, config) in variants.items()
    ]


def learning_settings(config: Config) -> dict[str, Any]:
    """By dotted key, without those that only say what to write."""
    return dict(flatten(config.model_dump(exclude={"output"})))


def stored_settings(run: Path) -> dict[str, Any]:
    return learning_settings(parse_config(read_run(run), open_teacher=False))


def check_folder(out: Path, jobs: Sequence[Job]) -> None:
    """Refuse a folder that has other files, or where a job's place is taken by a run of other settings."""
    with writing(out):
        if out.is_file() or (out.is_dir() and any(out.iterdir()) and not (out / MARKER_FILE).exists()):
            raise InputError(f"{out} is neither empty nor the folder of a sweep. Choose another place.")
    for job in jobs:
        if (job.path / SUMMARY_FILE).is_file():
            check_same(job)


def check_same(job: Job) -> None:
    stored, wanted = stored_settings(job.path), learning_settings(job.config)
    for key in wanted | stored:
        if stored.get(key) != wanted.get(key):
            raise InputError(
                f"{job.path} was trained with {key} = {stored.get(key)!r}, and this sweep has "
                f"{wanted.get(key)!r}. Choose another folder."
            )
