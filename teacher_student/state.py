"""Saved state is a flat table of named tensors, which safetensors stores without pickle."""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable

from torch import Tensor

State = dict[str, Tensor]


@runtime_checkable
class Stateful(Protocol):
    def get_state(self) -> State: ...

    def set_state(self, state: State) -> None: ...


class Stateless:
    """For a teacher that has nothing to save."""

    def get_state(self) -> State:
        return {}

    def set_state(self, state: State) -> None:
        pass


def join(parts: Mapping[str, State]) -> State:
    """One table, with each part's name before its keys."""
    return {f"{name}.{key}": tensor for name, part in parts.items() for key, tensor in part.items()}


def part(state: State, name: str) -> State:
    """What `join` was given under this name."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): tensor for key, tensor in state.items() if key.startswith(prefix)}
