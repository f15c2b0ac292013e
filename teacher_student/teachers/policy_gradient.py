"""The thesis's teacher: one step of policy gradient on the student's own logits (chapter 4)."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from .. import distributions
from ..credit import Credit
from ..environment import Observation
from ..errors import InputError
from ..networks.optimisers import LearnerSettings
from ..networks.scaling import ReturnScaler, Standardiser
from ..rollout import Rollout
from ..seeds import derive_seed
from ..settings import Count, Fraction, Whole
from ..state import State, join, part
from ..targets import Targets, improve_logits
from . import Classroom, TeacherSettings, one_pass
from .estimators import Regressor


def task_defaults(*learners: str) -> dict[str, Any]:
    """What suits the rule on a task of unknown rewards, where these tables hold the networks that learn."""
    # Clipping would count a rare large reward for less than its share of the mean.
    fit = {"learning_rate": 1.5e-3, "epochs": 2, "max_gradient_norm": 0.0}
    return {
        "teacher.step_size": 4.0,
        "teacher.entropy_bonus": 0.0,
        "teacher.logit_decay": 0.0015,
        "teacher.gae_lambda": 0.85,
        "teacher.value_lambda": 0.95,
        "teacher.advantage_window": 1000,
        "teacher.standardise_returns": True,
        **{f"{learner}.{key}": value for learner in learners for key, value in fit.items()},
    }


def poker_defaults(*learners: str) -> dict[str, Any]:
    return {
        **one_pass(*learners),
        "teacher.entropy_bonus": 0.14,  # with much less, self-play ends in a pure and exploitable policy
        "teacher.gae_lambda": 1.0,
        "teacher.critic.hidden": [64, 64],
        "teacher.critic.standardise_inputs": False,
        "teacher.critic.learning_rate": 3e-3,
    }


class CriticSettings(LearnerSettings):
    """The [teacher.critic] table. The other keys apply only to a network of its own."""

    kind: Literal["auto", "head", "network"] = "auto"
    """The policy's value head, or a network of its own; "auto" is the head, without a privileged view or
    `memory`."""


class RuleSettings(TeacherSettings):
    """The thesis's rule, φ′ = φ + α·A·(e_a − σ(φ)), and where A comes from."""

    step_size: PositiveFloat = 1.0
    """α, the size of the step in logits."""
    entropy_bonus: NonNegativeFloat = 0.01
    """The weight of the policy's entropy in the step; 0 for none."""
    logit_decay: NonNegativeFloat = 0.0
    """τ, a pull on the logits towards uniform play, which fades over the run. Unlike the entropy bonus, it
    brings back an action that has been all but given up."""
    discount: Fraction = 0.99
    """γ."""
    gae_lambda: Fraction = 0.9
    """λ of generalised advantage estimation; 1 for plain n-step returns."""
    value_lambda: Fraction = Field(default_factory=lambda given: given["gae_lambda"])
    """λ of the returns that the critic learns. Default: `gae_lambda`."""
    n_steps: Whole = 0
    """The most rewards in a return before it bootstraps; 0 to go on to the end of the rollout."""
    standardise_advantages: bool = True
    """Give advantages zero mean and unit variance."""
    advantage_window: Count = 1
    """About how many rollouts that variance is taken over. With 1, a rare large reward shrinks itself."""
    standardise_returns: bool = False
    """Standardise the returns that the critic learns, so that rewards of any size are learned alike."""
    reward_clip: NonNegativeFloat = 0.0
    """Learn from rewards clipped to ± this; 0 for no clipping. Scores are never clipped."""
    importance_sampling: bool = True
    """Correct for actions that another policy, or an older one, chose."""
    importance_limit: float = Field(default=1.0, ge=1)
    """The most that such an action's step is scaled up by. Weights within a return are truncated at 1."""
    critic: CriticSettings = CriticSettings()


class PolicyGradientSettings(RuleSettings):
    """Improves the student's own logits; its critic may also see privileged views."""

    # φ′ is linear in A, so its mean follows the mean return. The mean of σ′ follows the most common one.
    defaults = {"student.loss": "squared-error"}
    gives_steps = True
    family_defaults = {
        "task": task_defaults("student", "teacher.critic"),
        "poker": poker_defaults("student", "teacher.critic"),
        "atari": {"student.epochs": 3},
    }

    def build(self, classroom: Classroom) -> PolicyGradient:
        return PolicyGradient(self, classroom)


