"""Gymnasium's CartPole-v1, with its velocities kept from the student."""

import gymnasium
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

from . import Task

_POSITIONS = [0, 2]


def cartpole_blind(render_mode: str | None = None) -> Task:
    """Balance a pole for 500 steps. Views: observation (two positions), state (the velocities as well)."""
    env = gymnasium.make("CartPole-v1", render_mode=render_mode)
    state = env.observation_space
    assert isinstance(state, spaces.Box)
    return TransformObservation(
        env,
        lambda whole: {"observation": whole[_POSITIONS], "state": whole},
        spaces.Dict(observation=spaces.Box(state.low[_POSITIONS], state.high[_POSITIONS]), state=state),
    )
