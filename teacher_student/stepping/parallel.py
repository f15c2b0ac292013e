"""Steps one batch of environments on several cores.

Workers are plain subprocesses, so users' scripts need no `__main__` guard. Arrays travel through one
mapped file, and orders through pipes, which close when either side dies: nothing hangs or lingers.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from base64 import b64decode, b64encode
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..environment import (
    Array,
    Environment,
    EnvSettings,
    EnvSpec,
    Observation,
    Step,
    copy_observation,
    saved_copies,
)
from ..errors import InputError, TrainingError
from .checks import Checked

CORES_VARIABLE = "TEACHER_STUDENT_CORES"  # how a sweep tells a run its share of the machine
_TIMED_STEPS = 9


class _OnlyHereError(InputError):
    """An environment that this process can build, and a new one cannot."""


def open_env(settings: EnvSettings, count: int, views: Sequence[str] | None) -> Environment:
    """Build the environments, spread over as many processes as the settings ask for."""
    return Checked(_spread(settings, count, views), settings.id)


def _spread(settings: EnvSettings, count: int, views: Sequence[str] | None) -> Environment:
    workers = min(settings.workers or usable_cores(), count)
    if workers > 1 and settings.workers:
        return ParallelEnv(settings, count, views, workers)
    if workers > 1 and settings.gains_from_workers(views):
        with suppress(_OnlyHereError):
            return ParallelEnv(settings, count, views, workers)
    return settings.build(count, views)


def seconds_per_step(env: Environment) -> float:
    """The median time of a few steps, from which nothing is learned."""
    times, ended = [], np.ones(env.count, bool)
    for seed in range(_TIMED_STEPS):
        actions = env.reset(np.full(env.count, 2 * seed), ended).mask.argmax(1)
        started = time.perf_counter()
        step = env.step(actions)
        times.append(time.perf_counter() - started)
        ended = step.terminated | step.truncated
    return float(np.median(times))


def usable_cores() -> int:
    if share := os.environ.get(CORES_VARIABLE):
        return int(share)
    return os.process_cpu_count() or 1


class _Exchange:
    """The inputs and outputs of some of the copies, as views of the mapped file."""

    def __init__(self, path: Path, spec: EnvSpec, count: int, rows: slice = slice(None)) -> None:
        layout: list[Any] = [
            ("seeds", "int64"),
            ("actions", "int64"),
            ("seat", "int64"),
            ("rewards", "float32", (spec.seats,)),
            ("mask", "bool", (spec.actions,)),
            *((flag, "bool") for flag in ("which", "first", "terminated", "truncated")),
            *((f"view {name}", view.dtype, view.shape) for name, view in spec.views.items()),
        ]
        mode: Any = "r+" if path.exists() else "w+"
        table = np.asarray(np.memmap(path, np.dtype(layout, align=True), mode, shape=count))[rows]
        self.seeds, self.which, self.actions = table["seeds"], table["which"], table["actions"]
        views = {name: table[f"view {name}"] for name in spec.views}
        self.observation = Observation(views, table["mask"], table["seat"], table["first"])
        self.step = Step(self.observation, table["rewards"], table["terminated"], table["truncated"])


def _obey(env: Environment, exchange: _Exchange, order: str, states: list[str]) -> list[str]:
    """Carry out an order on one process's share of the copies."""
    match order:
        case "get_state":
            return [b64encode(state).decode() for state in saved_copies(env)]
        case "set_state":
            observation = env.set_state([b64decode(state) for state in states])
        case "reset":
            observation = env.reset(exchange.seeds, exchange.which)
        case _:
            observation, *outcome = env.step(exchange.actions)
            for given, shared in zip(outcome, exchange.step[1:], strict=True):
                shared[:] = given
    copy_observation(observation, exchange.observation)
    return []


