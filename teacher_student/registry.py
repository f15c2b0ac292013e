"""Finds environments and teachers by name. Built-ins are entry points, like anyone else's."""

from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from .environment import Environment, EnvSettings
from .errors import InputError, unknown
from .parallel import open_env
from .settings import validate

if TYPE_CHECKING:
    from .teachers import TeacherSettings

_ENVS = "teacher_student.envs"
_TEACHERS = "teacher_student.teachers"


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
    """The settings class of the environment that an [env] table names."""
    if "id" not in table:
        raise InputError("env.id is required. `teacher-student list envs` shows the choices.")
    kind: type[EnvSettings] = _find(_ENVS, "environment", str(table["id"]).partition(":")[0])
    return kind


def env_settings(table: Mapping[str, Any]) -> EnvSettings:
    return validate(env_kind(table), table, "env.")


def teacher_kind(name: str) -> "type[TeacherSettings]":
    kind: type[TeacherSettings] = _find(_TEACHERS, "teacher", name)
    return kind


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
