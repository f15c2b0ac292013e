"""One network class for every role: named views in, one vector out."""

import math
from collections.abc import Mapping
from contextlib import nullcontext
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import torch
from pydantic import Field, PositiveFloat, field_validator, model_validator
from torch import Tensor, nn

from ..configuring.registry import network_names
from ..environment import EnvSpec, ViewSpec
from ..errors import InputError, unknown
from ..hardware import choose_device, send, use_bfloat16
from ..memory.history import LAST_ACTION, PLACE, with_last_action
from ..memory.recurrence import Recurrence, sequence_starts
from ..settings import Count, Settings
from .graphs import Graphs
from .plug_ins import PlugIn
from .scaling import Scaler

_HIDDEN = {"auto": [128, 128], "mlp": [128, 128], "thesis": [256], "nature": [512], "residual": [256]}
# (filters, kernel, stride) of each layer
_CONVOLUTIONS = {"thesis": [(16, 8, 4), (32, 4, 2)], "nature": [(32, 8, 4), (64, 4, 2), (64, 3, 1)]}
_SMALLEST_IMAGE = {"thesis": 20, "nature": 36, "residual": 1}
_NUMBERS_PER_PART = 2_000_000
# The settings that decide what a network's weights mean.
ARCHITECTURE = (
    "network",
    "arguments",
    "hidden",
    "memory",
    "memory_size",
    "layer_norm",
    "standardise_inputs",
    "skip_blank_images",
)