class ParallelEnv:
    """An `Environment` whose first share runs in this process, and each other share in a worker."""

    def __init__(self, settings: EnvSettings, count: int, views: Sequence[str] | None, workers: int) -> None:
        self.count = count
        bounds = [count * index // workers for index in range(workers + 1)]
        self._shares = [slice(start, stop) for start, stop in pairwise(bounds)]
        self._workers = [_start_worker() for _ in self._shares[1:]]
        try:
            self._local = settings.build(bounds[1], views)
            self.spec = self._local.spec
            # The mappings outlive the file, so even a killed run leaves nothing on disk.
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                path = Path(folder, "exchange")
                self._all = _Exchange(path, self.spec, count)
                self._own = _Exchange(path, self.spec, count, self._shares[0])
                job = [settings.model_dump(), list(self.spec.views), str(path), count]
                for worker, share in zip(self._workers, self._shares[1:], strict=True):
                    _send(worker, [*job, share.start, share.stop])
                if refusals := [reason for worker in self._workers for reason in _receive(worker)]:
                    self._local.close()
                    raise _OnlyHereError(
                        f"A worker process cannot make this environment. {refusals[0]} Define it in a file "
                        "of its own, or set env.workers = 1."
                    )
        except BaseException:
            self._stop_workers()
            raise

    def reset(self, seeds: Array, which: Array) -> Observation[Array]:
        self._all.seeds[:], self._all.which[:] = seeds, which
        self._order("reset")
        return self._all.observation

    def step(self, actions: Array) -> Step:
        self._all.actions[:] = actions
        self._order("step")
        return self._all.step

    def get_state(self) -> list[bytes]:
        return [b64decode(state) for state in self._order("get_state")]

    def set_state(self, states: Sequence[bytes]) -> Observation[Array]:
        self._order("set_state", [b64encode(state).decode() for state in states])
        return self._all.observation

    def close(self) -> None:
        self._stop_workers()
        self._local.close()

    def _order(self, order: str, states: Sequence[str] = ()) -> list[str]:
        for worker, share in zip(self._workers, self._shares[1:], strict=True):
            _send(worker, [order, states[share]])
        answers = _obey(self._local, self._own, order, list(states[self._shares[0]]))
        for worker in self._workers:
            answers += _receive(worker)
        return answers

    def _stop_workers(self) -> None:
        workers, self._workers = self._workers, []
        if workers:
            with ThreadPoolExecutor(len(workers)) as pool:  # each takes a while to exit
                list(pool.map(_stop_worker, workers))


def _start_worker() -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import _work; _work()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        bufsize=1,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
    )


def _stop_worker(worker: subprocess.Popen[str]) -> None:
    try:
        worker.communicate(timeout=2)  # closes its input, which tells it to leave
    except subprocess.TimeoutExpired:
        worker.kill()
        worker.communicate()


def _send(worker: subprocess.Popen[str], message: object) -> None:
    assert worker.stdin
    with suppress(BrokenPipeError):  # `_receive` reports a dead worker
        worker.stdin.write(json.dumps(message) + "\n")


def _receive(worker: subprocess.Popen[str]) -> list[str]:
    assert worker.stdout
    line = worker.stdout.readline()
    if not line:
        raise TrainingError(f"An environment worker died (exit status {worker.wait()}).")
    answer: list[str] | str = json.loads(line)
    if isinstance(answer, str):
        raise InputError(answer)
    return answer


def _work() -> None:
    from ..configuring.registry import env_settings  # the registry imports this module

    for number in (signal.SIGINT, signal.SIGTERM):  # the parent needs this process to save the run
        signal.signal(number, signal.SIG_IGN)
    # Keep the pipe for answers, and send whatever an environment prints to standard error.
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):  # else a child of the environment's would hide this process's death
        os.register_at_fork(after_in_child=answers.close)
    if not (job := sys.stdin.readline()):
        return
    table, views, path, count, start, stop = json.loads(job)
    try:
        env = env_settings(table).build(stop - start, views)
    except InputError as error:
        answers.write(json.dumps([str(error)]).encode() + b"\n")
        return
    exchange = _Exchange(Path(path), env.spec, count, slice(start, stop))
    with suppress(BrokenPipeError):  # the parent is gone
        answers.write(b"[]\n")
        for line in sys.stdin:
            try:
                answer: list[str] | str = _obey(env, exchange, *json.loads(line))
            except InputError as error:
                answer = str(error)
            answers.write(json.dumps(answer).encode() + b"\n")
    env.close()
