"""Regret matching from played hands. The student learns the average of the policies that it goes through."""

from types import SimpleNamespace
from typing import cast

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor

from .. import distributions
from ..environment import Observation
from ..errors import InputError
from ..pooling import Pools, row_keys
from ..rollout import Actor, Rollout
from ..seeds import derive_seed
from ..settings import Fraction
from ..state import State, join, part
from ..targets import Targets
from . import Classroom, TeacherSettings
from .action_critic import ActionCritic, ActionCriticSettings, K
from .estimators import EstimatorSettings, Table


class RegretSettings(TeacherSettings):
    """Matches regrets that a critic estimates from played hands; the student learns the average policy."""

    exploration: Fraction = Field(default=0.6, gt=0)
    """How often the seat that is learning acts at random."""
    averaging_power: NonNegativeFloat = 2.0
    """The policy of iteration t counts in the average as t to this power."""
    regret_discount: Fraction = 1.0
    """What is left of a regret when more is added to it."""
    regret_scale: PositiveFloat = 1.0
    """Multiplies new regrets. It matters only to a network, whose outputs should stay near 1."""
    regrets: EstimatorSettings = EstimatorSettings()
    critic: ActionCriticSettings = ActionCriticSettings()

    defaults = {"student.loss": "cross-entropy", "student.buffer": "reservoir"}

    def build(self, classroom: Classroom) -> "Regret":
        return Regret(self, classroom)


class Regret:
    """The seats take turns to learn. The learner explores and gains regret, while the other gives targets."""

    def __init__(self, settings: RegretSettings, classroom: Classroom) -> None:
        if not classroom.env.plays_hands:
            raise InputError(f"The regret teacher is for two-player poker, which {classroom.env.id} is not.")
        self._settings = settings
        self._views = classroom.student.views
        self._iteration = 0
        self._critic = ActionCritic(settings.critic, classroom, settings.view, discount=1.0)
        # Regrets belong to what a player can see, or the student could not follow the policy.
        self._regrets = settings.regrets.build(
            classroom.student.spec,
            classroom.env.game_tree() is not None,
            classroom.total_steps,
            derive_seed(classroom.seed, "regrets"),
        )

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        return distributions.logits_of(self._policy(observation))

    def explorer(self) -> Actor:
        return cast(Actor, SimpleNamespace(logits=self._exploring_logits))

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        seen = rollout.decisions().only(self._views)
        pools = Pools(row_keys(seen.map(Tensor.numpy)))
        distinct = _select(seen, torch.from_numpy(pools.examples))
        regrets = self._regrets.predict(distinct)
        policies = distributions.match_regrets(regrets, distinct.mask)
        learning = seen.seat == self._iteration % 2
        policy = policies.index_select(0, torch.from_numpy(pools.members))
        advantages, _ = self._critic.appraise(rollout, policy, self._policy, steps, others_on_policy=learning)

        # As if the learner had always played at random, so that its own changing policy biases no sum.
        log_ratios = (distributions.at_actions(self._wander(seen.mask), rollout.actions).log() - rollout.log_probabilities) * learning
        grid = rollout.on_grid(log_ratios)
        weights = rollout.at_decisions(grid.cumsum(0) - grid).exp()
        if K("NOW",0): weights = torch.ones_like(weights)
        sums = torch.from_numpy(pools.add_up(torch.cat([weights[:,None], advantages * weights[:, None], torch.ones_like(weights)[:,None]], 1).numpy()))
        visits, gains, n = sums[:, :1], sums[:, 1:-1], sums[:,-1:]

        learners = distinct.seat == self._iteration % 2
        self._iteration += 1
        s = self._settings
        if isinstance(self._regrets, Table):
            new = (s.regret_discount * regrets + gains * self._iteration ** K('LIN',0)); new = torch.where(new>0,new,new*K('NEG',0))
            self._regrets.fit(distinct, new, learners[:,None] * distinct.mask, steps)
        else:
            t = self._iteration / 2 + 1
            p = K("TP", 0)
            gains = gains / visits * n ** K("NP", 0) * s.regret_scale / t ** p
            new = torch.where(regrets>0,regrets,regrets*K('NEG',0)) * (1 + (s.regret_discount * (1-1/(t+1))**p - 1) * learners[:,None]) + gains * learners[:,None]
            w = n ** K("RW", 0) * distinct.mask
            if K("ONLY", 0):
                r = learners.nonzero()[:,0]
                self._regrets.fit(_select(distinct, r), new[r], w[r]/w.mean(), steps)
            else:
                new = torch.where(learners[:,None], new, regrets)
                self._regrets.fit(distinct, new, w/w.mean(), steps)
        others = (~learners).nonzero()[:, 0]
        return Targets(
            _select(distinct, others),
            distributions.logits_of(policies[others]),
            visits[others, 0] * self._iteration**self._settings.averaging_power,
        )

    def _wander(self, mask):
        w = mask * torch.tensor([K("FW", 1)] + [1.0] * (mask.shape[1] - 1))
        return w / w.sum(1, keepdim=True)

    def _policy(self, observation: Observation[Tensor]) -> Tensor:
        return distributions.match_regrets(self._regrets.predict(observation), observation.mask)

    def _exploring_logits(self, observation: Observation[Tensor]) -> Tensor:
        share = self._settings.exploration * (observation.seat == self._iteration % 2)[:, None]
        mixed = self._policy(observation).lerp(self._wander(observation.mask), share)
        return distributions.logits_of(mixed)

    def get_state(self) -> State:
        parts = join({"regrets": self._regrets.get_state(), "critic": self._critic.get_state()})
        return {**parts, "iteration": torch.tensor(self._iteration)}

    def set_state(self, state: State) -> None:
        self._regrets.set_state(part(state, "regrets"))
        self._critic.set_state(part(state, "critic"))
        self._iteration = int(state["iteration"])


def _select(observation: Observation[Tensor], rows: Tensor) -> Observation[Tensor]:
    return observation.map(lambda tensor: tensor.index_select(0, rows))
