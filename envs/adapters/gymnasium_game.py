"""One copy of a Gymnasium environment."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import gymnasium

from teacher_student.configuring.imports import import_named
from teacher_student.environment import EnvSpec, Sight
from teacher_student.errors import InputError

from .batch import Decision, Outcome
from .views import Extras, ViewReader, discrete_actions, scene_of, small_seed

# Packages that register their environments when they are imported, by how their ids begin.
_PACKAGES = {"ALE/": "ale_py", "BabyAI-": "minigrid", "MiniGrid-": "minigrid", "popgym-": "popgym"}


def make_gymnasium(id: str, arguments: Mapping[str, Any]) -> Any:
    module, _, name = id.rpartition(":")
    if module:
        import_named(module)
    for start, package in _PACKAGES.items():
        if name.startswith(start) and find_spec(package):
            import_module(package)
    try:
        return gymnasium.make(name, **arguments)
    except gymnasium.error.UnregisteredEnv as error:
        raise InputError(
            f'{error} If a package registers it, install that, and write "gymnasium:PACKAGE:{name}".'
        ) from None
    except gymnasium.error.Error as error:
        raise InputError(f"Gymnasium cannot make {name!r}: {error}") from None


class GymnasiumGame:
    rlcard = None

    def __init__(self, env: gymnasium.Env[Any, Any], views: Sequence[str] | None, flatten: bool) -> None:
        self._env = env
        self._actions = discrete_actions(env.action_space)
        self._reader = ViewReader(env.observation_space, views or [], self._extras, flatten)
        self.spec = EnvSpec(
            self._reader.views, len(self._actions), 1, self._reader.forms, self._actions.start
        )
        self._views = list(self.spec.only(views).views)

    def reset(self, seed: int) -> None:
        if not isinstance(answer := self._env.reset(seed=small_seed(seed)), tuple) or len(answer) != 2:
            raise InputError("An environment's reset should return (observation, info).")
        self._observation, self._info = answer

    def step(self, action: int) -> Outcome:
        if len(answer := self._env.step(self._actions[action])) != 5:
            raise InputError(
                "An environment's step should return (observation, reward, terminated, truncated, info)."
            )
        self._observation, reward, terminated, truncated, self._info = answer
        return Outcome([reward], terminated, truncated)  # type: ignore[list-item]

    def observe(self) -> Decision:
        seen = self._observation, self._info
        return Decision(
            self._reader.read(*seen, self._views), self._reader.legal(*seen, self.spec.actions), 0
        )

    def sight(self) -> Sight:
        env, names = self._env, "get_action_meanings"
        return Sight(scene_of(env), env.get_wrapper_attr(names)() if env.has_wrapper_attr(names) else ())

    def close(self) -> None:
        self._env.close()

    def _extras(self) -> Extras:
        self.reset(0)
        state, space = (
            self._env.get_wrapper_attr(name) if self._env.has_wrapper_attr(name) else None
            for name in ("state", "state_space")
        )
        return Extras(self._info, state, space)
