"""A run that is stopped in any way goes on to the result that it would have had."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import faulty
import psutil
import pytest
from helpers import command, metrics, train
from teacher_student.envs.catch import CatchSettings

import teacher_student
from teacher_student import InputError, resume
from teacher_student.runs import stopping
from teacher_student.runs.folder import open_run
from teacher_student.runs.metrics import MetricsWriter

FIXTURES = Path(__file__).parent / "fixtures"
SMALL = {"env.count": 4, "rollout.length": 8}
PONG = SMALL | {"env.max_frames": 130, "env.sticky_actions": 0.25, "student.minibatch": 32}
POKER = {"env.count": 64}
CASES = {
    "q-learning": ("pong-privileged", PONG | {"env.workers": 2, "student.reuse": 2}, 256),
    "flicker": ("pong-flicker", PONG | {"env.workers": 1, "student.reuse": 2}, 256),
    "refresh": ("catch", SMALL | {"student": {"reuse": 3, "refresh": 20, "lifetime": 10}}, 256),
    "rmsprop": ("catch", SMALL | {"student": {"optimiser": "rmsprop", "reuse": 2, "lifetime": 10}}, 256),
    "hints": ("t-maze", SMALL | {"teacher.critic.memory": "gru"}, 256),
    "guided": ("tiger", SMALL | {"teacher.name": "guided"}, 256),
    "recurrent q": ("cartpole-blind", SMALL | {"teacher": {"name": "q-learning", "view": []}}, 256),
    "mixture": ("poisoned-doors", SMALL, 256),
    "acting mixture": ("catch", SMALL | {"teacher": {"name": "mixture", "members.q-learning": {}}}, 256),
    "mirror-descent": (
        {"env": {"id": "bet"}},
        SMALL | {"student.view": "blank", "teacher.name": "mirror-descent"},
        256,
    ),
    "regret": ("leduc", POKER | {"student.capacity": 64}, 512),
    "neural regret": ("leduc-neural", POKER | {"teacher.regrets.epochs": 2}, 512),
    "cfr": ("kuhn", {"teacher.name": "cfr"}, 300),
    "clairvoyant": ("kuhn", POKER | {"teacher.name": "clairvoyant"}, 512),
    "long rows": ("kuhn", {"env.count": 1, "teacher.name": "policy-gradient", "student.hidden": []}, 420),
    "pettingzoo": ({"env": {"id": "pettingzoo:classic/tictactoe-v3"}}, SMALL, 256),
    "rlcard": ({"env": {"id": "rlcard:uno"}}, SMALL, 256),
    "plug-in": ({"env": {"id": "faulty:Task"}}, SMALL | {"teacher.name": "faulty:LessonSettings"}, 256),
}


@contextmanager
def signal_after(iterations, number=signal.SIGINT):
    add, seen = MetricsWriter.add, []

    def add_and_signal(*arguments):
        add(*arguments)
        seen.append(1)
        if len(seen) == iterations:
            signal.raise_signal(number)

    with pytest.MonkeyPatch.context() as patch, pytest.raises((KeyboardInterrupt, SystemExit)) as caught:  # noqa: PT012
        patch.setattr(MetricsWriter, "add", add_and_signal)
        yield caught


def results(run):
    rows = [row | {"seconds": None} for row in metrics(run)]
    weights = [Path(run, f"{role}.safetensors").read_bytes() for role in ("student", "teacher")]
    opened = open_run(run)
    return rows, weights, opened.env_steps, opened.hands, opened.earlier_steps, opened.restarted_at


def check_exact(start, tmp_path, in_between=lambda: None):
    unbroken = start(tmp_path / "unbroken")
    with signal_after(2):
        start(tmp_path / "first")
    broken = shutil.move(tmp_path / "first", tmp_path / "moved é")
    in_between()
    with signal_after(2, signal.SIGTERM):
        resume(broken, progress=False, trust_code=True)
    assert not open_run(broken).finished
    assert resume(broken, progress=False, trust_code=True).finished
    assert results(broken) == results(unbroken)


@pytest.mark.parametrize("case", CASES)
def test_resuming_is_exact(case, tmp_path):
    source, overrides, steps = CASES[case]
    check_exact(lambda out: train(out, source, overrides, steps=steps), tmp_path)


@pytest.mark.parametrize("key", ["student.start_from", "teacher.run"])
def test_resuming_is_exact_though_an_earlier_run_has_changed(key, maze_run, tmp_path):
    earlier = shutil.copytree(maze_run, tmp_path / "earlier")
    settings, teacher = SMALL | {key: earlier}, "frozen" if key == "teacher.run" else None
    check_exact(
        lambda out: train(out, "t-maze", settings, teacher=teacher, steps=256),
        tmp_path,
        lambda: resume(earlier, steps=17_000, progress=False),
    )


@pytest.mark.parametrize("memory", ["none", "gru"])
def test_fitting_resumes_exactly(memory, catch_run, tmp_path):
    teacher_student.label(catch_run, data := tmp_path / "data", steps=9008)
    settings = {"student": {"epochs": 2, "memory": memory, "view": ["state"], "network": "mlp"}}
    check_exact(lambda out: teacher_student.fit(data, settings, out=out, progress=False), tmp_path)


def test_a_finished_run_is_extended_or_left_as_it_is(tmp_path):
    run = train(tmp_path)
    before = results(run)
    assert resume(run, progress=False).train_seconds == run.train_seconds
    assert results(run) == before
    assert "at least 1,024" in command("resume", tmp_path, "--steps", 512).stderr
    assert "Trained for 2,048 steps" in command("resume", tmp_path, "--steps", "2_048").stdout
    rows, weights, steps, *_ = results(run)
    assert (rows[: len(before[0])], rows[-1]["steps"], steps) == (before[0], "2048", 2048)
    assert weights != before[1]
    assert teacher_student.load_config(run).steps == 2048


def test_a_released_checkpoint_resumes_and_older_runs_are_left_alone(tmp_path):
    copy = shutil.copytree(FIXTURES / "run-format-4", tmp_path / "new")
    run = resume(copy, steps=open_run(copy).env_steps + 640, progress=False)
    assert not run.restarted_at
    assert teacher_student.evaluate(run, episodes=200).return_mean >= 0.9
    with pytest.raises(InputError, match=r"no checkpoint\.safetensors"):
        resume(shutil.copytree(FIXTURES / "run-format-3", tmp_path / "old"))


def test_a_run_from_a_gpu_resumes_on_the_cpu(catch_run, tmp_path):
    file = shutil.copytree(catch_run, tmp_path / "copy") / "config.toml"
    file.write_text(file.read_text().replace('device = "auto"', 'device = "cuda:7"'))
    assert "'cuda:7' is not available" in command("resume", file.parent).stderr
    assert resume(file.parent, steps=20_480, device="cpu", progress=False).env_steps == 20_480


@pytest.mark.parametrize("kind", ["unseeded", "unsaveable"])
def test_an_environment_that_cannot_be_restored_restarts_and_the_run_says_so(
    kind, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(CatchSettings, "build", faulty.unsaveable)
    unseeded = {"env": {"id": "faulty:Task", "arguments": {"fault": "unseeded"}}}
    with signal_after(2):
        train(tmp_path, unseeded if kind == "unseeded" else "catch", SMALL, steps=128)
    assert resume(tmp_path, progress=False, trust_code=True).env_steps == 128
    assert "its episodes restart" in caplog.text
    assert json.loads((tmp_path / "run.json").read_text())["restarted_at"] == [64]


def test_an_iteration_that_does_not_end_is_abandoned(tmp_path, monkeypatch):
    monkeypatch.setattr(stopping, "GRACE_SECONDS", 0.1)
    stuck = {"env": {"id": "faulty:Task", "arguments": {"fault": "stuck"}}, "output.checkpoint_seconds": 1e-9}
    with pytest.raises(KeyboardInterrupt) as caught:
        train(tmp_path, stuck, SMALL)
    assert "saved after 32 steps" in caught.value.__notes__[0]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_disk_that_fills_up_leaves_the_last_checkpoint(tmp_path):
    run = train(tmp_path, overrides={"student.reuse": 1, "student.lifetime": 1000})
    before, limits = results(run)[1:], resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(
        resource.RLIMIT_FSIZE, ((tmp_path / "checkpoint.safetensors").stat().st_size, limits[1])
    )
    try:
        result = command("resume", tmp_path, "--steps", 2048)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.exit_code, "Cannot write" in result.stderr) == (1, True)
    assert results(run)[1:] == before
    assert not (tmp_path / ".saving").exists()
    assert resume(run, progress=False).env_steps == 2048
    assert len({row["steps"] for row in metrics(run)}) == len(metrics(run))


def test_a_checkpoint_that_is_cut_off_is_refused(catch_run, tmp_path):
    copy = shutil.copytree(catch_run, tmp_path / "copy")
    os.truncate(copy / "checkpoint.safetensors", 5000)
    with pytest.raises(InputError, match="cut off"):
        resume(copy)


def test_real_processes_can_be_terminated_and_killed_and_never_share_a_run(tmp_path):
    settings = {"env.workers": 2, "output.checkpoint_seconds": 1e-9}
    unbroken, out = train(tmp_path / "unbroken", overrides={"env.workers": 1}, steps=40_000), tmp_path / "run"
    first = [
        "train",
        "catch",
        "--steps=40000",
        f"--out={out}",
        *(f"--set={k}={v}" for k, v in settings.items()),
    ]
    saved = 0
    for words, number in ((first, signal.SIGTERM), (["resume", out], signal.SIGKILL)):
        launcher = [sys.executable, Path(__file__).parent.parent / "cli.py"]
        process = subprocess.Popen(
            [*launcher, *words], stderr=subprocess.PIPE, text=True, start_new_session=True
        )
        while process.poll() is None and not (
            (out / "run.json").exists() and open_run(out).env_steps > saved
        ):
            time.sleep(0.01)
        (worker,) = psutil.Process(process.pid).children()
        assert "Another process is training" in command("resume", out).stderr
        # A cluster signals every process of a job. The kernel kills just one.
        (os.killpg if number == signal.SIGTERM else os.kill)(process.pid, number)
        errors = process.communicate(timeout=30)[1]  # the worker shares this pipe
        with suppress(psutil.NoSuchProcess):
            assert not psutil.wait_procs([worker], 1)[1] or worker.status() == psutil.STATUS_ZOMBIE
        assert (process.returncode, "To go on" in errors) == ((143, True) if words is first else (-9, False))
        before, saved = saved, teacher_student.evaluate(out, episodes=1).env_steps
        assert before < saved < 40_000
    file = out / "config.toml"
    file.write_text(file.read_text().replace("1e-09", "0.0").replace("workers = 2", "workers = 1"))
    assert results(resume(out, progress=False)) == results(unbroken)
