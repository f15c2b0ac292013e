"""The process of one job: it starts or resumes the run, and scores it."""

import json
import os
import signal
import sys
import threading
import time
import tomllib
from pathlib import Path

import filelock

from ..config import parse_config
from ..errors import InputError, TrainingError
from ..runs.folder import open_run
from ..runs.formats import CONFIG_FILE, SUMMARY_FILE
from ..runs.resuming import go_on
from ..runs.saving import clear_if_unstarted, locked
from ..runs.training import begin
from .grid import Job, check_same
from .scores import keep_score


def work() -> None:
    order = json.loads(sys.stdin.readline())
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    sys.path += [place for place in order["import_paths"] if place not in sys.path]
    try:
        path = Path(order["path"])
        # A process that lost its Dask worker may still be saving this run.
        with filelock.FileLock(path.with_name(f".{path.name}.lock")):
            _complete(Job(path, parse_config(tomllib.loads(order["config"])), order["name"]), order["trust"])
    except (InputError, TrainingError) as error:
        sys.exit(" ".join(str(error).splitlines()))


def _complete(job: Job, trust_code: bool) -> None:
    started = time.perf_counter()
    if not (job.path / SUMMARY_FILE).exists():
        if (job.path / CONFIG_FILE).exists():
            clear_if_unstarted(job.path)
        begin(job.config, job.name, job.path, started, True, trust_code)
    check_same(job)
    if not (run := open_run(job.path)).finished:
        with locked(job.path):
            go_on(run, job.config, started, True, trust_code)
    keep_score(open_run(job.path))


def _leave_with_parent() -> None:
    """The pipe closes when the sweep stops or dies. The signal then saves the run."""
    while os.read(0, 1):  # not sys.stdin, whose lock would block the interpreter's exit
        pass
    os.kill(os.getpid(), signal.SIGTERM)
