"""Whatever breaks a contract ends the command with one clear message, and the run still opens."""

import os
import sys

import pytest
from helpers import command, train

import teacher_student


def train_faulty(out, *settings):
    (file := out.parent / "task.toml").write_text('[env]\nid = "faulty:Task"\ncount = 2\nworkers = 1')
    sets = [f"--set={each}" for each in ("rollout.length=8", "output.checkpoint_seconds=1e-9", *settings)]
    return command("train", file, "--steps", 64, "--out", out, *sets)


def refusal(result):
    assert (result.exit_code, type(result.exception)) == (1, SystemExit), result.exception
    return result.stderr


@pytest.mark.parametrize(
    ("fault", "workers", "message"),
    [
        ("undefined", 1, "the view 'observation' with NaN"),
        ("shape", 1, "'observation' that does not fit its space"),
        ("shape", 2, "'observation' that does not fit its space"),
        ("nan reward", 1, "a reward with NaN"),
        ("two rewards", 1, "A reward should be one number"),
        ("mask", 1, "no legal action"),
        ("old", 1, "step should return"),
        ("dies", 2, "worker died (exit status 3)"),
    ],
)
def test_a_faulty_environment(fault, workers, message, tmp_path):
    parent = os.getpid() if workers > 1 else 0
    settings = f"env.arguments.fault={fault}", f"env.arguments.parent={parent}", f"env.workers={workers}"
    assert message in refusal(train_faulty(tmp_path / "run", *settings))
    assert teacher_student.load(tmp_path / "run").act([0, 0], mask=[0, 1, 0]) == 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("undefined", "logits are not finite"),
        ("nothing", "not a distribution"),
        ("illegal", "on illegal actions"),
        ("negative", "negative weight"),
        ("shape", "(16, 2), and not (16, 3)"),
        ("plain", "should give Targets"),
    ],
)
def test_a_faulty_teacher(fault, message, tmp_path):
    settings = "teacher.name=faulty:LessonSettings", f"teacher.fault={fault}"
    assert message in refusal(train_faulty(tmp_path / "run", *settings))


def test_a_probability_of_zero_is_a_target_unless_logits_are_regressed(tmp_path):
    settings = "teacher.name=faulty:LessonSettings", "teacher.fault=certain"
    assert train_faulty(tmp_path / "run", *settings).exit_code == 0
    assert "not finite" in refusal(train_faulty(tmp_path / "other", *settings, "student.loss=squared-error"))


def test_a_bug_in_a_plug_in_keeps_its_traceback(tmp_path):
    assert "own bug" in repr(train_faulty(tmp_path / "a", "env.arguments.fault=bug").exception)
    train_faulty(tmp_path / "b", "teacher.name=faulty:LessonSettings", "teacher.fault=bug")
    assert "names code to import" in refusal(command("resume", tmp_path / "b"))
    assert isinstance(command("resume", tmp_path / "b", "--trust-code").exception, KeyError)


@pytest.mark.parametrize("preset", ["catch", "kuhn"])
@pytest.mark.parametrize("rate", [1e9, 1e30])
def test_a_run_that_diverges(preset, rate, tmp_path):
    settings = f"--set=student.learning_rate={rate}", "--teacher=policy-gradient", "--steps=4096"
    assert "lower learning rate" in refusal(command("train", preset, *settings, "--out", tmp_path))
    assert teacher_student.evaluate(tmp_path, episodes=2).env_steps == 0


@pytest.mark.parametrize(
    ("preset", "settings", "message"),
    [
        ("pong-privileged", {"student.lifetime": 1e9}, "173.8 TB, is for stored targets"),
        ("pong", {"env.count": 1e8, "steps": 1e12}, "a rollout"),
        ("leduc", {"student.capacity": 1e13}, "student.capacity"),
        ("pong-paac-offpolicy", {"student.refresh": 1e9}, "student.refresh"),
        ("leduc-neural", {"teacher.critic.hidden": [1e7, 1e7]}, "teacher.critic.hidden"),
        ("pong-privileged", {"teacher.replay_size": 1e12, "teacher.replay_megabytes": 1e9}, "teacher stores"),
    ],
)
def test_settings_that_cannot_fit_in_memory(preset, settings, message, tmp_path):
    with pytest.raises(teacher_student.InputError, match=message):
        train(tmp_path / "run", preset, settings, steps=None)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("module", "extra", "words"),
    [
        ("av", "video", "watch RUN -o a.mp4"),
        ("onnxruntime", "onnx", "export RUN --format onnx -o a.onnx"),
        ("tensorboard", "tensorboard", "train catch --set output.tensorboard=true"),
    ],
)
def test_a_missing_extra_is_named(module, extra, words, catch_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "teacher_student.runs.onnx", raising=False)
    assert f"'.[{extra}]'" in refusal(command(*(catch_run.path if w == "RUN" else w for w in words.split())))
    assert not list(tmp_path.iterdir())
