"""Gathers experience: who acts, and the record of what happened."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Annotated, Literal, Protocol, runtime_checkable

import numpy as np
import torch
from pydantic import Field, field_validator
from torch import Tensor

from . import distributions
from .environment import (
    Array,
    Environment,
    Observation,
    blank_observation,
    copy_observation,
    join_observations,
    saved_copies,
)
from .hardware import one_thread
from .memory.history import History, with_history
from .seeds import derive_seed, episode_seeds
from .settings import Count, Fraction, Settings
from .state import Parts, State, gather, join, observation_from, observation_state, part, restore


@runtime_checkable
class Actor(Protocol):
    """Whoever can play: the student, and some teachers."""

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        """Masked logits [count, actions] on the CPU, for one step of every environment."""


def remembers(actor: Actor) -> bool:
    """Whether it must be shown an episode's decisions in order, and cannot judge one out of the blue."""
    return getattr(actor, "remembers", False)


class RolloutSettings(Settings):
    """The [rollout] table."""

    length: Count = 32
    """Steps of each environment between updates. Poker ignores it, and plays one hand in each."""
    actor: Literal["auto", "student", "teacher", "schedule"] = "auto"
    """Who acts; "auto" is "schedule" if the teacher can act, else "student"."""
    handover: Annotated[list[Fraction], Field(min_length=2, max_length=2)] = [0.5, 0.8]
    """For "schedule": the parts of the run between which the student takes over the environments."""

    @field_validator("handover")
    @classmethod
    def _in_order(cls, handover: list[float]) -> list[float]:
        if handover[0] > handover[1]:
            raise ValueError(f"the start must not be after the end (got {handover}).")
        return handover

    def student_share(self, progress: float, teacher_can_act: bool) -> float:
        """The share of the environments in which the student acts, when `progress` of the run has passed."""
        start, end = self.handover
        if self.actor == "teacher":
            return 0.0
        if self.actor == "student" or not teacher_can_act or progress >= end:
            return 1.0
        return 0.0 if progress <= start else (progress - start) / (end - start)


@dataclass(frozen=True)
class Rollout:
    """Consecutive steps of every environment, on the CPU.

    What belongs to a decision has one row for each, in order of time. What happened next is on a grid of
    [time, environments], in which a hand that ends early leaves gaps.
    """

    observations: Observation[Tensor]  # the decisions, then those that the next rollout will begin with
    places: Tensor  # of the observations on the grid, as time × environments + environment
    actions: Tensor  # [decisions]
    log_probabilities: Tensor  # [decisions]: of the actions, under whoever chose them
    rewards: Tensor  # [time, environments, seats], unclipped
    terminated: Tensor  # [time, environments]; true in the gaps
    truncated: Tensor
    cut_off: Observation[Tensor]  # the last observations of truncated episodes, in the order of `truncated`

    def decisions(self) -> Observation[Tensor]:
        """The observations that were acted on."""
        return self.observations.map(lambda tensor: tensor[: len(self.actions)])

    def only(self, views: Sequence[str]) -> Rollout:
        return replace(self, observations=self.observations.only(views), cut_off=self.cut_off.only(views))

    def on_grid(self, rows: Tensor) -> Tensor:
        """A number for each decision or observation → [time + 1, environments], with zeros in the gaps."""
        times, environments = self.terminated.shape
        grid = rows.new_zeros((times + 1) * environments).index_copy_(0, self.places[: len(rows)], rows)
        return grid.view(times + 1, environments)

    def at_decisions(self, grid: Tensor) -> Tensor:
        """[time, environments, ...] → [decisions, ...]."""
        return grid.flatten(0, 1).index_select(0, self.places[: len(self.actions)])

    def as_state(self) -> State:
        columns = {name: column for name, column in vars(self).items() if isinstance(column, Tensor)}
        seen = {
            "observations": observation_state(self.observations),
            "cut_off": observation_state(self.cut_off),
        }
        return join({**seen, "columns": columns})

    @staticmethod
    def from_state(state: State) -> Rollout:
        seen, cut_off = (observation_from(part(state, name)) for name in ("observations", "cut_off"))
        return Rollout(seen, cut_off=cut_off, **part(state, "columns"))


