"""Settings before they are checked: nested tables, read from presets, files and run folders."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from ..errors import InputError, unknown
from ..presets import preset_files
from ..runs.formats import CONFIG_FILE, SUMMARY_FILE, implied_settings
from .imports import anchored
from .references import Table, anchor

Source = str | os.PathLike[str] | Mapping[str, Any]


def read_table(source: Source) -> Table:
    """The settings of anything that `load_config` takes."""
    if isinstance(source, Mapping):
        return nested(source)
    path = locate(source)
    if path.is_dir():
        table = _read_toml(path / CONFIG_FILE)
        return apply(table, implied_settings(path, table))
    table = _read_toml(path)
    if isinstance(id := subtable(table, "env").get("id"), str):
        table["env"]["id"] = anchored(id, path.parent)
    anchor(table, path.parent)
    return table


def read_run(folder: str | os.PathLike[str]) -> Table:
    """The settings of a run."""
    path = Path(folder)
    if not (path / SUMMARY_FILE).is_file():
        reason = "it has no checkpoint" if (path / CONFIG_FILE).is_file() else "it is not a run folder"
        raise InputError(f"Cannot open {path}: {reason if path.exists() else 'there is no such folder'}.")
    return read_table(path)


def locate(source: str | os.PathLike[str]) -> Path:
    presets = preset_files()
    path = presets.get(source, Path(source)) if isinstance(source, str) else Path(source)
    if not path.exists() and not path.suffix and len(path.parts) == 1:
        raise unknown("preset", str(source), presets)
    return path


def _read_toml(path: Path) -> Table:
    try:
        return nested(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def subtable(table: Table, name: str) -> Table:
    inner = table.setdefault(name, {})
    if not isinstance(inner, dict):
        raise InputError(f"{name} should be a table of settings, not {inner!r}.")
    return inner


def flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key, and its value."""
    for key, value in table.items():
        if not isinstance(value, Mapping):
            plain = os.fspath(value) if isinstance(value, os.PathLike) else value
            yield prefix + key, list(value) if isinstance(value, tuple) else plain
        elif f".{key}".endswith(".arguments"):  # the user's own, at any depth
            yield from ((f"{prefix}{key}.{name}", argument) for name, argument in value.items())
        elif not value and prefix.endswith(".members."):  # a member may be no more than its name
            yield f"{prefix}{key}.name", key
        else:
            yield from flatten(value, f"{prefix}{key}.")


def apply(table: Table, changes: Mapping[str, Any]) -> Table:
    """Set dotted keys in a nested table."""
    for key, value in changes.items():
        *parents, name = key.split(".")
        reduce(subtable, parents, table)[name] = value
    return table


def nested(table: Mapping[str, Any]) -> Table:
    """A copy with no dots in its keys, so that each setting can be in only one place."""
    return apply({}, dict(flatten(table)))


def fill(table: Table, defaults: Mapping[str, Any]) -> Table:
    """Set those dotted keys that it lacks."""
    return apply(table, {**defaults, **dict(flatten(table))})
