"""One turn-based game of PettingZoo."""

from typing import Any

import numpy as np
import pettingzoo
from gymnasium import spaces
from pettingzoo.env_registry.exceptions import FailedToImport

from teacher_student.errors import InputError, unknown

from .batch import Decision, Outcome, vector_decision, vector_spec

_MASK = "action_mask"


def make_pettingzoo(name: str) -> Any:
    if name not in pettingzoo.aec_registry:
        raise unknown("PettingZoo game", name, pettingzoo.aec_registry)
    try:
        return pettingzoo.make("aec", name)
    except (FailedToImport, ImportError) as error:
        raise InputError(
            f"{name} lacks a module: {error.__cause__ or error}. Install what PettingZoo needs for it."
        ) from None


class PettingZooGame:
    def __init__(self, env: Any) -> None:
        self._env, self._agents = env, list(env.possible_agents)
        choices = [env.action_space(agent) for agent in self._agents]
        if not all(isinstance(space, spaces.Discrete) and space.start == 0 for space in choices):
            raise InputError(f"Only discrete actions from 0 are supported, and {env} has {choices[0]}.")
        self._actions = [int(space.n) for space in choices]
        self._spaces = [_without_mask(env.observation_space(agent)) for agent in self._agents]
        self.spec = vector_spec([spaces.flatdim(space) for space in self._spaces], max(self._actions))

    @property
    def rlcard(self) -> Any:
        return getattr(self._env.unwrapped, "env", None)  # a seeded reset replaces it

    def reset(self, seed: int) -> None:
        self._env.reset(seed=seed)

    def step(self, action: int) -> Outcome:
        env = self._env
        env.step(action)
        rewards = [env.rewards.get(agent, 0.0) for agent in self._agents]
        while not all(map(self.is_done, env.agents)):
            if not self.is_done(env.agent_selection):
                return Outcome(rewards, False)
            env.step(None)  # one player leaves, and the others go on
        terminated = all(env.terminations.values())
        return Outcome(rewards, terminated, not terminated)

    def observe(self) -> Decision:
        agent = self._env.agent_selection
        seat, seen = self._agents.index(agent), self._env.observe(agent)
        holder = seen if isinstance(seen, dict) and _MASK in seen else self._env.infos[agent]
        legal = np.flatnonzero(holder.get(_MASK, np.ones(self._actions[seat]))).tolist()
        return vector_decision(self.spec, np.asarray(spaces.flatten(self._spaces[seat], seen)), legal, seat)

    def is_done(self, agent: str) -> bool:
        return bool(self._env.terminations[agent] or self._env.truncations[agent])

    def close(self) -> None:
        self._env.close()


def _without_mask(space: spaces.Space[Any]) -> spaces.Space[Any]:
    if isinstance(space, spaces.Dict):
        return spaces.Dict({name: part for name, part in space.items() if name != _MASK})
    return space
