"""Code that a configuration names: how it is found, and when it may run."""

import shutil
import sys

import pytest
from helpers import command

import teacher_student
from teacher_student import InputError
from teacher_student.configuring.registry import env_settings

TASK = """
from dataclasses import dataclass
from pathlib import Path
import gymnasium
from {name}_helper import ID

Path(__file__).with_name("imported").touch()
gymnasium.register("{name}-v0", lambda: gymnasium.make(ID).unwrapped)

@dataclass
class Options:
    limit: "int" = 5

def make(device="theirs"):
    assert device == "theirs"
    return gymnasium.make(ID, max_episode_steps=Options().limit)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (folder := tmp_path / "my tâsks").mkdir()
    monkeypatch.chdir(folder)
    return folder


def write_task(folder, name):
    (folder / f"{name}.py").write_text(TASK.format(name=name))
    (folder / f"{name}_helper.py").write_text("ID = 'CartPole-v1'")


def test_a_file_is_found_beside_its_configuration_and_again_from_anywhere(folder, monkeypatch):
    write_task(folder, "beside")
    (folder / "a.toml").write_text('[env]\nid = "beside.py:make"\nworkers = 2\narguments.device = "theirs"')
    monkeypatch.chdir(folder.parent)
    assert "--trust-code" in command("train", "my tâsks/a.toml", "--steps", 64, "--out", "run").stdout
    shutil.move("run", folder / "moved")
    monkeypatch.chdir(folder)
    assert "scores +5.00" in command("eval", "moved", "--trust-code").stdout


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
@pytest.mark.parametrize("id", ["stranger.py:make", "stranger:make", "gymnasium:stranger:stranger-v0"])
def test_a_run_folder_imports_nothing_without_trust(id, folder):
    write_task(folder, "stranger")
    sys.modules.pop("stranger", None)
    run = teacher_student.train({"env": {"id": id}}, steps=64, progress=False)
    assert teacher_student.evaluate(run, episodes=1).return_mean >= 5
    for name in [name for name in sys.modules if name.startswith(("stranger", "_task_"))]:
        del sys.modules[name]
    (folder / "imported").unlink()

    for words in (["eval"], ["eval", "--role", "teacher"], ["show"], ["train"]):
        result = command(*words, run.path)
        assert result.exit_code == 1
        assert "--trust-code" in result.stderr
    with pytest.raises(InputError, match="trust_code=True"):
        teacher_student.evaluate(run.path)
    assert teacher_student.load(run.path).views == ["observation"]
    assert not (folder / "imported").exists()

    assert command("show", run.path, "--trust-code").exit_code == 0
    assert (folder / "imported").exists()


def test_a_module_inside_an_argument_counts_as_named_code():
    table = {"id": "gymnasium:GymV26Environment-v0", "arguments": {"env_id": "stranger:Task-v0"}}
    assert env_settings(table).named_code == "stranger"
    assert env_settings({"id": "gymnasium:CartPole-v1"}).named_code is None


def test_an_entry_point_may_name_a_plain_factory_and_needs_no_trust(folder):
    write_task(folder, "installed")
    (record := folder / "installed-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: installed\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[teacher_student.envs]\nmine = installed:make\n")
    sys.path.append(str(folder))
    run = teacher_student.train({"env": {"id": "mine"}}, steps=64, progress=False)
    assert teacher_student.evaluate(run.path, episodes=1).returns == [5]
    assert "mine" in command("list", "envs").stdout


@pytest.mark.parametrize("id", ["broken.py:make", "broken:make"])
def test_a_fault_in_the_users_file_keeps_its_traceback(id, folder):
    (folder / "broken.py").write_text("import a_module_that_is_missing")
    with pytest.raises(ModuleNotFoundError, match="a_module_that_is_missing"):
        teacher_student.make_env(id)
