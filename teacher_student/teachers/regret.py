"""Regret matching from played hands. The student learns the average of the policies that it goes through."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor

from .. import distributions
from ..environment import Observation
from ..errors import InputError
from ..pooling import Pools
from ..rollout import Actor, Rollout
from ..seeds import derive_seed
from ..settings import Fraction
from ..state import State, join, part
from ..targets import Targets
from . import Classroom, TeacherSettings
from .action_critic import ActionCritic, ActionCriticSettings
from .estimators import EstimatorSettings, Table

_FOLD = 0


class RegretSettings(TeacherSettings):
    """Matches regrets that a critic estimates from played hands; the student learns the average policy."""

    exploration: Fraction = Field(default=0.7, gt=0)
    """How often the seat that is learning acts at random."""
    fold_weight: Fraction = Field(default=0.05, gt=0)
    """How likely a random action is a fold, relative to each other action. A fold's value is soon known."""
    negative_memory: Fraction = 0.9
    """What is left of a negative regret at the next iteration; 0 for regret matching+."""
    regret_scale: PositiveFloat = 0.3
    """Multiplies new regrets. It matters only to a network, whose outputs should stay near 1."""
    averaging_power: NonNegativeFloat = 1.0
    """The policy of iteration t counts in the average as t to this power."""
    damping: NonNegativeFloat = 0.3
    """Adds this many big blinds times (the student's policy − the teacher's) to each action's value. It calms
    the teacher's swings around the average, and vanishes where the two agree."""
    regrets: EstimatorSettings = EstimatorSettings()
    critic: ActionCriticSettings = ActionCriticSettings()

    defaults = {"student.loss": "cross-entropy", "student.buffer": "reservoir"}
    family_defaults = {"poker": {"teacher.critic.trace": 1.0}}

    def build(self, classroom: Classroom) -> Regret:
        return Regret(self, classroom)


def add_regrets(scaled: Tensor, gains: Tensor, time: float, negative_memory: float) -> Tensor:
    """R / √t → (R + gains) / √(t + 1). Regrets grow as √t, so a network holds numbers of one size."""
    kept = scaled.where(scaled > 0, negative_memory * scaled)
    updated: Tensor = (time**0.5 * kept + gains) / (time + 1) ** 0.5
    return updated


@dataclass(frozen=True)
class _Explorer:
    logits: Callable[[Observation[Tensor]], Tensor]


class Regret:
    """The seats take turns to learn. The learner explores and gains regret, while the other gives targets."""

    def __init__(self, settings: RegretSettings, classroom: Classroom) -> None:
        if not classroom.env.plays_hands:
            raise InputError(f"The regret teacher is for two-player poker, which {classroom.env.id} is not.")
        if settings.regrets.remembers or classroom.student.remembers:
            raise InputError(
                "Regrets are kept by information set, and poker's views hold the whole hand. "
                'Set memory = "none" in student and in teacher.regrets.'
            )
        self._settings = settings
        self._student = classroom.student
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
        return _Explorer(self._exploring_logits)

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        settings, learner = self._settings, self._iteration % 2
        seen = rollout.decisions().only(self._student.views)
        pools = Pools(seen)
        distinct = pools.distinct
        regrets = self._regrets.predict(distinct)
        policies = distributions.match_regrets(regrets, distinct.mask)
        learning = seen.seat == learner
        advantages, _ = self._critic.appraise(rollout, pools.spread(policies), self._policy, steps, learning)
        if settings.damping:
            pull = self._student.logits(distinct).softmax(-1) - policies
            advantages += settings.damping * pools.spread(pull - (policies * pull).sum(1, keepdim=True))
        weights = self._as_if_wandering(rollout, learning)[:, None]
        visits, gains = pools.add_up(weights), settings.regret_scale * pools.add_up(weights * advantages)
        if not isinstance(self._regrets, Table):
            gains = gains / visits.sqrt()  # else a network would fit only the most common decisions

        self._iteration += 1
        learners = distinct.seat == learner
        updated = add_regrets(regrets, gains, self._iteration / 2 + 1, settings.negative_memory)
        # A network would drift in the other seat's rows, unless they are fitted to what they are.
        self._regrets.fit(distinct, updated.where(learners[:, None], regrets), distinct.mask.float(), steps)

        # The other seat played its policy, so it met each decision in proportion to its own reach.
        shares = visits[:, 0] * ~learners * self._iteration**settings.averaging_power
        others = ~learners | learners.all()  # if it never acted, the targets weigh nothing
        return Targets(distinct, distributions.logits_of(policies), shares).select(others.nonzero()[:, 0])

    def _as_if_wandering(self, rollout: Rollout, learning: Tensor) -> Tensor:
        """Weights as if the learner had always played at random, so its changing policy biases no sum."""
        wandering = distributions.at_actions(self._wander(rollout.decisions().mask), rollout.actions)
        log_ratios = rollout.on_grid((wandering.log() - rollout.log_probabilities) * learning)
        return rollout.at_decisions(log_ratios.cumsum(0) - log_ratios).exp()

    def _wander(self, mask: Tensor) -> Tensor:
        weights = mask.float()
        weights[:, _FOLD] *= self._settings.fold_weight
        return weights / weights.sum(1, keepdim=True)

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
