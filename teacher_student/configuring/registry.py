"""Finds environments, teachers and networks by name. Built-ins are entry points, like anyone else's."""

import re
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from inspect import isabstract
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ..environment import Environment, EnvSettings
from ..errors import InputError, nearest, unknown
from ..settings import validate
from ..stepping.parallel import open_env
from .imports import find_named

if TYPE_CHECKING:
    from ..teachers import TeacherSettings

_ENVS = "teacher_student.envs"
_TEACHERS = "teacher_student.teachers"
_NETWORKS = "teacher_student.networks"
_FACTORY_SETTINGS = "teacher_student.envs.adapters:FactorySettings"


def _find(group: str, kind: str, name: str) -> Any:
    registered = entry_points(group=group)
    if name not in registered.names:
        raise unknown(kind, name, registered.names)
    return registered[name].load()


def _summaries(group: str) -> list[dict[str, str]]:
    return [
        {"name": point.name, "summary": (point.load().__doc__ or "").strip().partition("\n")[0]}
        for point in sorted(entry_points(group=group), key=lambda point: point.name)
    ]


def list_envs() -> list[dict[str, str]]:
    """The name and summary of each installed kind of environment."""
    return _summaries(_ENVS)


def list_teachers() -> list[dict[str, str]]:
    """The name and summary of each installed teacher."""
    return _summaries(_TEACHERS)


def env_kind(table: Mapping[str, Any]) -> type[EnvSettings]:
    """The settings class of the environment that an [env] table names. It imports no file that is named."""
    if "id" not in table:
        raise InputError("env.id is required. `teacher-student list envs` shows the choices.")
    id, registered = str(table["id"]), entry_points(group=_ENVS)
    name, colon, _ = id.partition(":")
    if name in registered.names:
        found = registered[name].load()
        if isinstance(found, type) and issubclass(found, EnvSettings):
            return found
        if colon:
            raise InputError(f"env.id: {name!r} takes no argument (got {id!r}). Use env.arguments.")
    elif not colon:
        if id.endswith(".py") or re.fullmatch(r".*-v\d+", id):
            meant = f"{id}:make_env" if id.endswith(".py") else f"gymnasium:{id}"
            raise InputError(f'Unknown environment {id!r}. Did you mean "{meant}"?')
        raise unknown("environment", id, registered.names)
    kind: type[EnvSettings] = resolve_name(_FACTORY_SETTINGS)
    return kind


def env_factory(id: str) -> Any:
    """The function or class that an entry point, "file.py:name" or "module:name" stands for."""
    if ":" not in id:
        return _find(_ENVS, "environment", id)
    try:
        return find_named(id)
    except InputError as error:
        name = id.partition(":")[0]
        if (
            name not in sys.modules
            and (meant := nearest(name, entry_points(group=_ENVS).names))
            and "." not in name
        ):
            raise InputError(f"{error} Did you mean {meant!r}?") from None
        raise


def env_settings(table: Mapping[str, Any]) -> EnvSettings:
    return validate(env_kind(table), table, "env.")


def teacher_kind(name: object) -> type[TeacherSettings]:
    from ..teachers import TeacherSettings  # only now, because it needs torch

    if not isinstance(name, str):
        raise InputError(f'A teacher is named by text, such as "guided" or "file.py:Name" (got {name!r}).')
    if name.endswith(".py"):
        raise InputError(f'Say which class in the file is the teacher, as in "{name}:MySettings".')
    kind = find_named(name) if ":" in name else _find(_TEACHERS, "teacher", name)
    if not (isinstance(kind, type) and issubclass(kind, TeacherSettings)) or isabstract(kind):
        raise InputError(
            f"{name} should be a subclass of teacher_student.teachers.TeacherSettings, with a build method."
        )
    return kind


def network_names() -> set[str]:
    return entry_points(group=_NETWORKS).names


def network_factory(name: str) -> Any:
    return find_named(name) if ":" in name else _find(_NETWORKS, "network", name)


def make_env(
    id: str,
    count: int = 1,
    *,
    views: Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Environment:
    """Make `count` copies of an environment. `settings` holds other keys of the [env] table."""
    checked = env_settings({**(settings or {}), "id": id, "count": count})
    return open_env(checked, checked.count, views)
