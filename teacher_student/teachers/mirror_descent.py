"""Mirror descent on the student's own policy, with a critic that values every action."""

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

    step_size: PositiveFloat = 2.0
    """η, the size of the step in logits, for advantages with a root mean square of 1."""
    regularisation: NonNegativeFloat = 0.02
    """τ, the weight of the policy's entropy at the start."""
    final_regularisation: NonNegativeFloat = 0.0
    """τ at the end, reached in a straight line. In poker, self-play circles below 0.1."""
    discount: Fraction = 0.99
    """γ. Hands of poker are never discounted."""
    critic: ActionCriticSettings = ActionCriticSettings()

    # φ′ is linear in Q, so squared error pools the values over the hidden state before the softmax.
    defaults = {"student.loss": "squared-error"}
    gives_steps = True
    family_defaults = {
        "task": {"teacher.critic.standardise_returns": True},
        "poker": {
            "teacher.step_size": 0.1,
            "teacher.regularisation": 0.2,
            "teacher.final_regularisation": 0.1,
            "student.epochs": 2,
        },
    }

    def build(self, classroom: Classroom) -> MirrorDescent:
        return MirrorDescent(self, classroom)


class MirrorDescent:
    def __init__(self, settings: MirrorDescentSettings, classroom: Classroom) -> None:
        self._settings = settings
        self._student = classroom.student
        self._total_steps = classroom.total_steps
        discount = 1.0 if classroom.env.plays_hands else settings.discount
        self._critic = ActionCritic(settings.critic, classroom, settings.view, discount)

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        settings, decisions = self._settings, rollout.decisions().only(self._student.inputs)
        logits = self._student.logits(rollout.observations)
        advantages, known = self._critic.appraise(rollout, logits.softmax(-1), self._policy, steps)
        advantages = advantages / (advantages[decisions.mask].square().mean().sqrt() + 1e-20)

        pools = Pools(decisions)
        visits = pools.add_up(known[:, None])
        means = pools.add_up(advantages * known[:, None]) / visits.clamp(min=1)
        start, end = settings.regularisation, settings.final_regularisation
        regularisation = start + (end - start) * steps / self._total_steps
        mask = pools.distinct.mask
        improved = mirror_step(logits[pools.examples], means, mask, settings.step_size, regularisation)
        weights = visits[:, 0].sqrt()  # rare decisions count beyond their share: an opponent seeks them out
        return Targets(pools.distinct, improved, weights / weights.mean().clamp(min=1e-12))

    def _policy(self, observation: Observation[Tensor]) -> Tensor:
        return self._student.logits(observation).softmax(-1)

    def get_state(self) -> State:
        return self._critic.get_state()

    def set_state(self, state: State) -> None:
        self._critic.set_state(state)
