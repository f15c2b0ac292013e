"""Failures whose message says all there is to know. The command line prints them without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """A setting, name or file that cannot be used."""


class TrainingError(RuntimeError):
    """A run that cannot go on."""


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that this one abbreviates or misspells, if any."""
    name, choices = name.lower(), {choice.lower(): choice for choice in valid}
    completions = [choice for choice in choices if len(name) > 2 and choice.startswith(name)]
    matches = sorted(completions, key=len) + get_close_matches(name, choices)
    return choices[matches[0]] if matches else None


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The refusal of a name, with the nearest valid one, or all of them when none is near."""
    choices = sorted(valid)
    meant = nearest(name, choices)
    hint = f"Did you mean {meant!r}?" if meant else f"Choose from: {', '.join(choices)}."
    return InputError(f"Unknown {kind} {name!r}. {hint}")


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports that only an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{purpose} needs the module {error.name}. In a checkout, run: pip install '.[{extra}]'"
        ) from None
