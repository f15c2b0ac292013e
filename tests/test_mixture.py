import math

import pytest
import torch
from helpers import collect, observation_of, set_up, train

import teacher_student
from teacher_student import InputError
from teacher_student.pooling import spread_over
from teacher_student.targets import Targets
from teacher_student.teachers.mixture import imitability

LEFT, RIGHT = ({"name": "frozen", "function": lambda _, action=action: action} for action in (0, 2))


def mixture(source="catch", **settings):
    _, env, student, teacher = set_up(source, {"teacher": settings}, teacher="mixture", steps=1000)
    return collect(env, student.policy, 4), student.policy, teacher


@pytest.mark.parametrize(("steps", "left"), [(0, 0.75), (500, 0.6), (1000, 0)])
def test_policies_are_averaged_by_their_weights_at_that_time(steps, left):
    rollout, _, teacher = mixture(members={"a": LEFT, "b": RIGHT}, weights={"a": 3}, final_weights={"a": 0})
    for logits in (teacher.teach(rollout, steps).logits, teacher.logits(rollout.decisions())):
        assert logits.softmax(-1)[0].tolist() == pytest.approx([left, 0, 1 - left], abs=1e-5)


def test_steps_and_policies_add_up_as_the_gradients_of_their_own_losses():
    members = {"policy-gradient": {}, "expert": LEFT}
    (rollout, student, both), (*_, alone) = (
        mixture(members=members, weights={"expert": weight}, step_size=2) for weight in (1, 0)
    )
    logits = student.logits(rollout.decisions()).requires_grad_()
    torch.nn.functional.cross_entropy(logits, torch.zeros(len(logits), dtype=int), reduction="sum").backward()
    expected = (alone.teach(rollout, 0).logits - logits - 2 * logits.grad) / 2
    torch.testing.assert_close(both.teach(rollout, 0).logits - logits, expected)


def test_the_advisors_weight_falls_with_the_imitators_surprise():
    expert, imitators = torch.tensor([[0.0, -1e9]] * 2), torch.tensor([[0.5, 0.5], [1, 1e-9]]).log()
    assert imitability(expert, imitators, 3).tolist() == pytest.approx([math.exp(-3 * math.log(2)), 1])


def test_pooled_targets_find_their_decisions():
    pooled = Targets(observation_of(x=torch.tensor([[7.0], [3]])), torch.eye(2), torch.tensor([2.0, 5]))
    spread = spread_over(pooled, observation_of(x=torch.tensor([[3.0], [4], [7], [3]])))
    assert spread.weights.tolist() == [1, 0, 1, 1]
    assert spread.logits[[0, 2, 3], 0].tolist() == [0, 1, 0]


@pytest.mark.slow
def test_advisor_finds_the_code_where_imitation_takes_the_poison(tmp_path):
    short = {"env.arguments.code_length": 4}
    both = train(tmp_path / "both", "poisoned-doors", short, steps=30_000)
    copy = train(
        tmp_path / "copy",
        "poisoned-doors",
        short | {"teacher.advice": "expert"},
        teacher="frozen",
        steps=5000,
    )
    assert teacher_student.evaluate(both, episodes=300).return_mean > 0.9
    assert teacher_student.evaluate(copy, episodes=3000).return_mean == pytest.approx(-2 / 3, abs=0.12)


def test_a_mixture_of_learners_is_saved_whole(tmp_path):
    members = {"teacher.members": {"full-state": {}, "q-learning": {}}, "teacher.view": ["state"]}
    run = train(tmp_path, "catch", members, teacher="mixture", steps=12_000)
    assert teacher_student.evaluate(run.path, role="teacher", episodes=200).return_mean > 0.7


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"members": {"regret": {}}}, "cannot be mixed"),
        ({"members": {"gided": {}}}, "Did you mean 'guided'"),
        ({"members": {"guided": {"pul": 1}}}, "Did you mean 'teacher.members.guided.pull'"),
        ({"members": ["guided"]}, "should be a table"),
        ({"weights": {"fullstate": 1}}, "Did you mean 'full-state'"),
        ({"members": {"a": LEFT}, "final_weights": {"a": 0}}, "weight above 0"),
        ({"advisor": "policy-gradient"}, "gives steps"),
        ({"members": {"a": LEFT}, "advisor": "a"}, "another member"),
    ],
)
def test_bad_mixtures_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        mixture("kuhn", **settings)
