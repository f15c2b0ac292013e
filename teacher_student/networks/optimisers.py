"""Gradient descent on one network: the optimiser, its schedule and clipping."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from ..hardware import has_native_bfloat16, one_thread
from ..memory.history import LAST_ACTION, PLACE
from ..memory.recurrence import Sequences
from ..seeds import derive_seed
from ..settings import Count, Whole
from ..state import State, join
from . import Network, NetworkSettings
from .update_rules import SGD, Adam, Muon, Rate, RMSProp, Rule, Slot, clip_norm

_SMALL_UPDATE = 5_000_000  # weights × rows

Objective = Callable[..., tuple[Tensor, State]]  # gives a loss, and any measurements


class LearnerSettings(NetworkSettings):
    """A network, and how it is fitted to fresh data."""

    optimiser: Literal["adam", "muon", "rmsprop", "sgd"] = "adam"
    """Muon fits the hidden layers, and leaves the rest to Adam. RMSProp is TensorFlow's, as in the thesis."""
    learning_rate: PositiveFloat = 1e-3
    """The rate for fresh targets (the thesis's α_π)."""
    epsilon: PositiveFloat = 1e-8
    """Keeps the optimiser from dividing by zero."""
    schedule: Literal["linear", "cosine", "constant"] = "linear"
    """How every rate falls to zero."""
    schedule_steps: Whole = 0
    """Environment steps over which it falls; 0 for the whole run."""
    max_gradient_norm: NonNegativeFloat = 1.0
    """Clip the gradient to this norm; 0 for no clipping."""
    epochs: Count = 4
    """Passes over each rollout's fresh targets."""
    minibatch: Count = 256
    """Targets in one update (the thesis's M)."""
    sequence_length: Count = 64
    """With memory: the most steps that a gradient passes back through. Also at most a rollout."""


def rate_factor(schedule: str, progress: float) -> float:
    """The share of the initial rate that is left when `progress` of the schedule has passed."""
    progress = min(progress, 1.0)
    return {"constant": 1.0, "linear": 1 - progress, "cosine": (1 + math.cos(math.pi * progress)) / 2}[
        schedule
    ]


class Optimiser:
    """Draws minibatches and steps a network down their losses."""

    def __init__(self, settings: LearnerSettings, network: Network, total_steps: int, seed: int) -> None:
        self._settings = settings
        self._schedule_steps = settings.schedule_steps or total_steps
        self._warm_up_steps, self._peak = 0.0, 1.0
        self._recurrent = network.recurrence is not None
        self._graphs, self._device = network.graphs, network.device
        self._parameters = list(network.parameters())
        products = settings.minibatch * sum(parameter.numel() for parameter in self._parameters)
        self._is_small = products < _SMALL_UPDATE and not (network.convolutional or network.plug_in)
        self._rules = [
            (rule, [(parameter, rule.start(parameter.detach())) for parameter in parameters])
            for rule, parameters in _update_rules(settings, network)
        ]
        self.generator = torch.Generator().manual_seed(derive_seed(seed, "minibatches"))

    def minibatches(self, views: Mapping[str, Tensor], epochs: int | None = None) -> Iterator[Tensor]:
        """Row numbers for every epoch, in parts of even size: a tiny last one would be a noisy update."""
        rows, sequences = len(next(iter(views.values()))), self.sequences(views)
        parts = math.ceil(rows / self._settings.minibatch)
        for _ in range(epochs or self._settings.epochs):
            order = (
                sequences.shuffled(self.generator)
                if sequences
                else torch.randperm(rows, generator=self.generator)
            )
            yield from order.tensor_split(parts)

    def sequences(self, views: Mapping[str, Tensor]) -> Sequences | None:
        """The rows that must stay together, if the network has memory."""
        if not self._recurrent:
            return None
        return Sequences(views[PLACE], views[LAST_ACTION], self._settings.sequence_length)

    def threads(self) -> AbstractContextManager[None]:
        """To fit in. Sharing a small update among threads costs more than it gains."""
        return one_thread() if self._is_small else nullcontext()

    def ease_in(self, steps: float, peak: float) -> None:
        """Let the rate rise from zero in so many steps, to the share `peak` of what it would be."""
        self._warm_up_steps, self._peak = steps, peak

    def warmth(self, steps: int) -> float:
        """How much of the warm-up has passed, from 0 to 1."""
        return min(steps / self._warm_up_steps, 1.0) if self._warm_up_steps else 1.0

    def descend(self, objective: Objective, *arguments: Any, rate: float, steps: int) -> State:
        """One update down `objective(*arguments)`, at `rate` as the schedule has it after so many steps."""
        rate *= rate_factor(self._settings.schedule, steps / self._schedule_steps) * self.warmth(steps)
        rate *= self._peak
        if not self._graphs:
            return self._update(objective, arguments, rate)
        return self._graphs.call(
            self._update, objective, arguments, torch.full((), rate, device=self._device)
        )

    def _update(self, objective: Objective, arguments: tuple[Any, ...], rate: Rate) -> State:
        loss, measured = objective(*arguments)
        loss.backward()
        with torch.no_grad():
            # A user's network may have parameters that are frozen or unused.
            gradients = [gradient for each in self._parameters if (gradient := each.grad) is not None]
            if self._settings.max_gradient_norm:
                clip_norm(gradients, self._settings.max_gradient_norm)
            for rule, members in self._rules:
                slots = [Slot(each, each.grad, moments) for each, moments in members if each.grad is not None]
                if slots:
                    rule.step(slots, rate)
        for parameter in self._parameters:
            parameter.grad = None
        return measured

    def get_state(self) -> State:
        return {**self._moments(), "generator": self.generator.get_state()}

    def set_state(self, state: State) -> None:
        self.generator.set_state(state["generator"].clone())
        for key, moment in self._moments().items():
            moment.copy_(state.get(key, moment))  # before format 4, a parameter that never learned has none

    def _moments(self) -> State:
        return join(
            {
                f"{number}.{index}": moments
                for number, (_, members) in enumerate(self._rules)
                for index, (_, moments) in enumerate(members)
            }
        )


def _update_rules(settings: LearnerSettings, network: Network) -> list[tuple[Rule, Sequence[Tensor]]]:
    """Each rule, and its parameters."""
    parameters, adam = list(network.parameters()), Adam(settings.epsilon)
    if settings.optimiser == "sgd":
        return [(SGD(), parameters)]
    if settings.optimiser == "rmsprop":
        return [(RMSProp(settings.epsilon), parameters)]
    hidden = {weight for weight in parameters if weight.ndim > 1} - {network.head.weight}
    if settings.optimiser == "adam" or not hidden:
        return [(adam, parameters)]
    native = settings.precision != "float32" and has_native_bfloat16(network.device)
    return [
        (Muon(torch.bfloat16 if native else torch.float32), [each for each in parameters if each in hidden]),
        (adam, [each for each in parameters if each not in hidden]),
    ]
