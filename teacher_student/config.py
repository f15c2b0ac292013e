"""A run's whole configuration: read from a preset or a file, overridden, checked, and written back."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from pydantic import Field, SerializeAsAny

from .environment import EnvSettings
from .errors import InputError, unknown
from .imports import anchored
from .presets import preset_files
from .registry import env_kind, teacher_kind
from .rollout import RolloutSettings
from .runs.formats import implied_settings
from .settings import Count, Settings, Whole, dotted_keys, validate
from .student import StudentSettings
from .teachers import TeacherSettings

CONFIG_FILE = "config.toml"
DEFAULT_TEACHER = "policy-gradient"
Table = dict[str, Any]
Source = str | os.PathLike[str] | Mapping[str, Any]


class Config(Settings):
    seed: Annotated[Whole, Field(lt=2**63)] = 0
    """Decides everything random in the run."""
    steps: Count = 250_000
    """The most decisions taken for learning, summed over all environments and whoever acts. Poker counts
    hands, and the terminal histories that a teacher visits in the game tree."""
    env: SerializeAsAny[EnvSettings]
    rollout: RolloutSettings = RolloutSettings()
    student: StudentSettings = StudentSettings()
    teacher: SerializeAsAny[TeacherSettings]

    @property
    def views(self) -> list[str]:
        """All the views that training uses."""
        return list(dict.fromkeys([*self.student.view, *self.teacher.view]))

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump())


def load_config(
    source: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    teacher: str | None = None,
    seed: int | None = None,
    steps: int | None = None,
    trust_code: bool = False,
) -> Config:
    """The checked configuration of a preset's name, a TOML file, a run folder or a nested mapping.

    `overrides` maps dotted keys to values. Another teacher starts from its own defaults, on the same views.
    Code that a run folder names is imported only with `trust_code`.
    """
    table = read_table(source)
    shortcuts = {"teacher.name": teacher, "seed": seed, "steps": steps}
    changes = dict(_flatten(overrides or {})) | {
        key: value for key, value in shortcuts.items() if value is not None
    }
    old = _subtable(table, "teacher")
    if changes.get("teacher.name") not in (None, old.get("name", DEFAULT_TEACHER)):
        _forget_teacher(table)
    _apply(table, changes)
    config = parse_config(table)
    if not isinstance(source, Mapping) and _locate(source).is_dir() and "env.id" not in changes:
        check_trust(config, source, trust_code)
    return _check_against_env(config)


def check_trust(config: Config, run: str | os.PathLike[str], trust_code: bool) -> None:
    """A run folder may come from a stranger. The object that `train` returns is the user's own."""
    if (code := config.env.named_code) and not (trust_code or getattr(run, "trained_here", False)):
        raise InputError(
            f"{os.fspath(run)} names code to import: {code!r}. If you trust it, add --trust-code "
            "(in Python, trust_code=True)."
        )


def read_table(source: Source) -> Table:
    """The unchecked settings of anything that `load_config` takes."""
    if isinstance(source, Mapping):
        return _apply({}, dict(_flatten(source)))
    path = _locate(source)
    if path.is_dir():
        table = _read_toml(path / CONFIG_FILE)
        return _apply(table, implied_settings(path, table))
    table = _read_toml(path)
    if isinstance(id := _subtable(table, "env").get("id"), str):
        table["env"]["id"] = anchored(id, path.parent)
    return table


def _locate(source: str | os.PathLike[str]) -> Path:
    presets = preset_files()
    path = presets.get(source, Path(source)) if isinstance(source, str) else Path(source)
    if not path.exists() and not path.suffix and len(path.parts) == 1:
        raise unknown("preset", str(source), presets)
    return path


def _read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def parse_config(table: Table) -> Config:
    """Check every setting on its own, without starting the environment."""
    _subtable(table, "teacher").setdefault("name", DEFAULT_TEACHER)
    teacher = teacher_kind(str(table["teacher"]["name"]))
    task = env_kind(_subtable(table, "env"))
    keys = [*dotted_keys(Config), *dotted_keys(task, "env."), *dotted_keys(teacher, "teacher.")]
    env = validate(task, table["env"], "env.", keys)
    defaults = teacher.defaults | teacher.family_defaults.get(env.family, {})
    _apply(table, defaults | dict(_flatten(table)))
    chosen = {"env": env, "teacher": validate(teacher, table["teacher"], "teacher.", keys)}
    return validate(Config, table | chosen, elsewhere=keys)


def _forget_teacher(table: Table) -> None:
    """Keep only the teacher's views, and drop from the other tables what are just its defaults."""
    old = table["teacher"]
    for key, default in teacher_kind(str(old.get("name", DEFAULT_TEACHER))).defaults.items():
        parent, name = key.split(".")
        if _subtable(table, parent).get(name) == default:
            del table[parent][name]
    table["teacher"] = {"view": old["view"]} if old.get("view") else {}


def _check_against_env(config: Config) -> Config:
    if config.steps < config.env.count and not config.env.plays_hands:
        raise InputError(f"steps ({config.steps}) must be at least env.count ({config.env.count}).")
    spec = config.env.describe(config.views)
    spec.only(config.views)
    if not config.student.view and len(spec.views) > 1:
        raise InputError(
            f"{config.env.id} has several views: {', '.join(spec.views)}. "
            "Say in student.view which of them the student may see."
        )
    view, memory = config.student.view or list(spec.views), config.student.memory
    if memory == "auto":
        sees_less = not set(config.teacher.view) <= set(view)
        suits = not config.env.plays_hands and config.student.buffer != "reservoir"
        memory = "lstm" if sees_less and suits else "none"
    student = config.student.model_copy(update={"view": view, "memory": memory})
    return config.model_copy(update={"student": student})


def _subtable(table: Table, name: str) -> Table:
    inner = table.setdefault(name, {})
    if not isinstance(inner, dict):
        raise InputError(f"{name} should be a table of settings, not {inner!r}.")
    return inner


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if prefix + key == "env.arguments" and isinstance(value, Mapping):  # the user's own, at any depth
            yield from ((f"env.arguments.{name}", argument) for name, argument in value.items())
        elif isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, list(value) if isinstance(value, tuple) else value


def _apply(table: Table, changes: Mapping[str, Any]) -> Table:
    """Set dotted keys in a nested table."""
    for key, value in changes.items():
        *parents, name = key.split(".")
        reduce(_subtable, parents, table)[name] = value
    return table
