import numpy as np
import pytest
import torch
from helpers import set_up
from hypothesis import given
from hypothesis import strategies as st

from teacher_student import InputError, TrainingError
from teacher_student.loop import Loop
from teacher_student.rollout import Collector
from teacher_student.seeds import episode_seeds


class Always:
    def __init__(self, action):
        self.action = action

    def logits(self, observation):
        return 100.0 * torch.eye(3)[self.action].expand(len(observation.seat), 3)


@pytest.mark.parametrize(("budget", "taken"), [(16, 16), (1024, 1024), (1100, 1088)])
def test_every_step_is_counted_and_the_budget_is_never_passed(budget, taken):
    config, env, student, teacher = set_up("catch", teacher="full-state", steps=budget)
    calls, step = [], env.step
    env.step = lambda actions: calls.append(len(actions)) or step(actions)
    *_, last = Loop(config, env, student, teacher)
    assert last.steps == sum(calls) == taken


@pytest.mark.parametrize(
    ("actor", "shares"),
    [
        ("student", [1] * 5),
        ("teacher", [0] * 5),
        ("schedule", [0, 0, 0.5, 1, 1]),
        ("auto", [0, 0, 0.5, 1, 1]),
    ],
)
def test_who_acts(actor, shares):
    overrides = {"rollout": {"actor": actor, "handover": [0.2, 0.6], "length": 1}}
    iterations = Loop(*set_up("catch", overrides, teacher="full-state", steps=80))
    assert [iteration.measurements["student_share"] for iteration in iterations] == shares


def test_each_actor_plays_its_own_environments():
    _, env, _, _ = set_up("catch", {"env.count": 3})
    rollout, _ = Collector(env, 0).collect(2, [(Always(0), 1), (Always(1), 0), (Always(2), 2)])
    assert rollout.actions.tolist() == [0, 2, 2] * 2


def test_a_teacher_with_no_policy_cannot_be_told_to_act():
    with pytest.raises(InputError, match="no policy of its own"):
        set_up("catch", {"rollout.actor": "teacher"})


def test_a_diverging_loss_stops_the_run():
    overrides = {"optimiser": "sgd", "learning_rate": 1e20, "max_gradient_norm": 0}
    with pytest.raises(TrainingError, match="not finite"):
        list(Loop(*set_up("catch", {"student": overrides})))


@given(st.integers(0, 2**63 - 1), st.integers(0, 2**63 - 1))
def test_evaluation_never_uses_a_training_seed(training_seed, evaluation_seed):
    training = episode_seeds(training_seed, "training", np.arange(100))
    evaluation = episode_seeds(evaluation_seed, "evaluation", np.arange(100))
    assert (training % 2 == 0).all()
    assert (evaluation % 2 == 1).all()
    assert len({*training, *evaluation}) == 200
    assert min(*training, *evaluation) >= 0
