"""Chooses the device and the precision that a network runs in."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import torch

from .errors import InputError


def choose_device(name: str) -> torch.device:
    """The named device, or for "auto" the first there is of CUDA, MPS and the CPU."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    chosen = {"auto": present[0], "cuda": "cuda:0"}.get(name, name)
    if chosen not in present:
        raise InputError(f"Device {name!r} is not available. This machine has: {', '.join(present)}.")
    return torch.device(chosen)


def has_native_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    if device.type == "cpu":
        capabilities = torch.cpu.get_capabilities()
        return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return False


def use_bfloat16(precision: str, device: torch.device, convolutional: bool) -> bool:
    """For "auto", only convolutions gain more from bfloat16 than the casts cost."""
    if precision == "bfloat16" and not has_native_bfloat16(device):
        raise InputError(f'Device {str(device)!r} has no native bfloat16. Use precision = "auto".')
    return precision == "bfloat16" or (precision == "auto" and convolutional and has_native_bfloat16(device))


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """To a GPU it goes through pinned memory, so that the CPU waits neither for it nor for earlier work."""
    if tensor.device == device:
        return tensor
    if device.type == "cuda" and tensor.is_cpu:
        return tensor.contiguous().pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def describe_hardware() -> dict[str, object]:
    return {
        "system": platform.platform(),
        "python": platform.python_version(),
        "processor": torch.cpu.get_capabilities().get("cpu_name", platform.machine()),
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "memory_bytes": psutil.virtual_memory().total,
        "gpus": [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())],
    }


@contextmanager
def one_thread() -> Iterator[None]:
    """For acting: idle torch threads spin, on the cores that the environment workers need."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