class NetworkSettings(Settings):
    network: str = "auto"
    """How images are encoded: "mlp", "thesis", "nature" or "residual"; "auto" is "thesis" if there is one it
    fits, else "mlp". Or [your own](teachers.md#your-own-network), as "file.py:Name" or "module:Name"."""
    arguments: dict[str, Any] = {}
    """Keyword arguments for your own network."""
    hidden: list[Count] = Field(default_factory=lambda given: _HIDDEN.get(given["network"], []))
    """Widths of the fully connected layers. Default: [128, 128] for "auto" and "mlp", [512] for "nature",
    [256] for "thesis" and "residual", and none after your own network."""
    memory: Literal["auto", "none", "gru", "lstm"] = "auto"
    """The recurrent layer. For a student, "auto" is "lstm" if the teacher has a view that it lacks, except in
    poker, whose views hold the whole hand. For other networks it is "none"."""
    memory_size: Count = 64
    """Its width."""
    layer_norm: bool = True
    """Normalise each fully connected layer."""
    output_scale: PositiveFloat = 0.01
    """Multiplies the output layer's first weights. A small one starts near the uniform policy, but passes
    little gradient to the layers below, which SGD does not make up for."""
    standardise_inputs: bool = True
    """Scale inputs by running moments, which removes a still background. If off, bytes are divided by 255."""
    skip_blank_images: bool = False
    """When standardising, take an all-black image as a missing one, and put the mean image in its place."""
    device: Annotated[str, Field(min_length=1)] = "auto"
    """Where it runs: "auto" (CUDA, then MPS, then the CPU), "cpu", "mps", "cuda" or "cuda:N"."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """For "auto", convolutional networks use bfloat16 where the hardware has it."""
    cuda_graphs: bool = True
    """On CUDA, replay each update and each prediction as one graph. Only for a built-in network without
    memory."""

    @field_validator("network")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in _HIDDEN and ":" not in name and name not in network_names():
            raise unknown("network", name, [*_HIDDEN, *network_names()])
        return name

    @model_validator(mode="after")
    def _arguments_have_a_use(self) -> Self:
        if self.arguments and self.network in _HIDDEN:
            raise ValueError(f"arguments are for a network of your own, and {self.network!r} is built in.")
        return self

    @property
    def remembers(self) -> bool:
        return self.memory in ("gru", "lstm")


class Network(nn.Module):
    """Scales and encodes each of its views, joins them, and ends in an MLP. It reads no other view.

    With memory, a recurrent layer follows the MLP's first layer, and the rest of the MLP reads both.
    """

    def __init__(
        self, settings: NetworkSettings, spec: EnvSpec, outputs: int, seed: int, role: str = "student"
    ) -> None:
        super().__init__()
        memory = settings.memory if settings.remembers else None
        views = with_last_action(spec).views if memory else spec.views
        self.views = list(views)
        self.state_view = f"(memory of the {role})"
        self.inputs = [*views, PLACE, self.state_view] if memory else self.views
        self.device = choose_device(settings.device)
        built_in = settings.network in _HIDDEN
        kind = _choose_encoder(settings.network, views) if built_in else "mlp"
        self.convolutional = kind != "mlp"
        self._bfloat16 = use_bfloat16(settings.precision, self.device, self.convolutional)
        replayable = settings.cuda_graphs and self.device.type == "cuda" and built_in and not memory
        self.graphs = Graphs(self.device) if replayable else None
        self._part_rows = 1 + _NUMBERS_PER_PART // sum(math.prod(view.shape) for view in views.values())
        self.scalers = nn.ModuleList(
            Scaler(view, settings.standardise_inputs, settings.skip_blank_images) for view in views.values()
        )
        self._scaling = list(zip(self.views, self.scalers, strict=True))
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.encoders = nn.ModuleList(_encoder(kind, view) for view in views.values())
            self.plug_in = None if built_in else PlugIn(settings.network, settings.arguments, spec.views)
            width = self._features([torch.zeros(1, *view.shape) for view in views.values()]).shape[1]
            widths = [width, *settings.hidden[: 1 if memory else None]]
            self.trunk = _mlp(widths, settings.layer_norm)
            self.recurrence = Recurrence(memory, widths[-1], settings.memory_size) if memory else None
            if memory:
                widths = [widths[-1] + settings.memory_size, *settings.hidden[1:]]
                self.memory_norm = (
                    nn.LayerNorm(settings.memory_size) if settings.layer_norm else nn.Identity()
                )
                self.reader = _mlp(widths, settings.layer_norm)
            self.head = nn.Linear(widths[-1], outputs)
        with torch.no_grad():
            self.head.weight.mul_(settings.output_scale)
            self.head.bias.zero_()
        self.to(self.device)
        self.encoders.to(memory_format=torch.channels_last)

    def forward(self, views: Mapping[str, Tensor]) -> Tensor:
        """Inputs [batch, ...] of any type and on any device → float32 [batch, outputs] on this one's.

        Rows that are one player's decisions in order are unrolled, so gradients pass back through time.
        """
        features = self.encode(views)
        if not self.recurrence:
            return self.read_out(features)
        starts = sequence_starts(views[PLACE], views[LAST_ACTION]).to(self.device)
        return self.read_out(
            features, self.recurrence(features, views[self.state_view].to(self.device), starts)
        )

    def infer(self, views: Mapping[str, Tensor]) -> Tensor:
        """Outputs on the CPU, without gradients. Each row goes on from the memory that it holds."""
        with torch.set_grad_enabled(False):
            outputs = [
                self.graphs.call(self._step, {name: part[name] for name in self.views})
                if self.graphs
                else self._step(part)
                for part in self.parts(views)
            ]
        return (torch.cat(outputs) if outputs[1:] else outputs[0]).cpu()

    def _step(self, views: Mapping[str, Tensor]) -> Tensor:
        features = self.encode(views)
        if not self.recurrence:
            return self.read_out(features)
        states = self.recurrence.step(features, send(views[self.state_view], self.device))
        return self.read_out(features, states[:, : self.recurrence.size])

    def parts(self, views: Mapping[str, Tensor]) -> list[Mapping[str, Tensor]]:
        """A large batch goes through in parts, so that little RAM is needed."""
        if views[self.views[0]].shape[0] <= self._part_rows:
            return [views]
        names = [name for name in self.inputs if name in views]
        columns = (views[name].split(self._part_rows) for name in names)
        return [dict(zip(names, part, strict=True)) for part in zip(*columns, strict=True)]

    def encode(self, views: Mapping[str, Tensor]) -> Tensor:
        """All the work that needs no memory."""
        with torch.autocast(self.device.type, torch.bfloat16) if self._bfloat16 else nullcontext():
            scaled = [scaler.forward(send(views[name], self.device)) for name, scaler in self._scaling]
            hidden = self.trunk.forward(self._features(scaled, learning=torch.is_grad_enabled()))
        # A target is a small step from the outputs, which bfloat16 would round away.
        return hidden.float()

    def _features(self, scaled: list[Tensor], learning: bool = False) -> Tensor:
        features = scaled
        if self.convolutional:
            features = [encoder(view) for encoder, view in zip(self.encoders, scaled, strict=True)]
        if self.plug_in:
            named = dict(zip(self.views, features, strict=True))
            last_action = [named.pop(LAST_ACTION)] if LAST_ACTION in named else []
            features = [self.plug_in(named, learning), *last_action]
        features = [each if each.ndim == 2 else each.reshape(each.shape[0], -1) for each in features]
        return features[0] if len(features) == 1 else torch.cat(features, 1)

    def read_out(self, features: Tensor, remembered: Tensor | None = None) -> Tensor:
        if remembered is not None:
            features = self.reader(torch.cat([features, self.memory_norm(remembered)], 1))
        return self.head.forward(features)

    def observe(self, views: Mapping[str, Tensor]) -> None:
        """Update the input scaling from training data."""
        for name, scaler in self._scaling:
            assert isinstance(scaler, Scaler)
            scaler.observe(views[name])


def _choose_encoder(network: str, views: Mapping[str, ViewSpec]) -> str:
    sides = [min(view.shape[:2]) for view in views.values() if len(view.shape) == 3]
    if network == "auto":
        return "thesis" if min(sides, default=0) >= _SMALLEST_IMAGE["thesis"] else "mlp"
    if network != "mlp" and min(sides, default=0) < (side := _SMALLEST_IMAGE[network]):
        shapes = ", ".join(f"{name} {view.shape}" for name, view in views.items())
        raise InputError(
            f"The {network!r} network needs images (height, width, channels) of at least {side} × {side}, "
            f'but its views are: {shapes}. Use network = "mlp".'
        )
    return network


def _encoder(kind: str, view: ViewSpec) -> nn.Module:
    if kind == "mlp" or len(view.shape) != 3:
        return nn.Identity()
    layers: list[nn.Module] = []
    height, width, channels = view.shape
    if kind == "residual":  # Espeholt et al., 2018
        for filters in (16, 32, 32):
            layers += [nn.Conv2d(channels, filters, 3, padding=1), nn.MaxPool2d(3, 2, padding=1)]
            layers += [_ResidualBlock(filters), _ResidualBlock(filters)]
            channels = filters
        return _Convolutions(*layers, nn.ReLU())
    for filters, kernel, stride in _CONVOLUTIONS[kind]:
        pad_height, height = _cover(height, kernel, stride)
        pad_width, width = _cover(width, kernel, stride)
        layers += [
            nn.Conv2d(channels, filters, kernel, stride, (pad_height, pad_width)),
            nn.ReLU(inplace=True),
        ]
        channels = filters
    return _Convolutions(*layers)


def _cover(size: int, kernel: int, stride: int) -> tuple[int, int]:
    """The least padding with which a strided kernel reaches the far edge, and the size that comes out."""
    padding = next(pad for pad in range(stride) if (size + 2 * pad - kernel) % stride <= pad)
    return padding, (size + 2 * padding - kernel) // stride + 1


def _mlp(widths: list[int], layer_norm: bool) -> _Layers:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        norm = [nn.LayerNorm(outputs)] if layer_norm else []
        layers += [nn.Linear(inputs, outputs), *norm, nn.ReLU()]
    return _Layers(*layers)


class _Layers(nn.Sequential):
    """Skips the hooks of `nn.Module`, which take as long as a small layer does."""

    def forward(self, features: Tensor) -> Tensor:
        for layer in self:
            features = layer.forward(features)
        return features


class _Convolutions(nn.Sequential):
    """Takes and gives channels last, the layout that is fastest, so neither permutation copies."""

    def forward(self, images: Tensor) -> Tensor:
        features: Tensor = super().forward(images.permute(0, 3, 1, 2))  # type: ignore[no-untyped-call]
        return features.permute(0, 2, 3, 1)


class _ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.second(self.first(features.relu()).relu())
        return features + change
