"""Where jobs run: on this machine's cores and GPUs, or on the workers of a Dask scheduler."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import NamedTuple

import torch

from ..config import Config
from ..configuring.footprint import bytes_needed, room_on
from ..errors import InputError, needing
from ..hardware import choose_device
from ..stepping.parallel import usable_cores
from .grid import learning_settings
from .launching import Order, launch, stop

_PROCESS_BYTES = 600e6  # of Python and torch
_CONNECT_SECONDS = 10
Submit = Callable[[Order], "Future[str | None]"]


class Share(NamedTuple):
    """How a machine is divided among runs."""

    cores: int  # of each run
    slots: list[str | None]  # one for each run at a time: the GPU that it sees, or None for no limit


def cores_asked(configs: Sequence[Config], cores: int | None) -> int:
    if cores is not None and cores < 1:
        raise InputError(f"cores must be 1 or more (got {cores}).")
    return max(cores or 1, *(config.env.workers for config in configs))


def share_machine(configs: Sequence[Config], cores: int | None) -> Share:
    """As many runs at a time as the cores and the memory allow, and at most one on each GPU."""
    each, slots = cores_asked(configs, cores), _gpu_slots(configs)
    if slots and cores is None:
        each = max(each, usable_cores() // len(slots))
    cpu = torch.device("cpu")
    largest = _PROCESS_BYTES + max(bytes_needed(config, cpu) for config in configs)
    count = max(1, min(usable_cores() // each, int(room_on(cpu) // largest)))
    return Share(each, slots[:count] or [None] * count)


def _gpu_slots(configs: Sequence[Config]) -> list[str | None]:
    settings = (pair for config in configs for pair in learning_settings(config).items())
    names = {value for key, value in settings if key.endswith(".device") and ".arguments." not in key}
    kinds = {choose_device(name).type for name in names} - {"cpu"}
    if not kinds:
        return []
    if "mps" in kinds or any(":" in name for name in names):  # a run that numbers its GPUs needs them all
        return [None]
    count, visible = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return [*(visible.split(",")[:count] if visible else map(str, range(count)))]


@contextmanager
def local_pool(share: Share, sweep: str) -> Iterator[Submit]:
    free: SimpleQueue[str | None] = SimpleQueue()
    for slot in share.slots:
        free.put(slot)

    def in_a_slot(order: Order) -> str | None:
        slot = free.get()
        try:
            return launch(order, slot)
        finally:
            free.put(slot)

    with ThreadPoolExecutor(len(share.slots)) as threads:
        try:
            yield lambda order: threads.submit(in_a_slot, order)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            stop(sweep)


@contextmanager
def dask_pool(address: str, sweep: str) -> Iterator[Submit]:
    """The scheduler gives the job of a lost worker to another, which resumes it."""
    with needing("dask", "A scheduler"):
        from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            logging.getLogger(__package__).warning("%s has no workers yet. The runs wait for one.", address)
        executor = client.get_executor(pure=False)
        try:
            yield lambda order: executor.submit(launch, order)
        finally:
            # If the scheduler is gone, its workers leave by themselves.
            with suppress(OSError, RuntimeError):
                client.run(stop, sweep, on_error="ignore")
