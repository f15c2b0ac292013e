"""Stops a run as soon as an environment breaks its contract, and says how."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..environment import Array, Environment, Observation, Sight, Step, sight_of
from ..errors import TrainingError


class Checked:
    """An `Environment` whose every answer is looked over."""

    def __init__(self, env: Environment, id: str) -> None:
        self._env, self._id = env, id
        self.spec, self.count = spec, count = env.spec, env.count
        self._shapes = {name: (count, *view.shape) for name, view in spec.views.items()}

    def reset(self, seeds: Array, which: Array) -> Observation[Array]:
        observation = self._env.reset(seeds, which)
        self._check(observation, deciding=which)
        return observation

    def step(self, actions: Array) -> Step:
        step = self._env.step(actions)
        self._check_numbers("a reward", step.rewards, (self.count, self.spec.seats))
        self._check(step.observation, deciding=~(step.terminated | step.truncated))
        return step

    def get_state(self) -> list[bytes]:
        return self._env.get_state()

    def set_state(self, states: Sequence[bytes]) -> Observation[Array]:
        return self._env.set_state(states)

    def close(self) -> None:
        self._env.close()

    def sight(self) -> Sight:
        return sight_of(self._env)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._env, name)

    def _check(self, observation: Observation[Array], deciding: Array) -> None:
        for name, shape in self._shapes.items():
            self._check_numbers(f"the view {name!r}", observation.views[name], shape)
        self._check_numbers("a mask", mask := observation.mask, (self.count, self.spec.actions))
        if not mask.all() and (deciding & ~mask.any(1)).any():
            raise TrainingError(f"{self._id} gave a mask with no legal action, in an episode that goes on.")

    def _check_numbers(self, what: str, array: Array, shape: tuple[int, ...]) -> None:
        if array.shape != shape:
            raise TrainingError(f"{self._id} gave {what} of the shape {array.shape}, and not {shape}.")
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise TrainingError(f"{self._id} gave {what} with NaN or infinity in it.")
