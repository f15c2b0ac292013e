from typing import Any

import click

from .options import configuration_options


@click.command()
@click.argument("source", metavar="PRESET|FILE.toml|RUN")
@configuration_options
def show(
    source: str,
    teacher: str | None,
    overrides: dict[str, Any],
    seed: int | None,
    steps: int | None,
    trust_code: bool,
) -> None:
    """Print the full configuration, as TOML that train accepts."""
    from ..config import load_config

    config = load_config(source, overrides, teacher=teacher, seed=seed, steps=steps, trust_code=trust_code)
    click.echo(config.to_toml(), nl=False)
