"""The supervised half: fits a policy to targets, whoever made them (thesis Algorithm 1)."""

import math
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from typing import Annotated, Literal, Self

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator
from torch import Tensor

from . import distributions
from .buffers.recent import TargetBuffer
from .buffers.reservoir import Reservoir
from .environment import EnvSpec
from .errors import InputError
from .hardware import send
from .networks.optimisers import LearnerSettings, Optimiser
from .policy import Policy
from .settings import Count, Fraction, Names, Whole
from .state import Parts, State, gather, restore
from .targets import LOSSES, Targets

_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly between whole numbers


class FitSettings(LearnerSettings):
    """How a policy is fitted to targets."""

    loss: Literal["cross-entropy", "squared-error", "best-action", "kl", "reverse-kl"] = "squared-error"
    """How targets are fitted; see [the losses](algorithm.md#losses). For the student of a teacher that labels
    with a policy of its own, the default is cross-entropy."""
    temperature: PositiveFloat = 1.0
    """τ: target logits are divided by this first."""
    policy_weight: PositiveFloat = 1.0
    """Multiplies the policy's loss, before the gradient is clipped."""
    value_rate: NonNegativeFloat = Field(default_factory=lambda given: given["learning_rate"])
    """The rate for the value head's squared error (α_v). Default: `learning_rate`."""
    hint_weight: NonNegativeFloat = 3.0
    """For a student with memory: the weight of its error in guessing the views that only the teacher has."""
    buffer: Literal["recent", "reservoir"] = "recent"
    """Fit fresh targets, then reuse recent ones; or only fit the weighted average of all there have been."""
    reuse: Whole = 0
    """Updates on stored targets after each rollout (n_r)."""
    reuse_from: Fraction = 0.0
    """The part of the run after which they begin. A teacher's first targets are seldom worth repeating."""
    reuse_rate: PositiveFloat = Field(default_factory=lambda given: given["learning_rate"])
    """The rate for those updates (α_π′). Default: `learning_rate`."""
    lifetime: Whole = 100
    """Targets kept for each environment. Outside poker, most teachers give one for each step. With `refresh`,
    the steps after which a target is recomputed, and 0 for at every use."""
    reservoir_updates: Count = 2
    """Updates on a reservoir after each rollout, at `reuse_rate`. They replace `epochs` and `reuse`."""
    capacity: Annotated[Count, Field(ge=4)] = 2_000_000
    """The most rows in a reservoir."""


class StudentSettings(FitSettings):
    """The [student] table."""

    view: Names = Field(default=[])
    """The views that the student may see. Required if the environment has several."""
    refresh: Whole = 0
    """Steps of each environment whose experience is kept, so that `reuse` can recompute stale targets."""
    start_from: str = ""
    """The folder of an earlier run, whose student's network and weights this one begins with."""
    warm_up: Fraction = 0.2
    """With `start_from`: the part of the run in which the rates rise from zero and the teacher takes over.
    On Atari, 1."""
    rate_share: PositiveFloat = 1.0
    """With `start_from`: multiplies every rate. On Atari, 0.5."""

    @model_validator(mode="after")
    def _refresh_has_a_use(self) -> Self:
        if self.refresh and (not self.reuse or self.buffer == "reservoir"):
            raise ValueError(
                'refresh recomputes targets for reuse, so it needs reuse above 0 and buffer = "recent".'
            )
        return self