class PolicyGradient:
    """`backtrack` moves the student's logits at some decisions to where the step should start from."""

    def __init__(
        self,
        settings: RuleSettings,
        classroom: Classroom,
        backtrack: Callable[[Observation[Tensor], Tensor], Tensor] = lambda _, logits: logits,
    ) -> None:
        self._settings, self._backtrack = settings, backtrack
        self._student = classroom.student
        self._total_steps = classroom.total_steps
        privileged = [name for name in settings.view if name not in self._student.views]
        if privileged and settings.critic.kind == "head":
            raise InputError(
                f"The student's value head may not see {', '.join(privileged)}. "
                'Set teacher.critic.kind = "network", or remove that from teacher.view.'
            )
        if classroom.refreshes and settings.critic.remembers:
            raise InputError(
                'Stored experience lacks what a critic remembered. Set teacher.critic.memory = "none".'
            )
        self._returns = ReturnScaler() if settings.standardise_returns else None
        self._advantages = Standardiser(settings.advantage_window)
        self._critic = None
        kind = settings.critic.kind
        if kind == "network" or (kind == "auto" and (privileged or settings.critic.remembers)):
            spec = classroom.critic_spec(privileged)
            seed = derive_seed(classroom.seed, "critic")
            self._critic = Regressor(settings.critic, spec, 1, classroom.total_steps, seed)

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        settings = self._settings
        rollout = self._critic.recall(rollout) if self._critic else rollout
        decisions, count = rollout.decisions(), len(rollout.actions)
        logits, values = self._predict(rollout.observations)
        cut_off_values = self._predict(rollout.cut_off)[1] if rollout.truncated.any() else None
        credit = Credit(rollout, values, cut_off_values, settings.discount, reward_clip=settings.reward_clip)
        logits, values = self._backtrack(decisions, logits[:count]), values[:count]

        # 1 where this policy acted. Elsewhere it discounts actions that the policy would not have taken.
        log_ratio = distributions.log_probability(logits, rollout.actions) - rollout.log_probabilities
        log_ratio *= settings.importance_sampling
        importance = log_ratio.clamp(max=0).exp()
        advantages = errors = credit.errors(values, importance, settings.gae_lambda, settings.n_steps)
        if settings.value_lambda != settings.gae_lambda:
            errors = credit.errors(values, importance, settings.value_lambda, settings.n_steps)
        returns, weights = values + errors, importance * credit.known
        if self._returns:
            self._returns.observe(returns)
            returns = self._returns.shrink(returns)
        if self._critic:
            self._critic.fit(decisions, returns[:, None], weights[:, None], steps)

        if settings.standardise_advantages:
            advantages = self._advantages(advantages)
        # The weight has the part of the ratio that is below 1.
        advantages = advantages * log_ratio.exp().clamp(1, settings.importance_limit)
        improved = improve_logits(
            logits, rollout.actions, advantages, settings.step_size, settings.entropy_bonus
        )
        if settings.logit_decay:
            decay = settings.logit_decay * (1 - steps / self._total_steps) ** 3  # gone well before the end
            improved -= settings.step_size * decay * distributions.centred(logits, decisions.mask)
        inputs = decisions.only(self._student.inputs)
        return Targets(inputs, improved, weights, None if self._critic else returns)

    def relabel(self, rollout: Rollout, steps: int) -> Targets:
        """The importance weights make the returns Retrace's, so old experience is taught like new."""
        return self.teach(rollout, steps)

    def _predict(self, observation: Observation[Tensor]) -> tuple[Tensor, Tensor]:
        logits, values, _ = self._student.predict(observation)
        if self._critic:
            values = self._critic.predict(observation)[:, 0]
        if self._returns:
            values = self._returns.restore(values)
        return logits, values

    def get_state(self) -> State:
        scales = {name: scale.state_dict() for name, scale in self._running_scales().items()}
        return join(scales) | (self._critic.get_state() if self._critic else {})

    def set_state(self, state: State) -> None:
        for name, scale in self._running_scales().items():
            scale.load_state_dict(part(state, name))
        if self._critic:
            self._critic.set_state(state)

    def _running_scales(self) -> dict[str, nn.Module]:
        scales: dict[str, nn.Module] = {"returns": self._returns} if self._returns else {}
        return scales | ({"advantages": self._advantages} if self._settings.advantage_window > 1 else {})
