import click

from .options import parse_value, trust_option


@click.command()
@click.argument("run")
@click.option("-o", "--out", "file", metavar="FILE", help="A new .gif or .mp4.  [default: RUN/watch.gif]")
@click.option(
    "--steps", type=parse_value, metavar="N", help="Decisions to show.  [default: up to a minute's]"
)
@click.option("--seed", metavar="N", default=0, show_default=True, help="Picks the episodes.")
@trust_option
def watch(run: str, file: str | None, steps: int | None, seed: int, trust_code: bool) -> None:
    """Film the student: the scene, what it sees, and its action probabilities beside the teacher's."""
    from ..watching import watch

    click.echo(f"Wrote {watch(run, file, steps=steps, seed=seed, trust_code=trust_code)}.")
