import pytest
import torch
from helpers import collect, set_up, train
from hypothesis import given
from hypothesis import strategies as st

import teacher_student
from teacher_student.buffers.replay import Replay
from teacher_student.environment import blank_observation
from teacher_student.runs.folder import load_roles
from teacher_student.teachers.q_learning import double_q_values


def test_q_chooses_a_legal_action_and_the_target_network_values_it():
    values, targets = torch.tensor([[1.0, 2, 9], [5, 2, 3]]), torch.tensor([[70.0, 20, 30], [40, 50, 60]])
    mask = torch.tensor([[True, True, False], [True, True, True]])
    assert double_q_values(values, targets, mask).tolist() == [20, 40]


@pytest.mark.parametrize("scale", [1e-4, 1e4])
@pytest.mark.slow
def test_the_values_of_a_bet_are_its_means_at_any_scale(scale, tmp_path):
    bet = {"id": "bet", "chance": 0.75, "win": scale, "loss": -7 * scale}
    config = {"env": bet, "student": {"view": ["blank"]}}
    student, teacher = load_roles(train(tmp_path, config, teacher="q-learning", steps=12_000), False)
    seen = blank_observation(student.spec, 1).map(torch.from_numpy)
    assert (teacher._q.predict(seen)[0] / scale).tolist() == pytest.approx([0, -1], abs=0.3)
    assert student.logits(seen).softmax(-1)[0, 0] > 0.9


def test_targets_are_the_softmax_of_q_over_the_temperature():
    _, env, student, teacher = set_up("catch", {"teacher.temperature": 0.5}, teacher="q-learning")
    rollout = collect(env, student.policy, 8)
    targets = teacher.teach(rollout, 0)
    expected = (teacher._q.predict(rollout.decisions()) / (0.5 * teacher._q.unit)).softmax(-1)
    torch.testing.assert_close(targets.logits.softmax(-1), expected)


@pytest.mark.parametrize(("n_steps", "rewarded"), [(1, [0, 0, 0, 1]), (3, [0, 0.25, 0.5, 1])])
def test_returns_reach_n_steps_ahead(n_steps, rewarded):
    rule = {"n_steps": n_steps, "trace": 1, "discount": 0.5}
    _, env, student, teacher = set_up("catch", {"teacher": rule, "env.count": 1}, teacher="q-learning")
    returns, _ = teacher._returns(collect(env, student.policy, 4))  # Q is still zero
    assert returns.abs().tolist() == rewarded


@pytest.mark.slow
def test_q_with_memory_solves_a_maze_from_the_students_views(tmp_path):
    config = {
        "env": {"id": "t-maze", "arguments": {"length": 2}},
        "student": {"view": "observation", "memory": "lstm"},
    }
    run = train(tmp_path, config, teacher="q-learning", steps=12_000)
    for role in ("teacher", "student"):
        assert teacher_student.evaluate(run, role=role, episodes=200).return_mean > 0.9


@given(st.lists(st.integers(1, 12), min_size=1), st.integers(1, 30))
def test_replay_keeps_the_newest_that_fit(sizes, capacity):
    replay = Replay(capacity, seed=0, from_state=None)
    for number, size in enumerate(sizes):
        replay.add(number, size)
    fitting = [number for number in range(len(sizes)) if sum(sizes[number:]) <= capacity]
    assert sorted(replay.draw(100)) == (fitting or [len(sizes) - 1])
