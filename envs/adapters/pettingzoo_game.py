"""One turn-based game of PettingZoo."""

from collections.abc import Mapping, Sequence
from typing import Any

import pettingzoo
from gymnasium.spaces import Dict
from pettingzoo.env_registry.exceptions import FailedToImport

from teacher_student.environment import Sight
from teacher_student.errors import InputError, unknown

from .batch import Decision, Outcome
from .seats import seated_spec, seated_views
from .views import Extras, ViewReader, discrete_actions, scene_of, small_seed


def make_pettingzoo(name: str, arguments: Mapping[str, Any]) -> Any:
    if name not in pettingzoo.aec_registry:
        raise unknown("PettingZoo game", name, pettingzoo.aec_registry)
    try:
        return pettingzoo.make("aec", name, **arguments)
    except (FailedToImport, ImportError) as error:
        raise InputError(
            f"{name} lacks a module: {error.__cause__ or error}. Install what PettingZoo needs for it."
        ) from None


class PettingZooGame:
    def __init__(self, env: Any, views: Sequence[str] | None, flatten: bool) -> None:
        self._env, self._agents = env, list(env.possible_agents)
        self.actions = [discrete_actions(env.action_space(agent)) for agent in self._agents]
        spaces = [env.observation_space(agent) for agent in self._agents]
        keys = {key for space in spaces if isinstance(space, Dict) for key in space}
        # A key that only some players have is all zeros for the others.
        extra = [name for name in views or [] if name not in keys]
        self._readers = [ViewReader(space, extra, self._extras, flatten) for space in spaces]
        self.spec = seated_spec([reader.views for reader in self._readers], max(map(len, self.actions)))
        self._shown = self.spec.only(views)

    @property
    def rlcard(self) -> Any:
        return getattr(self._env.unwrapped, "env", None)  # a seeded reset replaces it

    def reset(self, seed: int) -> None:
        self._env.reset(seed=small_seed(seed))

    def step(self, action: int) -> Outcome:
        env = self._env
        env.step(self.actions[self._agents.index(env.agent_selection)][action])
        rewards = [env.rewards.get(agent, 0.0) for agent in self._agents]
        while not all(map(self.is_done, env.agents)):
            if not self.is_done(env.agent_selection):
                return Outcome(rewards, False)
            env.step(None)  # one player leaves, and the others go on
        terminated = all(env.terminations.values())
        return Outcome(rewards, terminated, not terminated)

    def observe(self) -> Decision:
        agent = self._env.agent_selection
        seat, seen = self._agents.index(agent), (self._env.observe(agent), self._env.infos[agent])
        reader = self._readers[seat]
        views = reader.read(*seen, [name for name in self._shown.views if name in reader.views])
        return Decision(
            seated_views(self._shown, views, seat), reader.legal(*seen, len(self.actions[seat])), seat
        )

    def sight(self) -> Sight:
        return Sight(scene_of(self._env))

    def is_done(self, agent: str) -> bool:
        return bool(self._env.terminations[agent] or self._env.truncations[agent])

    def close(self) -> None:
        self._env.close()

    def _extras(self) -> Extras:
        env = self._env
        self.reset(0)
        return Extras(env.infos[env.agent_selection], env.state, getattr(env, "state_space", None))
