"""Saved state is a flat table of named tensors, which safetensors stores without pickle."""

from collections.abc import Mapping, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
import torch
from torch import Tensor, nn

from .environment import Array, Observation

State = dict[str, Tensor]
UNDER_WAY = "(under way)"  # in the key of whatever only `resume` needs, so `set_state` may not be given it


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


Parts = Mapping[str, Stateful | nn.Module | torch.Generator | Array | None]


def gather(parts: Parts) -> State:
    """The state of each part, under its name."""
    state: State = {}
    for name, each in parts.items():
        if isinstance(each, np.ndarray):
            state[name] = torch.from_numpy(each)
        elif isinstance(each, torch.Generator):
            state[name] = each.get_state()
        elif each is not None:
            state |= join({name: each.state_dict() if isinstance(each, nn.Module) else each.get_state()})
    return state


def restore(parts: Parts, state: State) -> None:
    """Give each part what `gather` took from it."""
    for name, each in parts.items():
        own = part(state, name)
        if each is None or (UNDER_WAY in name and not own and name not in state):
            continue
        if isinstance(each, np.ndarray):
            torch.from_numpy(each).copy_(state[name].view(each.shape))
        elif isinstance(each, torch.Generator):
            each.set_state(state[name].clone())
        elif isinstance(each, nn.Module):
            each.load_state_dict(own)
        else:
            each.set_state(own)


def lasting(state: State) -> State:
    """What is worth keeping once training is over."""
    return {key: tensor for key, tensor in state.items() if UNDER_WAY not in key}


def join(parts: Mapping[str, State]) -> State:
    """One table, with each part's name before its keys."""
    return {f"{name}.{key}": tensor for name, part in parts.items() for key, tensor in part.items()}


def part(state: State, name: str) -> State:
    """What `join` was given under this name."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): tensor for key, tensor in state.items() if key.startswith(prefix)}


def stack(states: Sequence[State]) -> State:
    """Many tables with the same keys as one, in which each key's tensors lie end to end."""
    keys = states[0] if states else {}
    rows = {key: torch.cat([state[key] for state in states]) for key in keys}
    lengths = {key: torch.tensor([len(state[key]) for state in states]) for key in keys}
    return join({"rows": rows, "lengths": lengths})


def unstack(stacked: State) -> list[State]:
    lengths = part(stacked, "lengths")
    columns = [stacked[f"rows.{key}"].split(sizes.tolist()) for key, sizes in lengths.items()]
    return [dict(zip(lengths, map(Tensor.clone, row), strict=True)) for row in zip(*columns, strict=True)]


def observation_state(observation: Observation[Tensor]) -> State:
    # The views are numbered, because a file does not keep them in order.
    views = {f"{index:04}.{name}": view for index, (name, view) in enumerate(observation.views.items())}
    return join({"views": views}) | {name: getattr(observation, name) for name in ("mask", "seat", "first")}


def observation_from(state: State) -> Observation[Tensor]:
    views = {key.partition(".")[2]: view for key, view in sorted(part(state, "views").items())}
    return Observation(views, state["mask"], state["seat"], state["first"])
