from typing import Any

import click

from ..experiments.thesis import EXPERIMENTS
from .compare import print_tables
from .options import cluster_options, parse_value, set_option
from .sweep import report_failures

_FIGURES = "\n".join(f"{name:<9} {experiment.title}" for name, experiment in EXPERIMENTS.items())


@click.command(epilog=f"\b\nFigures:\n{_FIGURES}")
@click.argument("figure")
@click.option("--steps", type=parse_value, metavar="N", help="Steps of each run.  [default: 8,000,000]")
@click.option("--seeds", metavar="N", default=3, show_default=True, help="Runs of each variant.")
@set_option
@click.option("--estimate", is_flag=True, help="Only say what it would cost.")
@cluster_options
def reproduce(
    figure: str,
    steps: int | None,
    seeds: int,
    overrides: dict[str, Any],
    estimate: bool,
    out: str | None,
    scheduler: str | None,
    cores: int | None,
) -> None:
    """Run one of the thesis's experiments on Pong, and draw its figure.

    It first estimates the cost, which is hours or days. Started again, it goes on where it was.
    """
    from ..experiments.cost import describe_cost
    from ..experiments.reproducing import CURVES_FILE, FIGURE_FILE, plan, reproduce

    if estimate:
        _, jobs = plan(figure, overrides, steps, seeds, out, local=not scheduler)
        click.echo(describe_cost(jobs, cores, local=not scheduler))
        return
    result = reproduce(figure, overrides, steps=steps, seeds=seeds, out=out, scheduler=scheduler, cores=cores)
    if result.runs:
        print_tables(result.summaries)
        click.echo(f"Wrote {result.path / FIGURE_FILE} and {result.path / CURVES_FILE}.")
    report_failures(result)
