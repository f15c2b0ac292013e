import shlex
from typing import TYPE_CHECKING, Any

import click

from .options import configuration_options, out_option

if TYPE_CHECKING:
    from ..runs.folder import Run


@click.command()
@click.argument("source", metavar="PRESET|FILE.toml")
@configuration_options
@out_option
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
    from ..runs import training

    run = training.train(
        source, overrides, teacher=teacher, seed=seed, steps=steps, out=out, trust_code=trust_code
    )
    report(run)


def report(run: Run) -> None:
    from ..runs.folder import CURVE_FILE

    amount = f"{run.hands or run.env_steps:,} {run.unit}"
    if run.fitted_to:
        amount = f"{run.config.student.epochs:,} epochs"
    click.echo(f"Trained for {amount} in {run.train_seconds:,.0f} s.")
    click.echo(f"Learning curve: {run.path / CURVE_FILE}")
    click.echo(f"Next, score the student: teacher-student eval {shlex.quote(str(run.path))}{run.trust_flag}")
