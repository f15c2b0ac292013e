"""The versions of the run folder's format, how an older one is read, and how damage is reported."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tomllib import TOMLDecodeError
from typing import Any

from safetensors import SafetensorError

from ..environment import EnvSpec, ViewSpec
from ..errors import InputError

FORMAT = 3
CONFIG_FILE = "config.toml"
SUMMARY_FILE = "run.json"


def implied_settings(folder: Path, table: dict[str, Any]) -> dict[str, Any]:
    """What a run had for the keys that its format lacks, where that is not today's default."""
    implied: dict[str, Any] = {}
    with suppress(OSError, ValueError, LookupError, TypeError):  # opening the run reports any damage
        format, teacher = json.loads((folder / SUMMARY_FILE).read_bytes())["format"], table["teacher"]["name"]
        if format <= 2 and teacher == "mirror-descent":
            implied["teacher.critic.standardise_returns"] = False
        if format == 1:
            implied["student.memory"] = "none"
            if teacher in ("policy-gradient", "full-state"):
                implied |= {
                    "teacher.standardise_returns": False,
                    "teacher.logit_decay": 0.0,
                    "teacher.advantage_window": 1,
                }
            if table["env"]["id"].startswith("pettingzoo:"):
                implied["env.flatten"] = True
    return implied


def check_format(path: Path, stored: int, newest: int) -> None:
    if stored > newest:
        raise InputError(f"{path} has format {stored}. Upgrade teacher-student to open it.")


def spec_from(stored: dict[str, Any]) -> EnvSpec:
    views = {name: ViewSpec(tuple(shape), dtype) for name, (shape, dtype) in stored["views"].items()}
    return EnvSpec(views, stored["actions"], stored["seats"])


@contextmanager
def reading(file: Path, otherwise: str = f"does not match {CONFIG_FILE}") -> Iterator[Path]:
    try:
        yield file
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from None
    except (
        SafetensorError,
        json.JSONDecodeError,
        TOMLDecodeError,
        KeyError,
        TypeError,
        RuntimeError,
    ) as error:
        raise InputError(f"{file} is damaged, or {otherwise}: {error}") from None
