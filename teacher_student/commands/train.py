import shlex
from typing import Any

import click

from .options import configuration_options


@click.command()
@click.argument("source", metavar="PRESET|FILE.toml")
@configuration_options
@click.option("--out", metavar="DIR", help="A new or empty folder for the run.  [default: under runs/]")
def train(
    source: str,
    teacher: str | None,
    overrides: dict[str, Any],
    seed: int | None,
    steps: int | None,
    trust_code: bool,
    out: str | None,
) -> None:
    """Train a student, and save it in a run folder."""
    from ..runs import folder, training

    run = training.train(
        source, overrides, teacher=teacher, seed=seed, steps=steps, out=out, trust_code=trust_code
    )
    amount = f"{run.hands:,} hands" if run.hands else f"{run.env_steps:,} steps"
    click.echo(f"Trained for {amount} in {run.train_seconds:,.0f} s.")
    click.echo(f"Learning curve: {run.path / folder.CURVE_FILE}")
    trust = " --trust-code" if run.config.env.named_code else ""
    click.echo(f"Next, score the student: teacher-student eval {shlex.quote(str(run.path))}{trust}")
