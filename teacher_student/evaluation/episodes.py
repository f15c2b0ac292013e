"""Plays whole episodes, and says how sure their mean is."""

import numpy as np
import torch
from scipy.special import stdtrit

from .. import distributions
from ..environment import Array, Environment
from ..hardware import one_thread
from ..memory.history import History
from ..rollout import Actor
from ..seeds import derive_seed, episode_seeds


def play_episodes(env: Environment, actor: Actor, episodes: int, seed: int) -> Array:
    """Seat 0's score in the first episodes to *begin*. The first to end would be the short ones."""
    generator = torch.Generator().manual_seed(derive_seed(seed, "evaluation actions"))
    scores = np.zeros(episodes)
    playing = np.arange(env.count)  # the episode in each copy; those beyond the last only pass the time
    observation = env.reset(episode_seeds(seed, "evaluation", playing), np.ones(env.count, bool))
    history = History(env.spec, env.count)
    with one_thread():
        while (counted := playing < episodes).any():
            seen = history.mark(observation).map(torch.from_numpy)
            actions = distributions.sample(actor.logits(seen), generator).numpy()
            history.note(actions)
            observation, rewards, terminated, truncated = env.step(actions)
            scores[playing[counted]] += rewards[counted, 0]
            if (ended := terminated | truncated).any():
                playing[ended] = playing.max() + 1 + np.arange(ended.sum())
                observation = env.reset(episode_seeds(seed, "evaluation", playing), ended)
    return scores


def half_interval(samples: Array) -> float | None:
    """Half the width of Student's 95% interval for the mean. One sample gives none."""
    if len(samples) < 2:
        return None
    return float(stdtrit(len(samples) - 1, 0.975) * samples.std(ddof=1) / len(samples) ** 0.5)
