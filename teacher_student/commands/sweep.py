import shlex
from typing import TYPE_CHECKING, Any

import click

from .options import cluster_options, configuration_options, parse_pairs, parse_value

if TYPE_CHECKING:
    from ..experiments.sweeping import Sweep


def _grid(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for key, text in parse_pairs(pairs, "KEY=V1,V2, as in student.epochs=1,2"):
        grid.setdefault(key, []).extend(parse_value(f"[{text}]"))
    return grid


@click.command()
@click.argument("source", metavar="PRESET|FILE.toml")
@click.option(
    "--vary",
    metavar="KEY=V1,V2",
    multiple=True,
    callback=_grid,
    help="Try each of these values, such as teacher=guided,full-state. May be repeated.",
)
@click.option("--seeds", metavar="N", default=1, show_default=True, help="How many, counting from --seed.")
@configuration_options
@cluster_options
def sweep(
    source: str,
    vary: dict[str, list[Any]],
    seeds: int,
    teacher: str | None,
    overrides: dict[str, Any],
    seed: int | None,
    steps: int | None,
    trust_code: bool,
    out: str | None,
    scheduler: str | None,
    cores: int | None,
) -> None:
    """Train and score a grid of settings, teachers and seeds.

    Started again, it skips finished runs and resumes the others.
    """
    from ..config import shortcuts
    from ..experiments.sweeping import sweep

    result = sweep(
        source,
        vary,
        overrides | shortcuts(seed=seed),
        teacher=teacher,
        seeds=seeds,
        steps=steps,
        out=out,
        scheduler=scheduler,
        cores=cores,
        trust_code=trust_code,
    )
    if result.runs:
        click.echo(f"Next, compare the runs: teacher-student compare {shlex.quote(str(result.path))}")
    report_failures(result)


def report_failures(result: Sweep) -> None:
    if result.failures:
        lines = (f"{path}: {reason}" for path, reason in result.failures.items())
        raise click.ClickException("\n".join([f"{len(result.runs)} finished, and these failed:", *lines]))
