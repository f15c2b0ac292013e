"""The options that several commands share."""

import re
import tomllib
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import click

_Decorator = Callable[[Callable[..., None]], Callable[..., None]]
_OUTER_COMMA = re.compile(r",(?![^\[]*\])")


def parse_value(text: str) -> Any:
    """A TOML value, or else plain text: a shell strips the quotes from `adam` and from `[pixels,state]`."""
    text = text.strip()
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        pass
    if text.startswith("[") and text.endswith("]"):
        return [parse_value(item) for item in _OUTER_COMMA.split(text[1:-1]) if item.strip()]
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return float(text)  # TOML has no .5
    except ValueError:
        return text


def parse_pairs(pairs: tuple[str, ...], form: str) -> Iterator[tuple[str, str]]:
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} should look like {form}.")
        yield key.strip(), text


def _overrides(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    return {key: parse_value(text) for key, text in parse_pairs(pairs, "KEY=VALUE, as in student.epochs=2")}


trust_option = click.option(
    "--trust-code", is_flag=True, help="Import any file or module that the run folder names."
)
set_option = click.option(
    "--set",
    "overrides",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_overrides,
    help="Change one setting, such as student.learning_rate=3e-4. May be repeated.",
)
seed_option = click.option("--seed", type=parse_value, metavar="N", help="The seed of the whole run.")
out_option = click.option(
    "--out", metavar="DIR", help="A new or empty folder for the run.  [default: under runs/]"
)


def _together(*options: _Decorator) -> _Decorator:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


configuration_options = _together(
    click.option("--teacher", metavar="NAME", help="Use this teacher, with its own defaults."),
    set_option,
    seed_option,
    click.option("--steps", type=parse_value, metavar="N", help="Environment steps to learn from."),
    trust_option,
)
cluster_options = _together(
    click.option("--out", metavar="DIR", help="The folder for the runs.  [default: under runs/]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
    click.option("--cores", metavar="N", type=int, help="For each run.  [default: 1, or a GPU's share]"),
)
