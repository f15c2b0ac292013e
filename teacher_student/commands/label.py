import shlex

import click

from .options import parse_value, trust_option


@click.command()
@click.argument("run")
@click.option("--steps", required=True, type=parse_value, metavar="N", help="Steps to play; in poker, hands.")
@click.option("-o", "--out", "file", required=True, metavar="DATA", help="A new file, in safetensors format.")
@click.option("--seed", metavar="N", default=0, show_default=True, help="Picks the episodes.")
@click.option(
    "--exploration", metavar="P", default=0.05, show_default=True, help="The chance of a random action."
)
@trust_option
def label(run: str, steps: int, file: str, seed: int, exploration: float, trust_code: bool) -> None:
    """Write a run's observations, and its teacher's targets, to a data set."""
    from ..offline.labelling import label

    rows = label(run, file, steps=steps, seed=seed, exploration=exploration, trust_code=trust_code)
    click.echo(f"Wrote {rows:,} decisions to {file}.")
    click.echo(f"Next, train a student on them: teacher-student fit {shlex.quote(file)}")
