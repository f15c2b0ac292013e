"""The versions of the run folder's format, how an older one is read, and how damage is reported."""

import json
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from ..environment import EnvSpec, ViewSpec
from ..errors import InputError, TrainingError
from ..stepping.forms import Form

FORMAT = 4
CONFIG_FILE = "config.toml"
SUMMARY_FILE = "run.json"
METRICS_FILE = "metrics.csv"
METADATA_KEY = "teacher-student"  # in a safetensors file


def implied_settings(folder: Path, table: dict[str, Any]) -> dict[str, Any]:
    """What a run had for the keys that its format lacks, where that is not today's default."""
    implied: dict[str, Any] = {}
    with suppress(OSError, ValueError, LookupError, TypeError):  # opening the run reports any damage
        format, teacher = json.loads((folder / SUMMARY_FILE).read_bytes())["format"], table["teacher"]["name"]
        if format <= 3:
            implied["student.reuse_from"] = 0.0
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
    forms = {name: Form.from_json(form) for name, form in stored.get("forms", {}).items()}
    return EnvSpec(views, stored["actions"], stored["seats"], forms, stored.get("first_action", 0))


@contextmanager
def reading(file: Path, otherwise: str = f"does not match {CONFIG_FILE}") -> Iterator[Path]:
    try:
        yield file
    except InputError, TrainingError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from None
    except (SafetensorError, ValueError, LookupError, TypeError, RuntimeError) as error:
        if _passes_through_a_plug_in(error):
            raise
        raise InputError(f"{file} is damaged, or {otherwise}: {error}") from None


def _passes_through_a_plug_in(error: Exception) -> bool:
    """Whether any of its frames is neither this package's nor that of a library that reads for it."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    own = {"teacher_student", "torch", "numpy", "safetensors", *sys.stdlib_module_names}
    return not {module.partition(".")[0] for module in modules} <= own