class Student:
    """A policy with its optimiser and target buffer. `spec` holds its own views and no others."""

    def __init__(
        self,
        settings: FitSettings,
        spec: EnvSpec,
        environments: int,
        total_steps: int,
        seed: int,
        role: str = "student",
    ) -> None:
        self._settings = settings
        self.policy = Policy(settings, spec, seed, role)
        if self.policy.memory and settings.buffer == "reservoir":
            raise InputError(
                f'A reservoir merges decisions, and keeps no sequences. Give the {role} memory = "none".'
            )
        if settings.reuse and not settings.lifetime and not getattr(settings, "refresh", 0):
            raise InputError(f"With lifetime = 0 and no refresh, the {role} has no targets to reuse.")
        self._reuse_from = settings.reuse_from * total_steps
        self._start: Policy | None = None
        self._optimiser = Optimiser(settings, self.policy.network, total_steps, seed)
        self._buffer: TargetBuffer | Reservoir = (
            Reservoir(settings.capacity, self._optimiser.generator)
            if settings.buffer == "reservoir"
            else TargetBuffer(settings.lifetime, environments)
        )

    def hold_on(self, steps: float, rate_share: float) -> None:
        """Keep to today's policy at first, and go over to the teacher's targets in so many steps."""
        self._optimiser.ease_in(steps, rate_share)
        self._start = deepcopy(self.policy)

    def learn(
        self, targets: Targets, steps: int, refreshed: Iterator[Targets] | None = None
    ) -> dict[str, Tensor]:
        """Fit fresh targets, then reuse stored or `refreshed` ones. Returns means over the first.

        They are on its device: nothing here waits for that, unless it has memory or a reservoir.
        """
        with self._optimiser.threads():
            return self._learn(self._own(targets, steps), steps, refreshed)

    def _learn(self, targets: Targets, steps: int, refreshed: Iterator[Targets] | None) -> dict[str, Tensor]:
        settings = self._settings
        self.policy.network.observe(targets.inputs.views)
        if settings.buffer == "reservoir":
            measured = self._reuse(targets, settings.reservoir_updates, steps, compare=True)
        else:
            batches = list(self._optimiser.minibatches(targets.inputs.views))
            # Only the first epoch shows how far the student is from targets that it has not yet fitted.
            first_epoch = len(batches) // settings.epochs
            measured = [
                self._update(targets.select(rows), settings.learning_rate, steps, number < first_epoch)
                for number, rows in enumerate(batches)
            ]
            reuses = steps >= self._reuse_from
            if refreshed and reuses:
                for batch in islice(self._minibatches_of(refreshed, steps), settings.reuse):
                    self._update(batch, settings.reuse_rate, steps)
            elif settings.reuse and reuses:
                self._reuse(targets, settings.reuse, steps)
        return {
            name: torch.stack([update[name] for update in measured if name in update]).mean()
            for name in measured[0]
        }

    def _own(self, targets: Targets, steps: int) -> Targets:
        """The targets with this student's inputs alone, on its device."""
        inputs, logits = targets.inputs.only(self.policy.inputs), targets.logits / self._settings.temperature
        if self._start and (warmth := self._optimiser.warmth(steps)) < 1:
            taught = torch.arange(len(targets)) * _GOLDEN_RATIO % 1 < warmth**2
            logits = logits.where(taught[:, None], self._start.logits(inputs))
        device = self.policy.network.device
        return replace(targets, inputs=inputs, logits=logits).map(
            lambda tensor: send(tensor.detach(), device)
        )

    def _minibatches_of(self, stream: Iterator[Targets], steps: int) -> Iterator[Targets]:
        for targets in stream:
            own = self._own(targets, steps)
            yield from map(own.select, self._optimiser.minibatches(own.inputs.views, epochs=1))

    def _reuse(
        self, fresh: Targets, updates: int, steps: int, compare: bool | None = None
    ) -> list[dict[str, Tensor]]:
        self._buffer.add(replace(fresh, values=None))  # the thesis fits values only when fresh
        rate = self._settings.reuse_rate
        return [self._update(batch, rate, steps, compare) for batch in islice(self._draws(), updates)]

    def _draws(self) -> Iterator[Targets]:
        """Minibatches of stored targets, without end. With memory, they are made of whole sequences."""
        size, generator = self._settings.minibatch, self._optimiser.generator
        if isinstance(self._buffer, TargetBuffer):
            stored = self._buffer.stored()
            while sequences := self._optimiser.sequences(stored.inputs.views):
                parts = sequences.shuffled(generator).tensor_split(math.ceil(len(stored) / size))
                yield from map(stored.select, parts)
        while True:
            yield self._buffer.sample(size, generator)

    def _update(
        self, targets: Targets, rate: float, steps: int, compare: bool | None = None
    ) -> dict[str, Tensor]:
        value_weight = self._settings.value_rate / rate
        return self._optimiser.descend(self._loss, targets, value_weight, compare, rate=rate, steps=steps)

    def _loss(self, targets: Targets, value_weight: float, compare: bool | None) -> tuple[Tensor, State]:
        """The whole loss. It measures nothing unless it is told whether to `compare`."""
        logits, values, guesses = self.policy.forward(targets.inputs)
        target_logits = distributions.masked(targets.logits, targets.inputs.mask)
        loss = (targets.weights * LOSSES[self._settings.loss](target_logits, logits)).mean()
        parts = {"policy_loss": loss.detach()}
        loss = self._settings.policy_weight * loss
        if targets.values is not None:
            value_loss = (targets.weights * (values - targets.values).square()).mean()
            parts["value_loss"] = value_loss.detach()
            # One trunk takes one step, so the value's own rate enters as a weight.
            loss = loss + value_weight * value_loss
        if targets.hints is not None:
            hint_loss = (guesses - targets.hints).square().mean()
            parts["hint_loss"] = hint_loss.detach()
            loss = loss + self._settings.hint_weight * hint_loss
        if compare is None:
            return loss, {}
        measured = {
            "policy_loss": parts["policy_loss"],
            "entropy": distributions.entropy(logits.detach()).mean(),
        }
        return loss, measured | (_comparison(targets, logits.detach()) if compare else {}) | parts

    def get_state(self) -> State:
        return self.policy.get_state() | gather(self._parts())

    def set_state(self, state: State) -> None:
        self.policy.set_state(state)
        restore(self._parts(), state)

    def _parts(self) -> Parts:
        return {"optimiser": self._optimiser, "buffer": self._buffer, "start": self._start}


def _comparison(targets: Targets, logits: Tensor) -> dict[str, Tensor]:
    target_logits = distributions.masked(targets.logits, targets.inputs.mask)
    shares = targets.weights / targets.weights.sum().clamp(min=1e-30)
    return {
        "divergence": shares @ distributions.divergence(target_logits, logits),
        "agreement": shares @ distributions.agreement(target_logits, logits).float(),
    }
