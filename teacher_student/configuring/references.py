"""What a configuration names outside itself: code to import, and earlier runs."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from .imports import anchored

Table = dict[str, Any]
_CODE_KEYS = ("name", "network", "function")
_RUN_KEYS = ("run", "start_from")


def _texts(table: Table) -> Iterator[tuple[Table, str, str]]:
    """Each text at any depth, with its table and key. The environment looks after its own."""
    for key, value in table.items():
        if isinstance(value, str):
            yield table, key, value
        elif key == "members" and isinstance(value, dict):
            for name, member in value.items():  # which may be any word, and names the teacher by default
                if isinstance(member, dict):
                    if "name" not in member:
                        yield {}, "name", name
                    yield from _texts(member)
        elif isinstance(value, dict) and key not in ("env", "arguments"):
            yield from _texts(value)


def named_code(table: Table) -> list[str]:
    """The teachers, networks and functions that are named by a file or a module."""
    return [text for _, key, text in _texts(table) if key in _CODE_KEYS and ":" in text]


def anchor(table: Table, folder: Path = Path()) -> None:
    """Give in full each path that `folder` has, so that a run finds it from any working directory."""
    for inner, key, text in _texts(table):
        if key in _CODE_KEYS:
            inner[key] = anchored(text, folder)
        elif key in _RUN_KEYS and text and (run := folder / Path(text).expanduser()).is_dir():
            inner[key] = str(run.absolute())


def is_trusted(run: str | os.PathLike[str], trust_code: bool) -> bool:
    """A run folder may come from a stranger. The object that `train` returns is the user's own."""
    return trust_code or getattr(run, "trained_here", False)


def check_trust(code: Iterable[str | None], run: str | os.PathLike[str], trust_code: bool) -> None:
    if (named := next(filter(None, code), None)) and not is_trusted(run, trust_code):
        raise InputError(
            f"{os.fspath(run)} names code to import: {named!r}. If you trust it, add --trust-code "
            "(in Python, trust_code=True)."
        )
