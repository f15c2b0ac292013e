"""A privileged policy that is kept within the student's reach, so that it learns what can be followed.

The pull is the backtracking of Guided Policy Optimization (Li et al., 2025). As in A2D (Warrington et al.,
2021), the student plays, so the teacher's options are judged by what the student then makes of them.
"""

from pydantic import Field

from ..settings import Fraction
from . import Classroom
from .full_state import ATARI_DEFAULTS, FullState, OwnPolicySettings
from .policy_gradient import poker_defaults, task_defaults


class GuidedSettings(OwnPolicySettings):
    """Learns its own policy on privileged views, and keeps it close enough for the student to follow."""

    pull: Fraction = Field(default=1.0, gt=0)
    """κ: how much of the way the teacher goes back to the student's logits before each step."""
    sees_student_views: bool = True
    """Give the teacher the student's views too, and memory if the student has it. Without them it cannot
    advise by what the student has found out."""

    # φ′ is linear in A all the way to the student, so the hidden state is pooled before the softmax.
    defaults = {"student.loss": "squared-error", "rollout.actor": "student"}
    family_defaults = {
        "task": task_defaults("student", "teacher.policy", "teacher.critic"),
        "poker": poker_defaults("student", "teacher.policy", "teacher.critic"),
        "atari": {
            **ATARI_DEFAULTS,
            "student.loss": "cross-entropy",
            "rollout.actor": "schedule",
            "teacher.pull": 0.005,
            "teacher.sees_student_views": False,
        },
    }

    def build(self, classroom: Classroom) -> FullState:
        shared = {
            "view": classroom.with_student_views(self.view),
            "policy": classroom.remembering_alike(self.policy),
        }
        return FullState(
            self.model_copy(update=shared) if self.sees_student_views else self, classroom, self.pull
        )
