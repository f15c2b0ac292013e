import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from helpers import collect, command, set_up, train

import teacher_student
from teacher_student import InputError
from teacher_student.environment import EnvSettings, Observation
from teacher_student.runs.folder import load_roles

RELEASED_DATA = sorted((Path(__file__).parent / "fixtures").glob("data-format-*"))


@pytest.fixture(scope="module")
def catch_data(catch_run, tmp_path_factory):
    file = tmp_path_factory.mktemp("data") / "my cätch.safetensors"
    assert teacher_student.label(catch_run, file, steps=2000) == 2000
    return file


def fit(data, out, **student):
    return teacher_student.fit(data, {"student": student}, out=out, progress=False)


def test_the_file_holds_the_teachers_targets_as_documented(catch_data, catch_run):
    columns = safetensors.numpy.load_file(catch_data)
    others = {"mask", "seat", "first", "actions", "last_action", "place", "logits", "weights"}
    assert columns.keys() == {"views.pixels", "views.state"} | others
    assert {len(column) for column in columns.values()} == {2000}
    seen = Observation({"state": columns["views.state"]}, columns["mask"], columns["seat"], columns["first"])
    expected = load_roles(catch_run, False)[1].logits(seen.map(torch.from_numpy))
    np.testing.assert_allclose(columns["logits"], expected, atol=1e-4)
    assert [path.name for path in catch_data.parent.iterdir()] == [catch_data.name]


@pytest.mark.parametrize(
    "student",
    [
        {"loss": "best-action", "hidden": [32]},
        {"loss": "squared-error", "view": ["state"]},
        {"loss": "kl", "temperature": 0.3},
    ],
)
def test_another_student_is_fitted_with_no_environment(student, catch_data, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        for kind in EnvSettings.__subclasses__():
            patch.setattr(kind, "build", None)
        run = fit(catch_data, tmp_path, epochs=50, **student)
    score = teacher_student.evaluate(run, episodes=200)
    assert score.return_mean >= 0.9
    assert (score.env_steps, score.earlier_steps) == (0, 22_000)
    assert teacher_student.load(run).views == student.get("view", ["pixels"])
    with pytest.raises(InputError, match="has no teacher"):
        teacher_student.evaluate(run, role="teacher")


def test_a_student_with_memory_is_fitted_to_steps_of_policy_gradient(maze_run, tmp_path):
    teacher_student.label(maze_run, tmp_path / "data", steps=5000)
    run = fit(tmp_path / "data", tmp_path / "run", memory_size=24, epochs=15, learning_rate=3e-3)
    assert teacher_student.evaluate(run, episodes=200).return_mean > 0.9


def test_rows_are_recalled_as_their_rollouts_would_be():
    (_, env, first, _), (*_, second, _) = (set_up("tiger") for _ in range(2))
    rollout, view = collect(env, first.policy, 12), first.policy.network.state_view
    parts = [
        rollout.decisions().map(lambda rows, part=part: rows[part]) for part in (slice(70), slice(70, None))
    ]
    states = torch.cat([second.policy.memory.recall_rows(part).views[view] for part in parts])
    torch.testing.assert_close(states, first.policy.recall(rollout).decisions().views[view])


@pytest.mark.parametrize("teacher", ["regret", "cfr", "mirror-descent"])
def test_poker_strategies_survive(teacher, tmp_path):
    run = train(tmp_path / "run", "kuhn", teacher=teacher, steps=3000 if teacher == "cfr" else 20_000)
    teacher_student.label(run, tmp_path / "data", steps=2000, exploration=0.5)
    fitted = fit(tmp_path / "data", tmp_path / "fitted", hidden=[32], epochs=30)
    before, after = (teacher_student.evaluate(each, episodes=2).exploitability for each in (run, fitted))
    assert after < before + 0.03


def test_the_commands(catch_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Wrote 96 decisions" in command("label", catch_run.path, "--steps", "1e2", "-o", "new/data").stdout
    assert "eval runs/data-1" in command("fit", "new/data", "--set", "student.epochs=2").stdout
    assert json.loads(command("eval", "runs/data-1", "--json").stdout)["earlier_steps"] == 20_096
    for words, message in [
        (["label", catch_run.path, "--steps", 64, "-o", "new/data"], "already exists"),
        (["label", catch_run.path, "--steps", 0, "-o", "other"], "steps"),
        (["label", "runs/data-1", "--steps", 64, "-o", "other"], "has no teacher"),
        (["fit", "new/data", "--set", "teacher.discount=0.5"], "only the student's settings"),
        (["fit", "new/data", "--set", "student.view=ram"], "Unknown view"),
        (["fit", "missing"], "no such file"),
        (["fit", catch_run.path / "student.safetensors"], "not a data set"),
    ]:
        result = command(*words)
        assert (result.exit_code, message in result.stderr) == (1, True), result.stderr


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-9], "damaged"),
        (lambda data: data.replace(b'format\\": 1', b'format\\": 9'), "format 9"),
    ],
)
def test_damaged_data_is_refused(damage, message, catch_data, tmp_path):
    copy = Path(shutil.copy(catch_data, tmp_path))
    copy.write_bytes(damage(copy.read_bytes()))
    with pytest.raises(InputError, match=message):
        fit(copy, tmp_path / "run")


def test_columns_that_a_user_has_spoiled_are_refused(catch_data, tmp_path):
    with safetensors.safe_open(catch_data, "np") as file:
        columns, about = safetensors.numpy.load_file(catch_data), file.metadata()
    safetensors.numpy.save_file(columns | {"logits": columns["logits"][:5]}, tmp_path / "data", about)
    with pytest.raises(InputError, match="logits"):
        fit(tmp_path / "data", tmp_path / "run")


@pytest.mark.parametrize("file", RELEASED_DATA, ids=lambda file: file.name)
def test_released_data_sets_still_teach(file, tmp_path):
    assert teacher_student.evaluate(fit(file, tmp_path), episodes=200).return_mean >= 0.9
