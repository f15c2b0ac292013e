"""Replays work on a GPU as one CUDA graph. A small network's kernels take longer to launch than to run."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor

from ..hardware import send

_PLAIN_CALLS = 2  # in which the libraries set themselves up, as they may not while being recorded
_MOST_GRAPHS = 32  # batches of poker hands come in any size


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    outputs: Any


class Graphs:
    """A graph for each function, shape of its tensors, and value of its other arguments.

    A function must not read from the device, and must change nothing but tensors, in place.
    """

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._calls: Counter[Hashable] = Counter()
        self._recordings: dict[Hashable, _Recording] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts empty, because a graph points at the original's tensors."""
        return Graphs, (self._device,)

    def call[R](self, function: Callable[..., R], *arguments: Any) -> R:
        leaves = _leaves(arguments)
        key = function, *((leaf.shape, leaf.dtype) if isinstance(leaf, Tensor) else leaf for leaf in leaves)
        if key not in self._recordings:
            self._calls[key] += 1
            if self._calls[key] <= _PLAIN_CALLS or len(self._recordings) == _MOST_GRAPHS:
                return function(*arguments)
            self._recordings[key] = self._record(function, arguments)
        graph, inputs, outputs = self._recordings[key]
        for recorded, given in zip(inputs, _tensors(leaves), strict=True):
            recorded.copy_(send(given, self._device))
        graph.replay()
        return cast(R, _map_tensors(Tensor.clone, outputs))  # the next replay overwrites them

    def _record(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> _Recording:
        graph, inputs = torch.cuda.CUDAGraph(), _map_tensors(self._own_copy, arguments)
        # They never run at once, so they can all work in the same memory.
        pool = next((earlier.graph.pool() for earlier in self._recordings.values()), None)
        with (
            torch.cuda.device(self._device),
            torch.cuda.graph(graph, pool, _stream(self._device), capture_error_mode="thread_local"),
        ):
            outputs = function(*inputs)
        return _Recording(graph, _tensors(_leaves(inputs)), outputs)

    def _own_copy(self, tensor: Tensor) -> Tensor:
        return tensor.to(self._device, copy=True)


@cache
def _stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


def _map(function: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, tuple):
        return tuple(_map(function, branch) for branch in tree)
    if isinstance(tree, dict):
        return {name: _map(function, branch) for name, branch in tree.items()}
    return tree.map(function) if hasattr(tree, "map") else function(tree)


def _map_tensors(function: Callable[[Tensor], Tensor], tree: Any) -> Any:
    return _map(lambda leaf: function(leaf) if isinstance(leaf, Tensor) else leaf, tree)


def _leaves(tree: Any) -> list[Any]:
    leaves: list[Any] = []
    _map(leaves.append, tree)
    return leaves


def _tensors(leaves: list[Any]) -> list[Tensor]:
    return [leaf for leaf in leaves if isinstance(leaf, Tensor)]
