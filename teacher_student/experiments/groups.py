"""Finds runs, and sorts them: by game, and within a game by everything but the seed."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..runs.folder import Run, open_run
from ..runs.formats import CONFIG_FILE, METRICS_FILE, SUMMARY_FILE
from ..runs.levels import Point, own_curve
from ..runs.metrics import read_metrics
from .grid import describe, stored_settings

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
_NAME = ""  # the key of a run's own name, among its settings


class Game(NamedTuple):
    """Runs can be compared if all of this is equal."""

    id: str
    unit: str
    metric: str  # "score", or "exploitability", of which less is better


@dataclass(frozen=True)
class Group:
    """One configuration, with a run for each seed."""

    label: str
    runs: list[Run]

    @cached_property
    def curves(self) -> list[list[Point]]:
        """With the steps of earlier runs counted in."""
        return [
            [
                point._replace(steps=point.steps + run.earlier_steps)
                for point in own_curve(read_metrics(run.path / METRICS_FILE), run.spec.seats)
                if not run.fitted_to
            ]
            for run in self.runs
        ]


def finished_runs(paths: Paths) -> list[Run]:
    """A folder that is not a run stands for the runs within it."""
    given = map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths)
    found = {place.resolve(): place for path in given for place in list(_runs_in(path)) or [path]}
    runs = []
    for place in found.values():
        unsaved = (place / CONFIG_FILE).is_file() and not (place / SUMMARY_FILE).is_file()
        if not unsaved and (run := open_run(place)).finished:
            runs.append(run)
        else:
            logging.getLogger(__package__).warning("%s is not finished, so it is left out.", place)
    if not runs:
        raise InputError("There are no finished runs to compare.")
    return runs


def _runs_in(folder: Path) -> Iterator[Path]:
    if (folder / CONFIG_FILE).is_file():
        yield folder
    elif folder.is_dir():
        yield from sorted(file.parent for file in folder.glob(f"*/**/{CONFIG_FILE}"))


def game_of(run: Run) -> Game:
    exact = run.config.env.for_scoring().game_tree() is not None
    return Game(run.config.env.id, run.unit, "exploitability" if exact else "score")


def grouped(runs: Sequence[Run]) -> dict[Game, list[Group]]:
    games: dict[Game, dict[str, tuple[dict[str, Any], dict[int, Run]]]] = {}
    for run in runs:
        settings = stored_settings(run.path) | {"data": run.fitted_to}
        del settings["seed"]
        members = games.setdefault(game_of(run), {})
        _, seeds = members.setdefault(repr(sorted(settings.items())), (settings | {_NAME: run.name}, {}))
        if (first := seeds.setdefault(run.config.seed, run)) is not run:
            message = "%s repeats the settings and seed of %s, so it is left out."
            logging.getLogger(__package__).warning(message, run.path, first.path)
    return {game: _labelled(list(members.values())) for game, members in games.items()}


def _labelled(members: Sequence[tuple[dict[str, Any], dict[int, Run]]]) -> list[Group]:
    """A label has the keys that tell the groups apart, and not the defaults that follow from them."""
    tables = [settings for settings, _ in members]
    keys = dict.fromkeys([_NAME, "teacher.name", *(key for table in tables for key in table)])

    def kinds(chosen: Sequence[str]) -> int:
        return len({repr([table.get(key) for key in chosen]) for table in tables})

    telling: list[str] = []
    for key in keys:
        if kinds([*telling, key]) > kinds(telling):
            telling.append(key)
    groups = []
    for table, seeds in sorted(members, key=lambda member: [_rank(member[0].get(key)) for key in telling]):
        changes = describe({key: table[key] for key in telling if key != _NAME and key in table})
        name = table[_NAME] if _NAME in telling or not changes else ""
        label = ", ".join(filter(None, [name, changes])) or table["teacher.name"]
        groups.append(Group(label, [run for _, run in sorted(seeds.items())]))
    return groups


def _rank(value: object) -> tuple[float, str]:
    return (value, "") if isinstance(value, int | float) else (float("inf"), str(value))
