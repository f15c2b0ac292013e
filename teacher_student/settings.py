"""The base of every table in a configuration, and validation with errors that a user can act on."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from .errors import InputError, nearest, unknown


def _whole_float_as_int(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _name_as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


Whole = Annotated[int, Field(ge=0), BeforeValidator(_whole_float_as_int)]  # people write 1e6 for a count
Count = Annotated[int, Field(ge=1), BeforeValidator(_whole_float_as_int)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Names = Annotated[list[str], BeforeValidator(_name_as_list)]


class Settings(BaseModel):
    """Typed, frozen settings that refuse unknown keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


def validate[S: Settings](
    kind: type[S], table: Mapping[str, Any], prefix: str = "", elsewhere: Iterable[str] = ()
) -> S:
    """Check a table against its settings class.

    `prefix` is where the table sits, such as "env.". `elsewhere` has the keys of other tables, to suggest.
    """
    try:
        return kind.model_validate(dict(table))
    except ValidationError as error:
        valid = [*dotted_keys(kind, prefix), *elsewhere]
        problems = [
            _explain(problem, prefix, valid)
            for problem in error.errors()
            if problem["type"] != "default_factory_not_called"  # an echo of another problem
        ]
        raise InputError("\n".join(problems)) from None


def dotted_keys(kind: type[Settings], prefix: str = "") -> Iterator[str]:
    for name, field in kind.model_fields.items():
        yield prefix + name
        if isinstance(field.annotation, type) and issubclass(field.annotation, Settings):
            yield from dotted_keys(field.annotation, f"{prefix}{name}.")


def _explain(problem: ErrorDetails, prefix: str, valid: list[str]) -> str:
    key = prefix + ".".join(str(part) for part in problem["loc"])
    given = problem["input"]
    match problem["type"]:
        case "extra_forbidden":
            return f"Unknown setting {key!r}. {_hint(key, valid)}"
        case "literal_error":
            return str(unknown(key, str(given), re.findall("'(.*?)'", problem["ctx"]["expected"])))
        case "missing":
            return f"{key} is required."
        case "model_type":
            return f"{key} should be a table of settings, not {given!r}."
        case "value_error":
            cause = problem["ctx"]["error"]
            return str(cause) if isinstance(cause, InputError) else f"{key.rstrip('.')}: {cause}"
        case _:
            return f"{key}: {problem['msg']} (got {given!r})."


def _hint(key: str, valid: list[str]) -> str:
    """The same name in another table, else a near name in this one, else all that this one has."""
    table, _, name = key.rpartition(".")
    siblings = {other.rpartition(".")[2]: other for other in valid if other.rpartition(".")[0] == table}
    meant = [other for other in valid if other.rpartition(".")[2] == name]
    if sibling := nearest(name, siblings):
        meant.append(siblings[sibling])
    return f"Did you mean {meant[0]!r}?" if meant else f"That table has: {', '.join(siblings)}."
