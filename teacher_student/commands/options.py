"""The options that choose a configuration, shared by the commands that take one."""

import tomllib
from collections.abc import Callable
from typing import Any

import click


def parse_value(text: str) -> Any:
    """A TOML value, or else plain text: a shell strips the quotes from `adam` and from `[pixels,state]`."""
    text = text.strip()
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        pass
    if text.startswith("[") and text.endswith("]"):
        return [parse_value(item) for item in text[1:-1].split(",")]
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return float(text)  # TOML has no .5
    except ValueError:
        return text


def _overrides(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    overrides = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} should look like KEY=VALUE, as in student.epochs=2.")
        overrides[key.strip()] = parse_value(text)
    return overrides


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


def configuration_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--teacher", metavar="NAME", help="Use this teacher, with its own defaults."),
        set_option,
        seed_option,
        click.option("--steps", type=parse_value, metavar="N", help="Environment steps to learn from."),
        trust_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command
