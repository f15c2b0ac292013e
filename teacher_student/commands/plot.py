import click


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@click.option("-o", "--out", "file", metavar="FILE", help="A new picture.  [default: learning_curves.png]")
@click.option("--x", type=click.Choice(["steps", "seconds"]), default="steps", help="What goes across.")
@click.option("--metric", metavar="COLUMN", help="What goes up.  [default: the score, or exploitability]")
@click.option("--trust-code", is_flag=True, expose_value=False, help="Not needed: this imports nothing.")
def plot(runs: tuple[str, ...], file: str | None, x: str, metric: str | None) -> None:
    """Draw learning curves, with a panel for each game."""
    from ..runs.curves import plot

    click.echo(f"Wrote {plot(runs, file, x=x, metric=metric)}.")
