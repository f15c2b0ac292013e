"""Semi-gradient Q-learning from replay, with σ′ = softmax(Q / τ)."""

from copy import deepcopy

import numpy as np
import torch
from pydantic import Field, PositiveFloat
from torch import Tensor

from .. import distributions
from ..buffers.replay import Replay
from ..credit import Credit
from ..environment import Observation, join_observations
from ..networks.optimisers import LearnerSettings
from ..rollout import Rollout
from ..seeds import derive_seed
from ..settings import Count, Fraction, Names
from ..state import UNDER_WAY, Parts, State, gather, restore
from ..targets import Targets
from . import COPYING_ATARI, Classroom, TeacherSettings, one_pass
from .estimators import Regressor


class QLearningSettings(TeacherSettings):
    """Learns every action's value from replay, on any views, for the student to copy the best."""

    view: Names = Field(default=[])
    """The views of Q. Default: the student's."""
    temperature: PositiveFloat = 0.02
    """τ in σ′ = softmax(Q / τ), in standard deviations of the returns."""
    exploration: Fraction = 0.3
    """How often the teacher acts at random at the start. It falls with the cube of the share that is left."""
    discount: Fraction = 0.99
    """γ. Hands of poker are never discounted."""
    n_steps: Count = 5
    """The most rewards in a return before it bootstraps."""
    trace: Fraction = 0.8
    """λ, which mixes in the shorter returns (Peng and Williams, 1996); 1 for plain n-step returns."""
    target_rate: Fraction = Field(default=0.5, gt=0)
    """How far the target network moves towards Q after each rollout."""
    replays: Count = 4
    """Stored rollouts that are learned from after each new one, besides it."""
    replay_size: Count = 200_000
    """The most decisions that are stored."""
    replay_megabytes: PositiveFloat = 1000.0
    """The most memory that their views take."""
    critic: LearnerSettings = LearnerSettings()

    # The reverse KL is linear in Q, so what the student cannot see is averaged out before the softmax.
    defaults = {"student.loss": "reverse-kl", "teacher.critic.epochs": 1}
    family_defaults = {
        "task": {"teacher.critic.max_gradient_norm": 0.0},
        "poker": one_pass("student", "teacher.critic") | {"teacher.replays": 1},
        "atari": {
            **COPYING_ATARI,
            "rollout.handover": [0.55, 0.75],
            "student.reuse_from": 0.4,
            "student.temperature": 0.5,
            "teacher.replay_size": 50_000,  # with more, the first bad games hold it back for longer
            "teacher.exploration": 0.05,
            "teacher.n_steps": 10,
            "teacher.replays": 8,
            "teacher.critic.hidden": [128, 128, 128],
            "teacher.critic.optimiser": "muon",
            "teacher.critic.learning_rate": 3e-3,
            "teacher.critic.minibatch": 512,
        },
    }

    def stored_bytes(self, decision_bytes: int) -> int:
        return min(self.replay_size * decision_bytes, int(1e6 * self.replay_megabytes))

    def build(self, classroom: Classroom) -> QLearning:
        return QLearning(self, classroom)


def double_q_values(values: Tensor, target_values: Tensor, mask: Tensor) -> Tensor:
    """The target network's value of the legal action that Q likes best (van Hasselt et al., 2016)."""
    return distributions.at_actions(target_values, values.masked_fill(~mask, -torch.inf).argmax(-1))


class QLearning:
    def __init__(self, settings: QLearningSettings, classroom: Classroom) -> None:
        self._settings, self._classroom = settings, classroom
        self._discount = 1.0 if classroom.env.plays_hands else settings.discount
        network = settings.critic if settings.view else classroom.remembering_alike(settings.critic)
        spec = classroom.spec.only(settings.view or classroom.student.views)
        seed = derive_seed(classroom.seed, "critic")
        self._q = Regressor(
            network, spec, spec.actions, classroom.total_steps, seed, standardise=True, duelling=True
        )
        self._target = deepcopy(self._q)
        self._replay = Replay(1.0, derive_seed(classroom.seed, "replay"), Rollout.from_state)
        self._exploration = np.array(0.0)  # only while it learns
        self.remembers = network.remembers

    def teach(self, rollout: Rollout, steps: int) -> Targets:
        settings, own = self._settings, self._q.recall(rollout).only(self._q.inputs)
        self._learn([own, *self._replay.draw(settings.replays)], steps)
        megabytes = sum(view.nbytes for view in own.observations.arrays()) / 1e6
        shares = len(own.actions) / settings.replay_size, megabytes / settings.replay_megabytes
        self._replay.add(own, max(shares))
        self._exploration[...] = settings.exploration * (1 - steps / self._classroom.total_steps) ** 3
        return self._classroom.targets(rollout, self._logits(own.decisions()))

    def label(self, rollout: Rollout) -> Tensor:
        return self._logits(self._q.recall(rollout).decisions())

    def logits(self, observation: Observation[Tensor]) -> Tensor:
        return distributions.exploring(self._logits(observation), observation.mask, float(self._exploration))

    def _logits(self, observation: Observation[Tensor]) -> Tensor:
        values = distributions.centred(self._q.predict(observation), observation.mask)
        return distributions.masked(values / (self._settings.temperature * self._q.unit), observation.mask)

    def _learn(self, rollouts: list[Rollout], steps: int) -> None:
        returns, known = map(torch.cat, zip(*map(self._returns, rollouts), strict=True))
        decisions = join_observations([rollout.decisions().map(Tensor.numpy) for rollout in rollouts])
        actions = torch.cat([rollout.actions for rollout in rollouts])
        weights = torch.zeros(decisions.mask.shape).scatter_(1, actions[:, None], known[:, None].float())
        self._q.fit(decisions.map(torch.from_numpy), returns[:, None].expand_as(weights), weights, steps)
        self._target.follow(self._q, self._settings.target_rate)

    def _returns(self, rollout: Rollout) -> tuple[Tensor, Tensor]:
        """Each decision's return, and whether the rollout shows what it led to."""
        settings, values = self._settings, self._best_values(rollout.observations)
        cut_off = self._best_values(rollout.cut_off) if rollout.truncated.any() else None
        credit, values = Credit(rollout, values, cut_off, self._discount), values[: len(rollout.actions)]
        errors = credit.errors(values, torch.ones_like(values), settings.trace, settings.n_steps)
        return values + errors, credit.known

    def _best_values(self, observation: Observation[Tensor]) -> Tensor:
        values, target_values = self._q.predict(observation), self._target.predict(observation)
        return double_q_values(values, target_values, observation.mask)

    def get_state(self) -> State:
        return gather(self._parts())

    def set_state(self, state: State) -> None:
        restore(self._parts(), state)

    def _parts(self) -> Parts:
        under_way: Parts = {
            f"replay {UNDER_WAY}": self._replay,
            f"exploration {UNDER_WAY}": self._exploration,
        }
        return {"critic": self._q, "target": self._target, **under_way}