class Collector:
    """Plays on from where the last rollout stopped, and keeps the score."""

    def __init__(self, env: Environment, seed: int) -> None:
        self._env = env
        self._seed = seed
        self._generator = torch.Generator().manual_seed(derive_seed(seed, "actions"))
        self._started = np.array(0)
        self.restarted = False
        self._scores = np.zeros(env.count)
        self._history = History(env.spec, env.count)
        self._observation = self._reset(np.ones(env.count, bool))

    def next_size(self, length: int, steps_left: int) -> int:
        """The length of the next rollout."""
        return min(length, steps_left // self._env.count)

    def steps_in(self, length: int) -> int:
        return length * self._env.count

    def collect(self, length: int, actors: list[tuple[Actor, int]]) -> tuple[Rollout, list[float]]:
        """A rollout, and seat 0's score in each episode that ended. Each actor plays so many environments."""
        env, spec = self._env, with_history(self._env.spec)
        seen = blank_observation(spec, length + 1, env.count)
        observations = seen.map(torch.from_numpy)
        logits = torch.empty(length, env.count, env.spec.actions)
        actions = torch.empty(length, env.count, dtype=torch.int64)
        rewards = np.empty((length, env.count, env.spec.seats), np.float32)
        terminated, truncated = np.empty((2, length, env.count), bool)
        cut_off = [blank_observation(spec, 0)]
        scores: list[float] = []

        copy_observation(self._observation, seen, 0)
        with one_thread():
            for time in range(length):
                logits[time] = _ask(actors, observations.map(itemgetter(time)))
                actions[time] = chosen = distributions.sample(logits[time], self._generator)
                self._history.note(chosen.numpy())
                observation, rewards[time], terminated[time], cut = env.step(chosen.numpy())
                self._observation = self._history.mark(observation)
                truncated[time] = cut & ~terminated[time]
                self._scores += rewards[time, :, 0]
                if (ended := terminated[time] | truncated[time]).any():
                    cut_off.append(self._observation.map(itemgetter(truncated[time])))
                    scores += self._scores[ended].tolist()
                    self._observation = self._reset(ended)
                copy_observation(self._observation, seen, time + 1)

        rollout = Rollout(
            observations.map(lambda tensor: tensor.flatten(0, 1)),
            torch.arange((length + 1) * env.count),
            actions.flatten(),
            distributions.log_probability(logits, actions).flatten(),
            torch.from_numpy(rewards),
            torch.from_numpy(terminated),
            torch.from_numpy(truncated),
            join_observations(cut_off).map(torch.from_numpy),
        )
        return rollout, scores

    def get_state(self) -> State:
        saved = saved_copies(self._env)
        copies: Parts = {
            "copies": np.frombuffer(bytearray().join(saved), np.uint8),
            "lengths": np.array([*map(len, saved)], np.int64),
        }
        seen = observation_state(self._observation.map(torch.tensor))
        return gather({**self._parts(), **copies}) | join({"observation": seen})

    def set_state(self, state: State) -> None:
        """If the environment does not come back to where it was, its episodes begin anew."""
        restore(self._parts(), state)
        saved = [copy.numpy().tobytes() for copy in state["copies"].split(state["lengths"].tolist() or [0])]
        self.restarted = len(state["lengths"]) != self._env.count
        if not self.restarted:
            self._observation = self._history.mark(self._env.set_state(saved))
            seen = observation_state(self._observation.map(torch.tensor))
            self.restarted = not all(seen[key].equal(was) for key, was in part(state, "observation").items())
        if self.restarted:
            self._observation = self._reset(np.ones(self._env.count, bool))

    def _parts(self) -> Parts:
        own: Parts = {"generator": self._generator, "started": self._started, "scores": self._scores}
        return {**own, **self._history.arrays()}

    def _reset(self, which: Array) -> Observation[Array]:
        episodes = self._started + which.cumsum() - 1
        self._started += int(which.sum())
        self._scores[which] = 0
        return self._history.mark(self._env.reset(episode_seeds(self._seed, "training", episodes), which))


def _ask(actors: list[tuple[Actor, int]], observation: Observation[Tensor]) -> Tensor:
    """Each actor's logits for its environments. It is shown all, and the rest of its answer is dropped."""
    parts, start = [], 0
    for actor, count in actors:
        if count:
            parts.append(actor.logits(observation)[start : start + count])
        start += count
    return torch.cat(parts)
