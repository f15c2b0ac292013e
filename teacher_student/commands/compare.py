import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .options import trust_option

if TYPE_CHECKING:
    from ..experiments.comparing import Summary
    from ..experiments.statistics import Estimate


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@click.option("-o", "--out", "file", metavar="FILE", help="A new picture.  [default: comparison.png]")
@click.option(
    "--threshold",
    metavar="X",
    type=float,
    help="The score, or exploitability, to time.  [default: the best that all seeds of some row reach]",
)
@click.option("--episodes", metavar="N", type=int, help="To score each run on.  [default: as for eval]")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list, with an object for each row.")
@trust_option
def compare(
    runs: tuple[str, ...],
    file: str | None,
    threshold: float | None,
    episodes: int | None,
    as_json: bool,
    trust_code: bool,
) -> None:
    """Sum up runs over their seeds, in a table and a picture for each game. A RUN may be a folder of runs."""
    from ..experiments.comparing import compare
    from ..files import free_name

    path = free_name(Path("comparison.png")) if file is None else Path(file)
    summaries = compare(runs, path, threshold=threshold, episodes=episodes, trust_code=trust_code)
    if as_json:
        click.echo(json.dumps([vars(summary) for summary in summaries], default=vars))
    else:
        print_tables(summaries)
    click.echo(f"Wrote {path}.", err=as_json)


def print_tables(summaries: Sequence[Summary]) -> None:
    for (game, unit, metric, level), rows in groupby(
        summaries, lambda row: (row.game, row.unit, row.metric, row.threshold)
    ):
        click.echo(f"{game}: the student's {metric}, with 95% bootstrap intervals over seeds\n")
        timed = [] if level is None else [f"Reach {level:g}", f"Median {unit}", "Median seconds"]
        table = [["Configuration", "Seeds", "Mean", "Interquartile mean", *timed], *map(_cells, rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=False)]
        table.insert(1, ["-" * width for width in widths])
        for cells in table:
            click.echo(f"| {' | '.join(map(str.ljust, cells, widths, strict=False))} |")
        click.echo()


def _cells(row: Summary) -> list[str]:
    steps, seconds = row.steps_to_threshold, row.seconds_to_threshold
    return [
        row.label,
        str(len(row.seeds)),
        _with_interval(row.mean),
        _with_interval(row.interquartile_mean),
        f"{row.reached} of {len(row.seeds)}",
        "-" if steps is None else f"{steps:,.0f}",
        "-" if seconds is None else f"{seconds:,.1f}",
    ]


def _with_interval(estimate: Estimate) -> str:
    interval = "" if estimate.low is None else f" [{estimate.low:.4g}, {estimate.high:.4g}]"
    return f"{estimate.value:.4g}{interval}"
