"""Plays one whole episode in each copy of a game: a hand, in poker."""

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from . import distributions
from .environment import Array, Environment, EnvSettings, Observation, blank_observation, join_observations
from .hardware import one_thread
from .memory.history import History, with_history
from .rollout import Actor, Collector, Rollout
from .seeds import derive_seed, episode_seeds
from .state import Parts, State, gather, restore

Player = Callable[[Array, Observation[Array]], Tensor]
"""Masked logits for some of the copies, given their numbers and their observations."""


class Turn(NamedTuple):
    """One decision in each of the copies that are still playing."""

    copies: Array
    observation: Observation[Array]
    logits: Tensor
    actions: Tensor
    rewards: Array  # [all copies, seats]
    ended: Array  # [all copies]


def as_player(actor: Actor) -> Player:
    return lambda _, observation: actor.logits(observation.map(torch.from_numpy))


def either(first: Player, second: Player, is_first: Callable[[Array, Observation[Array]], Array]) -> Player:
    """One player made of two, each of which is shown only the decisions that it takes."""

    def play(copies: Array, observation: Observation[Array]) -> Tensor:
        firsts = is_first(copies, observation)
        logits = torch.empty(observation.mask.shape)
        for player, own in ((first, firsts), (second, ~firsts)):
            if own.all():
                return player(copies, observation)
            if own.any():
                logits[torch.from_numpy(own)] = player(copies[own], observation.map(itemgetter(own)))
        return logits

    return play


def play_out(env: Environment, seeds: Array, player: Player, generator: torch.Generator) -> Iterator[Turn]:
    """Play an episode for each seed, of which there are at most `env.count`."""
    playing = np.arange(env.count) < len(seeds)
    observation = env.reset(np.resize(seeds, env.count), playing)
    chosen, history = np.zeros(env.count, np.int64), History(env.spec, env.count)
    while len(copies := np.flatnonzero(playing)):
        seen = history.mark(observation).map(itemgetter(copies))
        logits = player(copies, seen)
        actions = distributions.sample(logits, generator)
        chosen[copies] = actions.numpy()
        history.note(chosen)
        observation, rewards, terminated, truncated = env.step(chosen)
        playing = playing & ~(terminated | truncated)
        yield Turn(copies, seen, logits, actions, rewards.copy(), ~playing)


class HandCollector:
    """Gathers rollouts of whole hands, so that one policy plays each hand from start to finish."""

    def __init__(self, env: Environment, seed: int) -> None:
        self._env = env
        self._seed = seed
        self._generator = torch.Generator().manual_seed(derive_seed(seed, "actions"))
        self._played = np.array(0)
        self.restarted = False  # no hand is under way between rollouts

    def next_size(self, length: int, steps_left: int) -> int:
        """The number of hands in the next rollout."""
        return min(self._env.count, steps_left)

    def steps_in(self, hands: int) -> int:
        return hands

    def collect(self, hands: int, actors: list[tuple[Actor, int]]) -> tuple[Rollout, list[float]]:
        """A rollout, and seat 0's score in each hand. Each actor plays both seats of so many copies."""
        env, ((first, count), (second, _)) = self._env, actors
        player = either(as_player(first), as_player(second), lambda copies, _: copies < count)
        seeds = episode_seeds(self._seed, "training", self._played + np.arange(hands))
        self._played += hands
        with one_thread():
            turns = list(play_out(env, seeds, player, self._generator))
        places = np.concatenate([time * env.count + turn.copies for time, turn in enumerate(turns)])
        actions = torch.cat([turn.actions for turn in turns])
        rewards = np.stack([turn.rewards for turn in turns])
        terminated = torch.from_numpy(np.stack([turn.ended for turn in turns]))
        rollout = Rollout(
            join_observations([turn.observation for turn in turns]).map(torch.from_numpy),
            torch.from_numpy(places),
            actions,
            distributions.log_probability(torch.cat([turn.logits for turn in turns]), actions),
            torch.from_numpy(rewards),
            terminated,
            torch.zeros_like(terminated),
            blank_observation(with_history(env.spec), 0).map(torch.from_numpy),
        )
        return rollout, rewards[:, :hands, 0].sum(0).tolist()

    def get_state(self) -> State:
        return gather(self._parts())

    def set_state(self, state: State) -> None:
        restore(self._parts(), state)

    def _parts(self) -> Parts:
        return {"generator": self._generator, "played": self._played}


def collector_for(settings: EnvSettings, env: Environment, seed: int) -> Collector | HandCollector:
    return (HandCollector if settings.plays_hands else Collector)(env, seed)
