"""Imports the code that a user names, as "file.py:name" or "module:name"."""

import hashlib
import sys
from functools import reduce
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import InputError, nearest


def anchored(reference: str, folder: Path = Path()) -> str:
    """The reference, with the full path of its file if `folder` has that."""
    place, _, name = reference.rpartition(":")
    file = folder / Path(place).expanduser() if place.endswith(".py") else None
    return f"{file.absolute()}:{name}" if file and file.is_file() else reference


def find_named(reference: str) -> Any:
    place, _, name = reference.rpartition(":")
    if not place:
        raise InputError(f'Code is named as "file.py:name" or "module:name", and {reference!r} is neither.')
    module = _import_file(Path(place)) if place.endswith(".py") else import_named(place)
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        hint = f" Did you mean {meant!r}?" if (meant := nearest(name, dir(module))) else ""
        raise InputError(f"{place} has nothing called {name!r}.{hint}") from None


def import_named(name: str) -> ModuleType:
    """An installed module, or one in the working directory."""
    _search_last(Path.cwd())
    try:
        if all(part.isidentifier() for part in name.split(".")):
            return import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # the module is there, and one of its own imports failed
    raise InputError(f"There is no module {name!r}, installed or in {Path.cwd()}.")


def _import_file(file: Path) -> ModuleType:
    if not file.is_file():
        raise InputError(f"There is no file {file.absolute()}.")
    # Two files may share a name, and one may be edited between two runs in a notebook.
    name = "_task_" + hashlib.sha256(bytes(file.absolute()) + (source := file.read_bytes())).hexdigest()[:16]
    if name not in sys.modules:
        _search_last(file.absolute().parent)
        spec = spec_from_file_location(name, file)
        assert spec
        module = sys.modules[name] = module_from_spec(spec)
        try:
            exec(compile(source, file, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _search_last(folder: Path) -> None:
    """Last, so that a file of the user's never stands in for an installed package."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
