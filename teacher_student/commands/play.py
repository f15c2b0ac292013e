import click

from .options import trust_option


@click.command()
@click.argument("run")
@click.option(
    "--hands", metavar="N", type=click.IntRange(1), help="Stop after so many.  [default: when you quit]"
)
@click.option("--seed", metavar="N", type=click.IntRange(0), help="Picks the deals.  [default: at random]")
@trust_option
def play(run: str, hands: int | None, seed: int | None, trust_code: bool) -> None:
    """Play poker against a run's student."""
    from ..runs.folder import load, open_run

    game = open_run(run).config.env.for_scoring()
    game.play_at_terminal(load(run, "cpu", trust_code=trust_code), hands, seed)
