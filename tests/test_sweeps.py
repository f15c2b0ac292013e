import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
import torch
from helpers import command, metrics, train

import teacher_student
from teacher_student import InputError, load_config
from teacher_student.experiments import grid, pools

FAULTY = f"{Path(__file__).with_name('faulty.py')}:Task"
# Long enough to be caught in mid-run, with a checkpoint at every iteration.
SLOW = {"output.checkpoint_seconds": 1e-9, "student.reuse": 2, "rollout.length": 8}
STEPS = 12_288


def sweep(out, source="catch", vary=None, overrides=None, **options):
    return teacher_student.sweep(source, vary, overrides, out=out, progress=False, **{"steps": 512} | options)


def outcome(run):
    rows = [{key: value for key, value in row.items() if key != "seconds"} for row in metrics(run)]
    score = json.loads((run / "evaluation.json").read_text())["returns"]
    return (run / "student.safetensors").read_bytes(), rows, score


def saved_steps(run):
    return json.loads((run / "run.json").read_text())["env_steps"] if (run / "run.json").exists() else 0


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def start_sweep(out, *options):
    sets = [f"--set={key}={value}" for key, value in SLOW.items()]
    words = ["sweep", "catch", *sets, f"--steps={STEPS}", "--seeds=2", f"--out={out}", *options]
    return psutil.Popen(
        [sys.executable, Path(__file__).parent.parent / "cli.py", *words], stderr=subprocess.PIPE
    )


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return list(
        map(outcome, sweep(tmp_path_factory.mktemp("sweep"), overrides=SLOW, steps=STEPS, seeds=2).runs)
    )


def test_a_grid_trains_what_train_would_and_is_not_trained_twice(tmp_path):
    out = tmp_path / "my sweep"
    words = "sweep", "catch", "--vary", "teacher=full-state,policy-gradient", "--seed", 4, "--out", out
    assert f"compare '{out}'" in command(*words, "--steps", 512).stdout
    run = out / "teacher.name=full-state" / "seed-4"
    alone = train(tmp_path / "alone", teacher="full-state", seed=4, steps=512)
    assert outcome(run)[0] == (alone.path / "student.safetensors").read_bytes()
    assert outcome(run)[2] == teacher_student.evaluate(alone).returns

    written = {file: file.stat().st_mtime_ns for file in out.rglob("*")}
    assert "2 of 2 runs" in command(*words, "--steps", 512).stderr
    changed = command(*words, "--steps", 1024)
    assert (changed.exit_code, "trained with steps = 512" in changed.stderr) == (1, True)
    assert {file: file.stat().st_mtime_ns for file in out.rglob("*")} == written


def test_failed_runs_are_reported_and_stop_no_other(tmp_path):
    source = {"env": {"id": FAULTY, "workers": 1}}
    result = sweep(tmp_path, source, {"env.arguments.fault": ["dies", "bug"]})
    assert "exited with 3" in result.failures[tmp_path / "env.arguments.fault=dies" / "seed-0"]
    assert "the user's own bug" in result.failures[tmp_path / "env.arguments.fault=bug" / "seed-0"]
    assert "Traceback" in (tmp_path / "env.arguments.fault=bug" / "seed-0.log").read_text()

    mixed = command("sweep", "catch", "--vary", "student.epochs=0,1", "--steps", 512, "--out", tmp_path)
    assert (mixed.exit_code, "1 finished" in mixed.stderr, "student.epochs=0: " in mixed.stderr) == (
        1,
        True,
        True,
    )


def test_a_stopped_sweep_leaves_no_process_and_goes_on_exactly(tmp_path, unbroken):
    process = start_sweep(tmp_path)
    wait_until(lambda: saved_steps(tmp_path / "seed-0"))
    children = process.children(recursive=True)
    process.send_signal(signal.SIGINT)
    assert b"The same command goes on" in process.communicate()[1]
    assert (process.returncode, [child for child in children if child.is_running()]) == (130, [])
    assert 0 < saved_steps(tmp_path / "seed-0") < STEPS
    assert list(map(outcome, sweep(tmp_path, overrides=SLOW, steps=STEPS, seeds=2).runs)) == unbroken


