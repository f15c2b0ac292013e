"""Credits each decision in a rollout with what followed it, whichever seat took it."""

import torch
from torch import Tensor

from .returns import estimate_advantages
from .rollout import Rollout


class Credit:
    """Follows every seat through a rollout, given the value of each observation to the seat that faces it.

    A waiting seat's value is that of its own next decision. With `zero_sum` it is minus the other's, which
    is less noisy, but right only for values that see the whole state. Discounting is by step of the game.
    """

    def __init__(
        self,
        rollout: Rollout,
        values: Tensor,
        cut_off_values: Tensor | None,
        discount: float,
        *,
        zero_sum: bool = False,
        reward_clip: float = 0.0,
    ) -> None:
        self._rollout, self._discount, self._zero_sum = rollout, discount, zero_sum
        self._rewards = rollout.rewards.clamp(-reward_clip, reward_clip) if reward_clip else rollout.rewards
        seats = torch.arange(rollout.rewards.shape[-1])
        acting = rollout.on_grid(rollout.observations.seat)[..., None] == seats
        self._acting = acting[:-1]
        # For every seat, [time, environments, seats]: the value after each step, and whether it is known.
        self._next, self._known = (
            rollout.on_grid(values)[1:, :, None] * (2 * acting[1:] - 1),
            acting[1:].clone(),
        )
        if cut_off_values is not None:
            self._known[rollout.truncated] = faces = rollout.cut_off.seat[:, None] == seats
            self._next[rollout.truncated] = cut_off_values[:, None] * (2 * faces - 1)
        self._known |= rollout.terminated[..., None] | zero_sum
        if not self._known.all():
            self._wait_for_turns()

    @property
    def known(self) -> Tensor:
        """False for a decision if play was cut off before its seat's next turn showed what it led to."""
        return self._own(self._known)

    def errors(self, estimates: Tensor, importance: Tensor, trace: float, n_steps: int = 0) -> Tensor:
        """Each decision's λ-return less its estimate, which may be a value or an action's value."""
        rollout = self._rollout
        estimates, importance = (rollout.on_grid(rows)[:-1, :, None] for rows in (estimates, importance))
        errors = estimate_advantages(
            self._rewards,
            torch.where(self._acting, estimates, -estimates),
            self._next,
            rollout.terminated[..., None],
            rollout.truncated[..., None],
            discount=self._discount,
            gae_lambda=trace,
            n_steps=n_steps,
            importance=importance if self._zero_sum else torch.where(self._acting, importance, 1.0),
            known=None if self._zero_sum else self._known & self._acting,
        )
        return self._own(errors)

    def _wait_for_turns(self) -> None:
        """Carry each seat's rewards and next value back across the other seats' turns."""
        terminated, truncated = self._rollout.terminated[..., None], self._rollout.truncated[..., None]
        for time in reversed(range(len(self._next) - 1)):
            waiting = ~(self._known[time] | truncated[time])
            later = self._rewards[time + 1] + self._discount * self._next[time + 1] * ~terminated[time + 1]
            self._next[time] = torch.where(waiting, later, self._next[time])
            self._known[time] |= waiting & self._known[time + 1]

    def _own(self, grid: Tensor) -> Tensor:
        seats = self._rollout.observations.seat[: len(self._rollout.actions), None]
        return self._rollout.at_decisions(grid).gather(1, seats)[:, 0]
