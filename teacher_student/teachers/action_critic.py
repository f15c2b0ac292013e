"""A critic of every action, Q(the student's views, privileged views, action), for a policy it is given."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from pydantic import Field
from torch import Tensor

from .. import distributions
from ..credit import Credit
from ..environment import Observation
from ..pooling import Pools
from ..rollout import Rollout
from ..seeds import derive_seed
from ..settings import Fraction
from ..state import State
from . import Classroom
from .estimators import EstimatorSettings, Table


class ActionCriticSettings(EstimatorSettings):
    """The [teacher.critic] table of the teachers that value every action."""

    table_rate: Fraction = Field(default=0.25, gt=0)
    """How far an entry of a table moves towards each return."""
    trace: Fraction = 0.5
    """λ of the returns, which are expected SARSA's at 0. For `regret`, 1."""
    correction: Fraction = 1.0
    """How much of the played action's surprise, over its probability, is added to its value. At 1 the values
    are unbiased even where the critic is wrong, and at 0 they are least noisy."""
    standardise_returns: bool = False
    """Standardise the returns that a network learns, so that rewards of any size are learned alike."""


class Appraisal(NamedTuple):
    advantages: Tensor  # [decisions, actions]: Q − V, and 0 where illegal
    known: Tensor  # [decisions]: whether the rollout shows what the decision led to


class ActionCritic:
    def __init__(
        self, settings: ActionCriticSettings, classroom: Classroom, views: Sequence[str], discount: float
    ) -> None:
        self._settings, self._discount = settings, discount
        self._zero_sum = classroom.env.plays_hands and not set(views) <= set(classroom.student.views)
        self._estimator = settings.build(
            classroom.critic_spec(views),
            classroom.env.game_tree() is not None,
            classroom.total_steps,
            derive_seed(classroom.seed, "critic"),
            settings.standardise_returns,
        )

    def appraise(
        self,
        rollout: Rollout,
        policy: Tensor,
        policy_at: Callable[[Observation[Tensor]], Tensor],
        steps: int,
        others_on_policy: Tensor | bool = True,
    ) -> Appraisal:
        """Value the options at each decision, then learn from what happened.

        `policy` has the probabilities at the rollout's observations, and `policy_at` gives them elsewhere.
        `others_on_policy` is false for decisions whose seat faced some other policy than this one.
        """
        settings, count, actions = self._settings, len(rollout.actions), rollout.actions
        rollout = self._estimator.recall(rollout)
        seen = rollout.observations.only(self._estimator.inputs)
        pools = Pools(seen)
        estimates = self._estimator.predict(pools.distinct)
        values = pools.spread(estimates)
        cut_off = None
        if rollout.truncated.any():
            cut_off = (policy_at(rollout.cut_off) * self._estimator.predict(rollout.cut_off)).sum(1)
        credit = Credit(rollout, (policy * values).sum(1), cut_off, self._discount, zero_sum=self._zero_sum)

        policy, values, chance = policy[:count], values[:count], rollout.log_probabilities.exp()
        importance = (distributions.at_actions(policy, actions) / chance).clamp(max=1)
        errors = credit.errors(distributions.at_actions(values, actions), importance, settings.trace)
        played = torch.zeros_like(values).scatter_(1, actions[:, None], 1.0)

        known = credit.known
        usable = played * (known & (self._zero_sum or others_on_policy))[:, None]
        visits, total_errors = pools.add_up(usable), pools.add_up(usable * errors[:, None])
        rate = 1 - (1 - settings.table_rate) ** visits if isinstance(self._estimator, Table) else 1.0
        targets = estimates + rate * total_errors / visits.clamp(min=1)
        self._estimator.fit(pools.distinct, targets, visits / visits.mean().clamp(min=1e-12), steps)

        values = values + played * (settings.correction * errors / chance)[:, None]
        return Appraisal((values - (policy * values).sum(1, keepdim=True)) * seen.mask[:count], known)

    def get_state(self) -> State:
        return self._estimator.get_state()

    def set_state(self, state: State) -> None:
        self._estimator.set_state(state)
