"""A teacher of one's own: the student copies those of its own actions that led to the best returns.

Train with it:  teacher-student train catch --teacher examples/own_teacher.py:EliteSettings
"""

import torch

from teacher_student.credit import Credit
from teacher_student.state import Stateless
from teacher_student.targets import Targets
from teacher_student.teachers import TeacherSettings


class EliteSettings(TeacherSettings):
    discount: float = 0.9  # now --set teacher.discount=0.5 works, and a typo is refused

    def build(self, classroom):
        return Elite(self.discount)


class Elite(Stateless):
    def __init__(self, discount):
        self.discount = discount

    def teach(self, rollout, steps):
        decisions, zeros = rollout.decisions(), torch.zeros(len(rollout.actions))
        # With values of zero and a full trace, the errors are plain discounted returns.
        returns = Credit(rollout, zeros, None, self.discount).errors(zeros, zeros + 1, trace=1)
        played = torch.nn.functional.one_hot(rollout.actions, decisions.mask.shape[1])
        logits = torch.where(decisions.mask, 10.0 * played, -torch.inf)
        return Targets(decisions, logits, weights=(returns > returns.mean()).float())
