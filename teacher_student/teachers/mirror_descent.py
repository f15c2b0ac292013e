"""Mirror descent on the student's own policy, with a critic that values every action."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from ..environment import Observation
from ..pooling import Pools
from ..rollout import Rollout
from ..settings import Fraction
from ..state import State
from ..targets import Targets, mirror_step
from . import Classroom, TeacherSettings
from .action_critic import ActionCritic, ActionCriticSettings


class MirrorDescentSettings(TeacherSettings):
    """Improves the student's logits by every action's value, with a pull towards uniform play."""

    step_size: PositiveFloat | Literal["auto"] = "auto"
    """η, the size of the step in logits, for advantages scaled to a root mean square of 1.
    "auto" is 0.1 in poker, else 1."""
    regularisation: NonNegativeFloat | Literal["auto"] = "auto"
    """τ, the weight of the policy's entropy at the start. "auto" is 0.2 in poker, else 0.05."""
    final_regularisation: NonNegativeFloat | Literal["auto"] = "auto"
    """τ at the end, reached in a straight line. "auto" is 0.1 in poker, where less would circle, else 0."""
    discount: Fraction = 0.99
    """γ. Hands of poker are never discounted."""
    critic: ActionCriticSettings = ActionCriticSettings()

    # φ′ is linear in Q, so squared error pools the values over the hidden state before the softmax.
    defaults = {"student.loss": "squared-error", "student.epochs": 2}

    def build(self, classroom: Classroom) -> "MirrorDescent":
        return MirrorDescent(self, classroom)


class MirrorDescent:
    def __init__(self, settings: MirrorDescentSettings, classroom: Classroom) -> None:
        poker = classroom.env.plays_hands
        given = settings.step_size, settings.regularisation, settings.final_regularisation
        self._step_size, self._start, self._end = (
            auto if value == "auto" else value
            for value, auto in zip(given, (0.1, 0.2, 0.1) if poker else (1.0, 0.05, 0.0), strict=True)
        )
        self._student = classroom.student
        self._total_steps = classroom.total_steps
        discount = 1.0 if poker else settings.discount
        self._critic = ActionCritic(settings.critic, classroom, settings.view, discount)

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        decisions = rollout.decisions().only(self._student.views)
        logits = self._student.logits(rollout.observations)
        advantages, known = self._critic.appraise(rollout, logits.softmax(-1), self._policy, steps)
        advantages = advantages / (advantages[decisions.mask].square().mean().sqrt() + 1e-8)

        pools = Pools(decisions)
        visits = pools.add_up(known[:, None])
        means = pools.add_up(advantages * known[:, None]) / visits.clamp(min=1)
        regularisation = self._start + (self._end - self._start) * steps / self._total_steps
        mask = pools.distinct.mask
        improved = mirror_step(logits[pools.examples], means, mask, self._step_size, regularisation)
        weights = visits[:, 0].sqrt()  # rare decisions count beyond their share: an opponent seeks them out
        return Targets(pools.distinct, improved, weights / weights.mean().clamp(min=1e-12))

    def _policy(self, observation: Observation[Tensor]) -> Tensor:
        return self._student.logits(observation).softmax(-1)

    def get_state(self) -> State:
        return self._critic.get_state()

    def set_state(self, state: State) -> None:
        self._critic.set_state(state)
