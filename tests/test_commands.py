import json
import re
import subprocess
import sys
import tomllib

import pytest
from click.testing import CliRunner

import teacher_student
from teacher_student.commands import main


def run(*arguments, env=None):
    return CliRunner().invoke(
        main, [str(argument) for argument in arguments], env=env, catch_exceptions=False
    )


@pytest.mark.parametrize(
    "arguments", [["--help"], ["train", "--help"], ["list", "presets"], ["list", "envs"]]
)
def test_quick_commands_do_not_import_torch(arguments):
    script = (
        "import sys; from teacher_student.commands import main; "
        "main(standalone_mode=False); print(*sys.modules)"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    assert "click" in result.stdout.split()
    assert "torch" not in result.stdout.split()


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("presets", {"pong", "pong-privileged", "pong-thesis", "pong-paac"}),
        ("teachers", {"policy-gradient", "full-state"}),
        ("envs", {"pong", "atari", "catch"}),
    ],
)
def test_list(kind, names):
    entries = json.loads(run("list", kind, "--json").stdout)
    assert names <= {entry["name"] for entry in entries}
    assert all(entry["summary"] in run("list", kind).stdout and entry["summary"] for entry in entries)


def test_show_then_train_then_eval(tmp_path):
    shown = run("show", "catch", "--set", "student.hidden=[32]", "--seed", 5).stdout
    (tmp_path / "mine.toml").write_text(shown)
    out = tmp_path / "a run"
    trained = run("train", tmp_path / "mine.toml", "--steps", "1.024e3", "--out", out)
    assert f"teacher-student eval '{out}'" in trained.stdout
    assert re.fullmatch(
        r"([\d,]+ steps  [\d,]+/s  [\d:]+ left  score \S+ \(student acting\)\n){4}", trained.stderr
    )
    assert tomllib.loads(run("show", out).stdout) == tomllib.loads(shown) | {"steps": 1024}

    result = json.loads(run("eval", out, "--episodes", 50, "--seed", 3, "--json").stdout)
    assert result == vars(teacher_student.evaluate(out, episodes=50, seed=3))
    assert (result["episodes"], result["env_steps"]) == (50, 1024)
    assert result["return_ci95"] > 0
    assert result["train_seconds"] > 0
    assert f"scores {result['return_mean']:+.2f}" in run("eval", out, "--episodes", 50, "--seed", 3).stdout
    assert "in 1 episode" in run("eval", out, "--episodes", 1).stdout
    assert "no policy of its own" in run("eval", out, "--role", "teacher").stderr


def test_a_terminal_gets_a_live_display(tmp_path):
    terminal = {"TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1", "TERM": "xterm"}
    result = run("train", "catch", "--steps", 512, "--out", tmp_path, env=terminal)
    assert "\x1b[" in result.stderr
    assert "512 steps" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "pnog"], "Did you mean 'pong'"),
        (["train", "catch", "--set", "student.epochs"], "KEY=VALUE"),
        (["train", "catch", "--teacher", "fullstate"], "Did you mean 'full-state'"),
        (["train", "catch", "--steps", "many"], "steps: "),
        (["eval", "nowhere"], "no such folder"),
        (["eval", "nowhere", "--episodes", 0], "1 or more"),
    ],
)
def test_bad_input_ends_with_a_message(arguments, message):
    result = run(*arguments)
    assert result.exit_code != 0
    assert message in result.stderr
