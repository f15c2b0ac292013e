"""Runs a job in a process of its own, so that even a crash ends only that run. Dask's workers call it too."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..stepping.parallel import CORES_VARIABLE

_ATTEMPTS = 3
_TERMINATED = (-signal.SIGTERM, 128 + signal.SIGTERM)
_lock = threading.Lock()
_children: defaultdict[str, list[subprocess.Popen[bytes]]] = defaultdict(list)  # by sweep
_stopped: set[str] = set()


class Order(NamedTuple):
    """A job as plain values, for any machine."""

    sweep: str  # tells this sweep from others on the same workers
    path: str
    config: str  # TOML
    name: str
    trust: bool
    cores: int
    directory: str
    import_paths: list[str]


def log_of(run: Path) -> Path:
    return run.with_name(f"{run.name}.log")


def launch(order: Order, gpu: str | None = None) -> str | None:
    """Wait for the job, and give the reason if it failed."""
    log = log_of(Path(order.path))
    if not log.parent.is_dir():
        return f"The worker cannot see {log.parent}. Every worker must have it at that same path."
    for _ in range(_ATTEMPTS):  # pre-emption may reach the run before it reaches its worker
        if (status := _attempt(order, log, gpu)) not in _TERMINATED:
            break
    if status < 0 or status in _TERMINATED:
        return f"Its process was killed ({signal.strsignal(abs(status) % 128)})."
    lines = log.read_text("utf-8", "replace").splitlines()
    return (lines[-1] if lines and status == 1 else f"Its process exited with {status}.") if status else None


def _attempt(order: Order, log: Path, gpu: str | None) -> int:
    limits = dict.fromkeys((CORES_VARIABLE, "OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(order.cores))
    variables = {**os.environ, **limits, **({} if gpu is None else {"CUDA_VISIBLE_DEVICES": gpu})}
    variables.pop("MALLOC_TRIM_THRESHOLD_", None)  # Dask's, which makes every large tensor a system call
    with _lock, log.open("ab") as output:
        if order.sweep in _stopped:
            return -signal.SIGTERM
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__package__}.worker import work; work()"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=order.directory if Path(order.directory).is_dir() else None,
            env=variables,
            start_new_session=True,  # Ctrl-C reaches it through `stop`, once no other job can start
        )
        _children[order.sweep].append(child)
        assert child.stdin
        with suppress(BrokenPipeError):
            child.stdin.write(json.dumps(order._asdict()).encode() + b"\n")
    with child.stdin:
        return child.wait()


def stop(sweep: str) -> None:
    """Have this process's runs of a sweep save and end, and start no more."""
    with _lock:
        _stopped.add(sweep)
        for child in _children.pop(sweep, []):
            assert child.stdin
            child.stdin.close()