def test_a_run_that_was_killed_before_its_first_checkpoint_starts_again(tmp_path):
    (tmp_path / ".sweep").touch()
    for seed, rows in enumerate(["", "steps\n16\n"]):
        (tmp_path / f"seed-{seed}").mkdir()
        (tmp_path / f"seed-{seed}" / "config.toml").write_text("see")
        (tmp_path / f"seed-{seed}" / "metrics.csv").write_text(rows)
    assert sweep(tmp_path, seeds=2).runs == [tmp_path / "seed-0"]
    assert (tmp_path / "seed-1" / "metrics.csv").read_text() == "steps\n16\n"  # it had learned something


def test_dask_gives_the_local_results_though_a_worker_is_killed(tmp_path, unbroken):
    def start(role, *words):
        module = f"distributed.cli.dask_{role}"
        process = psutil.Popen([sys.executable, "-m", module, "--host=127.0.0.1", "--no-dashboard", *words])
        stack.callback(process.wait)
        stack.callback(lambda: process.poll() is None and process.kill())
        return process

    out, contact = tmp_path / "runs", tmp_path / "scheduler.json"
    with ExitStack() as stack:
        pages = "--dashboard-address=127.0.0.1:0"  # health pages are served even with no dashboard
        start("scheduler", "--port=0", pages, f"--scheduler-file={contact}")
        text = wait_until(lambda: contact.exists() and (text := contact.read_text()).endswith("}") and text)
        address = json.loads(text)["address"]
        options = pages, "--no-nanny", "--nthreads=1", f"--local-directory={tmp_path}"
        workers = [start("worker", address, *options) for _ in range(2)]
        process = start_sweep(out, f"--scheduler={address}")
        stack.callback(lambda: process.poll() is None and process.kill())

        def is_training(worker):
            files = (file.path for child in worker.children() for file in child.open_files())
            return any(file.endswith("seed-0.log") for file in files)

        wait_until(lambda: saved_steps(out / "seed-0"))
        next(filter(is_training, workers)).kill()
        assert saved_steps(out / "seed-0") < STEPS
        printed = process.communicate(timeout=200)[1]
    assert process.returncode == 0, printed
    assert "Traceback" not in printed.decode()
    assert [outcome(out / f"seed-{seed}") for seed in (0, 1)] == unbroken


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--vary", "student.epoch=1,2"], "Did you mean 'student.epochs'"),
        (["--vary", "student.epochs="], "list of values"),
        (["--vary", "seed=1,2", "--seeds", 2], "not both"),
        (["--vary", "seed=1,x"], "seeds should be"),
        (["--seeds", 0], "seeds should be"),
        (["--cores", 0], "cores must be"),
        (["--scheduler", "nonsense://127.0.0.1:1"], "Cannot reach a Dask scheduler"),
    ],
)
def test_bad_input_leaves_nothing(tmp_path, options, message):
    result = command("sweep", "catch", *options, "--out", tmp_path / "out")
    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert not (tmp_path / "out").exists()


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "figure.png").touch()
    with pytest.raises(InputError, match="neither empty nor"):
        sweep(tmp_path)


def test_each_value_has_a_safe_folder_of_its_own():
    values = ["../up", "a b", "a-b", "A-B", "a/b", "é", "x.", "x" * 300, "x" * 301, [1, 2], [12], 1e-3]
    names = list(grid.cells({"key": values}))
    assert len({name.lower() for name in names}) == len(values)
    assert all(Path(name).name == name and len(name) < 130 and name.isascii() for name in names)


@pytest.mark.parametrize(
    ("gpus", "overrides", "cores", "expected"),
    [
        (0, {}, None, (1, [None] * 8)),
        (0, {}, 3, (3, [None] * 2)),
        (0, {"env.workers": 4}, None, (4, [None] * 2)),
        (0, {"student.reuse": 1, "student.lifetime": 10**7}, None, (1, [None])),
        (2, {}, None, (4, ["5", "7"])),
        (2, {"student.device": "cuda:1"}, None, (8, [None])),
        (2, {"student.device": "cpu", "teacher.critic.device": "cpu"}, None, (1, [None] * 8)),
    ],
)
def test_the_machine_is_never_oversubscribed(monkeypatch, gpus, overrides, cores, expected):
    monkeypatch.setenv("TEACHER_STUDENT_CORES", "8")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,7")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(pools, "room_on", lambda _: 10**10)
    assert pools.share_machine([load_config("catch", overrides)], cores) == expected
