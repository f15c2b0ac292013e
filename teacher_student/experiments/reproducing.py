"""`reproduce`: a ready sweep for one of the thesis's figures, with its picture and its curves."""

import csv
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..config import load_config
from ..configuring.footprint import check_memory
from ..errors import InputError, unknown
from ..files import new_file, writing
from ..runs.folder import Run, open_run
from ..runs.formats import METRICS_FILE
from ..runs.metrics import read_metrics
from .comparing import Summary, summarise
from .cost import describe_cost
from .drawing import Panel, draw_panels
from .grid import Job, check_folder, describe, seed_numbers, seeded_jobs
from .groups import Group, game_of
from .sweeping import Sweep, complete
from .thesis import EXPERIMENTS, THRESHOLD, Variant

FIGURE_FILE, CURVES_FILE = "figure.png", "curves.csv"
_COLUMNS = ("steps", "seconds", "episodes", "return_mean")


@dataclass(frozen=True)
class Reproduction(Sweep):
    summaries: list[Summary]


def reproduce(
    figure: str,
    overrides: Mapping[str, Any] | None = None,
    *,
    steps: int | None = None,
    seeds: int | Sequence[int] = 3,
    out: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    cores: int | None = None,
    progress: bool = True,
) -> Reproduction:
    """Run one of the thesis's experiments as a sweep, and write figure.png and curves.csv beside its runs.

    `overrides` apply to every run, and the picture's title names them.
    """
    path, jobs = plan(figure, overrides, steps, seeds, out, local=not scheduler)
    if progress:
        print(describe_cost(jobs, cores, local=not scheduler), file=sys.stderr, flush=True)
    done = complete(path, jobs, scheduler, cores, progress)
    experiment, runs = EXPERIMENTS[str(figure)], list(_with_curves(jobs))
    summaries: list[Summary] = []
    panels, drawn = [], list[Group]()
    for subtitle, variants in experiment.panels.items():
        if groups := _by_variant(runs, variants):
            title = "\n".join(filter(None, [experiment.title + subtitle, describe(overrides or {})]))
            panels.append(Panel(title, game := game_of(groups[0].runs[0]), groups, THRESHOLD))
            drawn += groups
            scored = [run for run in runs if run.path in done.runs]
            summaries += summarise(game, _by_variant(scored, variants), THRESHOLD)
    if panels:
        with new_file(path / FIGURE_FILE, replace=True) as draft, writing(path):
            draw_panels(panels, draft)
        with new_file(path / CURVES_FILE, replace=True) as draft, writing(path):
            _write_curves(drawn, draft)
    return Reproduction(path, done.runs, done.failures, summaries)


def plan(
    figure: str,
    overrides: Mapping[str, Any] | None,
    steps: int | None,
    seeds: int | Sequence[int],
    out: str | os.PathLike[str] | None,
    local: bool,
) -> tuple[Path, list[Job]]:
    if str(figure) not in EXPERIMENTS:
        raise unknown("figure", str(figure), EXPERIMENTS)
    variants = {}
    for panel in EXPERIMENTS[str(figure)].panels.values():
        for folder, _, preset, changes in panel:
            config = load_config(preset, {**(overrides or {}), **changes}, steps=steps)
            if local:
                check_memory(config, config.env.describe(config.views))
            variants[folder] = preset, config
    path = Path("runs", f"figure-{figure}") if out is None else Path(out)
    jobs = seeded_jobs(path, variants, seed_numbers(seeds, config.seed))
    check_folder(path, jobs)
    return path, jobs


def _with_curves(jobs: Sequence[Job]) -> Iterator[Run]:
    """Those that failed too: that a variant diverges is what some experiments set out to show."""
    for job in jobs:
        with suppress(InputError):  # it failed before its first row
            read_metrics(job.path / METRICS_FILE)
            yield open_run(job.path)


def _by_variant(runs: Sequence[Run], variants: Sequence[Variant]) -> list[Group]:
    members = {each.label: [run for run in runs if run.path.parent.name == each.folder] for each in variants}
    return [Group(label, seeded) for label, seeded in members.items() if seeded]


def _write_curves(groups: Sequence[Group], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["variant", "seed", *_COLUMNS])
        for group in groups:
            for run in group.runs:
                for row in read_metrics(run.path / METRICS_FILE):
                    numbers = ("" if (value := row[name]) is None else f"{value:.10g}" for name in _COLUMNS)
                    table.writerow([group.label, run.config.seed, *numbers])
