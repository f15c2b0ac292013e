"""Two tasks that others wrote, each with a view for the teacher. Needs the `benchmarks` extra."""

import gymnasium as gym
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation


def door_key() -> gym.Env:
    """MiniGrid's own view of what lies ahead, and the whole grid."""
    from minigrid.wrappers import FullyObsWrapper

    env = gym.make("MiniGrid-DoorKey-6x6-v0")
    whole = FullyObsWrapper(env)
    return TransformObservation(
        env,
        lambda seen: {"observation": seen["image"], "state": whole.observation(seen)["image"]},
        spaces.Dict(observation=env.observation_space["image"], state=whole.observation_space["image"]),
    )


def repeat_previous() -> gym.Env:
    """POPGym's suit of the newest card, and its own hidden state: the last four, and what is left."""
    env = gym.make("popgym:popgym-RepeatPreviousEasy-v0")
    return TransformObservation(
        env,
        lambda seen: {"observation": seen, "state": env.unwrapped.get_state()},
        spaces.Dict(observation=env.observation_space, state=env.unwrapped.state_space),
    )
