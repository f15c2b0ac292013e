"""A trained student outside training: in a user's own loop, and as an ONNX file."""

import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import own_tasks
import pytest
import torch
from helpers import command, reset_all, train
from hypothesis import given
from hypothesis import strategies as st
from teacher_student.envs.adapters.views import form_of
from teacher_student.envs.tasks.t_maze import TMaze

import teacher_student
from teacher_student import InputError, load, make_env
from teacher_student.memory.history import History


def test_a_student_with_memory_plays_in_a_gymnasium_loop(maze_run):
    student, env, scores = load(maze_run), TMaze(length=3), []
    generator = torch.Generator().manual_seed(0)
    for seed in range(30):
        student.reset()
        (seen, _), over = env.reset(seed=seed), False
        while not over:
            action = student.act(seen | {"state": "never read"}, generator)
            seen, reward, over, _, _ = env.step(action)
        scores.append(reward)
    assert type(action) is int
    assert np.mean(scores) > 0.8


def test_a_batch_of_gymnasium_observations_forgets_where_episodes_begin(maze_run):
    envs = gymnasium.vector.SyncVectorEnv([lambda: TMaze(length=3)] * 8, autoreset_mode="SameStep")
    student, generator = load(maze_run), torch.Generator().manual_seed(0)
    (seen, _), ended, scores = envs.reset(seed=0), True, []
    for _ in range(40):
        seen, rewards, ended, _, _ = envs.step(student.act(seen["observation"], generator, first=ended))
        scores += rewards[ended].tolist()
    assert np.mean(scores) > 0.8


def test_plain_arrays_act_as_observations_do(catch_run):
    seen, seeded = reset_all(make_env("catch", 50)), lambda: torch.Generator().manual_seed(1)
    expected = load(catch_run).act(seen, seeded()).tolist()
    assert load(catch_run).act(seen.views, seeded()).tolist() == expected
    assert load(catch_run).act(seen.views["pixels"][0], seeded()) == expected[0]


def test_actions_and_categories_are_the_environments_own(tmp_path):
    student = load(train(tmp_path, {"env": {"id": "own_tasks:Shifted"}}, steps=64))
    assert student.act([5, 7], mask=[[0, 1], [1, 0]]).tolist() == [11, 10]
    for wrong, mask in (
        (4, None),
        ("five", None),
        ({"other": 5}, None),
        ([[5]], None),
        (5, [0, 0]),
        (5, [1]),
    ):
        with pytest.raises(InputError):
            student.act(wrong, mask=mask)


@given(st.sampled_from([name for name in own_tasks.SPACES if name != "text"]), st.integers(0, 1000))
def test_vectors_are_gymnasiums_own_flattening(name, seed):
    (space := own_tasks.SPACES[name]).seed(seed)
    value = space.sample()
    assert np.array_equal(form_of(space).encode(value), gymnasium.spaces.flatten(space, value))


@pytest.mark.parametrize(("preset", "memory"), [("leduc", "none"), ("t-maze", "lstm"), ("catch", "gru")])
def test_an_onnx_student_plays_as_the_loaded_one(preset, memory, tmp_path):
    run, file = train(tmp_path / "run", preset, {"student.memory": memory}, steps=4096), tmp_path / "a.onnx"
    assert command("export", run.path, "--format", "onnx", "-o", file).exit_code == 0
    assert str(Path(teacher_student.__file__).parent).encode() not in file.read_bytes()
    student, session = load(run), onnxruntime.InferenceSession(file)
    env = make_env(run.config.env.id, 5, views=student.views)
    seen, history, past = reset_all(env), History(env.spec, 5), {}
    if memory != "none":
        past = {
            "last_action": np.full(5, -1),
            "memory": np.ones((5, session.get_inputs()[-1].shape[1]), "f4"),
        }
    for step in range(12):
        ours = student.logits(history.mark(seen).map(torch.from_numpy)).softmax(1)
        theirs, *remembered = session.run(None, {**seen.views, "action_mask": seen.mask, **past})
        assert theirs == pytest.approx(ours.numpy(), abs=1e-5)
        history.note(actions := theirs.argmax(1))
        _, _, ended, _ = env.step(actions)
        seen = env.reset(np.full(5, step), ended)
        past = {"last_action": np.where(ended, -1, actions), "memory": remembered[0]} if past else {}


def test_the_onnx_example_plays_stock_pong_without_this_package(tmp_path):
    settings = {"env.count": 2, "env.max_frames": 700, "env.workers": 1, "student.reuse": 0}
    teacher_student.export(
        train(tmp_path / "run", "pong-flicker", settings, steps=64), tmp_path / "a", format="onnx"
    )
    script = "import runpy, sys; sys.modules.update(teacher_student=None, torch=None); del sys.argv[0]; "
    script += "runpy.run_path(sys.argv[0], run_name='__main__')"
    example = Path(__file__).parent.parent / "examples/play_onnx.py"
    printed = subprocess.check_output([sys.executable, "-c", script, example, tmp_path / "a", "--episodes=2"])
    assert -4 <= float(printed.split()[-1]) < 0  # untrained, it loses a point about every 140 frames
