"""`sweep`: trains and scores every run of a grid that is not yet finished."""

import json
import logging
import os
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..config import Config, load_config, shortcuts
from ..configuring.footprint import check_memory
from ..configuring.tables import Source, read_table
from ..errors import InputError
from ..files import writing
from ..runs.training import run_name
from .grid import MARKER_FILE, Job, cells, check_folder, digest, seed_numbers, seeded_jobs
from .launching import Order, log_of
from .pools import cores_asked, dask_pool, local_pool, share_machine
from .scores import is_scored


@dataclass(frozen=True)
class Sweep:
    """It stands for its folder wherever a path is wanted."""

    path: Path
    runs: list[Path]  # that are finished and scored
    failures: dict[Path, str]  # the reason for each

    def __fspath__(self) -> str:
        return str(self.path)


def sweep(
    source: Source,
    vary: Mapping[str, Sequence[Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    teacher: str | None = None,
    seeds: int | Sequence[int] = 1,
    steps: int | None = None,
    out: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    cores: int | None = None,
    progress: bool = True,
    trust_code: bool = False,
) -> Sweep:
    """Train every combination of the values in `vary`, which has dotted keys, on every seed.

    `seeds` is a list, or a count from the configuration's own seed. Called again, it skips finished runs and
    resumes the others. A run that fails is in the result's `failures`, and does not stop the rest.
    """
    vary = {"teacher.name" if key == "teacher" else key: values for key, values in (vary or {}).items()}
    fixed = {**(overrides or {}), **shortcuts(teacher, steps=steps)}
    if "seed" in vary and seeds != 1:
        raise InputError("Give a number of seeds, or vary seed, but not both.")
    seeds, name = vary.pop("seed", seeds), ""
    variants: dict[str, tuple[str, Config]] = {}
    refusals: dict[str, InputError] = {}
    for folder, changes in cells(vary).items():
        try:
            config = load_config(source, fixed | changes, trust_code=trust_code)
            if not scheduler:
                check_memory(config, config.env.describe(config.views))
            variants[folder] = (name := run_name(source, config)), config
        except InputError as refusal:
            refusals[folder] = refusal
    if not variants:
        raise next(iter(refusals.values()))
    base = digest(json.dumps([read_table(source), fixed], sort_keys=True, default=str))
    path = Path("runs", f"{name}-sweep-{base}") if out is None else Path(out)
    jobs = seeded_jobs(path, variants, seed_numbers(seeds, next(iter(variants.values()))[1].seed))
    refused = {path / folder: str(refusal) for folder, refusal in refusals.items()}
    for place, reason in refused.items():
        logging.getLogger(__package__).warning("%s cannot run: %s", place, reason)
    check_folder(path, jobs)
    done = complete(path, jobs, scheduler, cores, progress, trust_code)
    return Sweep(path, done.runs, refused | done.failures)


def complete(
    out: Path,
    jobs: Sequence[Job],
    scheduler: str | None,
    cores: int | None,
    progress: bool,
    trust_code: bool = False,
) -> Sweep:
    """For jobs that have passed `check_folder`."""

    def say(text: str) -> None:
        if progress:
            print(text, file=sys.stderr, flush=True)

    waiting, failures = [job for job in jobs if not is_scored(job.path)], {}
    say(f"{len(jobs) - len(waiting)} of {len(jobs)} runs in {out} are finished.")
    try:
        outcomes = _outcomes(out, waiting, scheduler, cores, trust_code) if waiting else ()
        for number, (job, reason) in enumerate(outcomes, len(jobs) - len(waiting) + 1):
            if reason:
                failures[job.path] = reason + f" (Log: {log_of(job.path)})" * log_of(job.path).exists()
            say(f"{number}/{len(jobs)} {job.path} {f'failed: {reason}' if reason else 'is finished.'}")
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("The runs are saved. The same command goes on from there.")
        raise
    return Sweep(out, [job.path for job in jobs if job.path not in failures], failures)


def _outcomes(
    out: Path, jobs: Sequence[Job], scheduler: str | None, cores: int | None, trust_code: bool
) -> Iterator[tuple[Job, str | None]]:
    """Each job as it ends, with the reason if it failed."""
    token, configs = uuid.uuid4().hex, [job.config for job in jobs]
    if scheduler:
        cores, pool = cores_asked(configs, cores), dask_pool(scheduler, token)
    else:
        share = share_machine(configs, cores)
        cores, pool = share.cores, local_pool(share, token)
    places = str(Path.cwd()), [str(Path(place).absolute()) for place in sys.path]
    with pool as submit:
        with writing(out):
            out.mkdir(parents=True, exist_ok=True)
            (out / MARKER_FILE).touch()
            for job in jobs:
                job.path.parent.mkdir(exist_ok=True)
        futures: dict[Future[str | None], Job] = {}
        for job in jobs:
            what = str(job.path.absolute()), job.config.to_toml(), job.name
            futures[submit(Order(token, *what, trust_code, cores, *places))] = job
        for future in as_completed(futures):
            try:
                reason = future.result()
            except Exception as error:  # of the pool: workers that keep dying, or a scheduler that is gone
                reason = f"{type(error).__name__}: {error}"
            yield futures[future], reason
