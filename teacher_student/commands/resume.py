import click

from .options import parse_value, trust_option
from .train import report


@click.command()
@click.argument("run")
@click.option("--steps", type=parse_value, metavar="N", help="A larger total, to extend the run.")
@click.option("--device", metavar="NAME", help="Move every network, such as to cpu.")
@trust_option
def resume(run: str, steps: int | None, device: str | None, trust_code: bool) -> None:
    """Go on from a run's last checkpoint."""
    from ..runs.resuming import resume

    report(resume(run, steps=steps, device=device, trust_code=trust_code))
