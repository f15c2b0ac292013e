"""The student never depends on what only the teacher may see."""

from dataclasses import replace

import pytest
import torch
from helpers import collect, same_state, set_up

import teacher_student
from teacher_student import InputError

TEACHERS = ["policy-gradient", "full-state", "guided", "q-learning", "mixture"]


def scrambled(observation):
    return replace(
        observation, views=observation.views | {"state": torch.randn_like(observation.views["state"])}
    )


@pytest.mark.parametrize("name", TEACHERS)
def test_changing_privileged_views_changes_nothing_in_the_students_output(name):
    _, env, student, teacher = set_up("catch", {"teacher.view": ["state"]}, teacher=name)
    rollout = collect(env, student.policy, 8)
    targets = teacher.teach(rollout, 0)
    student.learn(targets, 0)
    seen = rollout.decisions()
    assert list(targets.inputs.views) == ["pixels"]
    assert not any(tensor.requires_grad for tensor in targets.tensors())
    for other in (scrambled(seen), seen.only(["pixels"])):
        assert all(map(torch.equal, student.policy.predict(seen), student.policy.predict(other), strict=True))
    blind = replace(seen, views={"pixels": torch.zeros_like(seen.views["pixels"])})
    assert not torch.equal(student.policy.logits(seen), student.policy.logits(blind))


def test_a_teacher_that_passes_on_its_views_leaks_nothing():
    states = []
    for leak in (False, True):
        _, env, student, teacher = set_up("catch", {"student.reuse": 1}, teacher="full-state")
        rollout = collect(env, teacher, 8)
        targets = teacher.teach(rollout, 0)
        student.learn(replace(targets, inputs=rollout.decisions()) if leak else targets, 0)
        states.append(student.get_state())
    assert same_state(*states)


def test_a_saved_student_has_only_its_own_views(catch_run):
    assert list(teacher_student.load(catch_run).spec.views) == ["pixels"]


def test_training_never_guesses_what_the_student_may_see():
    with pytest.raises(InputError, match=r"several views: pixels, state.*student\.view"):
        teacher_student.load_config({"env": {"id": "catch"}})


def test_the_students_value_head_cannot_be_privileged():
    with pytest.raises(InputError, match="value head may not see state"):
        set_up("catch", {"teacher.view": ["state"], "teacher.critic.kind": "head"})
