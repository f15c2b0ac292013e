"""Writes files so that none is ever overwritten by mistake, or left half written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors import SafetensorError

from .errors import InputError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, SafetensorError) as error:
        raise InputError(f"Cannot write to {path}: {getattr(error, 'strerror', None) or error}.") from None


@contextmanager
def new_file(path: Path, replace: bool = False) -> Iterator[Path]:
    """A draft in a folder of its own, which becomes `path` if all goes well."""
    if os.path.lexists(path) and not replace:
        raise InputError(f"{path} already exists. Choose another name.")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(dir=path.parent, prefix=".writing-")
    with scratch as folder:
        with writing(path):
            (draft := Path(folder, path.name)).touch()
        mode = draft.stat().st_mode
        yield draft
        with writing(path):
            draft.chmod(mode)  # safetensors makes a file private
            draft.replace(path)


def free_name(path: Path) -> Path:
    """The path, or else the first free one of NAME-2, NAME-3, ..."""
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not os.path.lexists(name))
