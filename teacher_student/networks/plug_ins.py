"""A user's own network, which stands in for the built-in encoders."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ConfigDict, create_model
from torch import Tensor, nn

from ..configuring.registry import network_factory
from ..configuring.signatures import typed_parameters
from ..environment import ViewSpec
from ..errors import InputError
from ..settings import Settings, validate


class _Arguments(Settings):
    model_config = ConfigDict(strict=False)  # TOML has lists, where a signature may ask for a tuple


class PlugIn(nn.Module):
    """Calls `Name(views, **arguments)` for a module that maps scaled views, by name, to features."""

    def __init__(self, name: str, arguments: Mapping[str, Any], views: Mapping[str, ViewSpec]) -> None:
        super().__init__()
        factory = network_factory(name)
        self.module = factory(dict(views), **_checked(name, factory, arguments))
        if not isinstance(self.module, nn.Module):
            raise InputError(f"{name} should give a torch.nn.Module, but gave {type(self.module).__name__}.")

    def forward(self, views: Mapping[str, Tensor], learning: bool = False) -> Tensor:
        features: Tensor = self.module.train(learning)(views)
        return features.flatten(1)


def _checked(name: str, factory: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments, checked against the annotations of the factory's parameters."""
    parameters = typed_parameters(factory) if callable(factory) else []
    if not parameters:
        raise InputError(
            f"{name} should be a class or a function that takes the views as its first argument."
        )
    fields: dict[str, Any] = {
        each.name: (each.annotation, ... if each.default is each.empty else each.default)
        for each in parameters[1:]
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        and (each.name in arguments or each.default is each.empty)
    }
    known = [f"arguments.{each.name}" for each in parameters[1:]]
    return dict(
        validate(create_model("Arguments", __base__=_Arguments, **fields), arguments, "arguments.", known)
    )
