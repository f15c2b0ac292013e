"""Advantage estimates from a rollout. Everything is [time, environments, ...]."""

import torch
from torch import Tensor


def estimate_advantages(
    rewards: Tensor,
    values: Tensor,
    next_values: Tensor,
    terminated: Tensor,
    truncated: Tensor,
    *,
    discount: float,
    gae_lambda: float,
    n_steps: int = 0,
    importance: Tensor | None = None,
    known: Tensor | None = None,
) -> Tensor:
    """A_t = δ_t + γλρ_{t+1} A_{t+1}, with δ_t = r_t + γV(s_{t+1}) − V(s_t) (Schulman et al., 2016).

    The sum stops at an episode's end, at the rollout's end, and after `n_steps` terms unless that is 0.
    With λ = 1, V + A is therefore the n-step return. `next_values` is the value of the state that the
    action really led to: it counts after truncation, and not after termination. `importance` holds ρ, the
    truncated weights of actions that another policy chose (Munos et al., 2016). δ is 0 where not `known`.
    """
    errors = rewards + discount * torch.where(terminated, 0.0, next_values) - values
    if known is not None:
        errors = errors * known
    carry = discount * gae_lambda * ~(terminated | truncated)[:-1]
    if importance is not None:
        carry = carry * importance[1:]
    advantages = errors.clone()
    if 0 < n_steps < len(rewards):
        for _ in range(n_steps - 1):
            advantages[:-1] = errors[:-1] + carry * advantages[1:]
    else:
        for time in reversed(range(len(rewards) - 1)):
            advantages[time] += carry[time] * advantages[time + 1]
    return advantages
