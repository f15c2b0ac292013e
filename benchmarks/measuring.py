"""Runs the command line as a user would, and measures it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import click
import psutil

COMMAND = [sys.executable, str(Path(__file__).parent.parent / "cli.py")]


def new_folder() -> Path:
    Path("runs").mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix="benchmark-", dir="runs"))


def share_cores() -> int:
    """Give each later command one thread, and say how many can then run side by side."""
    os.environ["OMP_NUM_THREADS"] = "1"
    return psutil.cpu_count() or 1


def measure(*arguments: object) -> tuple[float, float]:
    """A command's seconds from launch to exit, and the peak resident gigabytes of it and its workers."""
    started, peak, words = time.perf_counter(), 0, list(map(str, arguments))
    process = psutil.Popen([*COMMAND, *words], stdout=sys.stderr)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.1)
    if process.returncode:
        raise click.ClickException(f"{' '.join(words)} failed.")
    return time.perf_counter() - started, peak / 1e9


def in_turn(*jobs, rounds=5, seconds=1.0):
    """The median rate of each job, which says at every call how much work it did."""

    def rate(job):
        started, work = time.perf_counter(), 0
        while (passed := time.perf_counter() - started) < seconds:
            work += job()
        return work / passed

    for job in jobs:
        job()
    return [median(rates) for rates in zip(*(list(map(rate, jobs)) for _ in range(rounds)), strict=True)]


def score(run: Path, *options: object) -> dict[str, Any]:
    return json.loads(subprocess.check_output([*COMMAND, "eval", run, *map(str, options), "--json"]))


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: object) -> None:
    print_row(titles)
    print("|---" * len(titles) + "|")
