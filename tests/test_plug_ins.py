"""Users' own teachers and networks: how they are found and checked, and when they may run."""

import sys

import pytest
import torch
from helpers import command, reset_all, train

import teacher_student
from teacher_student import InputError

CODE = """
from pathlib import Path
import torch
from teacher_student.state import Stateless
from teacher_student.teachers import TeacherSettings

Path(__file__).with_name("imported").touch()

class Always(TeacherSettings):
    action: int = 0

    def build(self, classroom):
        return Teacher(self.action, classroom)

class Teacher(Stateless):
    def __init__(self, action, classroom):
        self.action, self.classroom = action, classroom

    def logits(self, observation):
        return 20 * torch.eye(3)[self.action].expand(len(observation.seat), 3)

    def teach(self, rollout, steps):
        return self.classroom.targets(rollout, self.logits(rollout.decisions()))

class Network(torch.nn.Module):
    def __init__(self, views, width: int = 4, shape: tuple[int, int] = (1, 1)):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.LazyLinear(width), torch.nn.Dropout(0.5))
        self.unused = torch.nn.Linear(2, 2)

    def forward(self, views):
        assert list(views) == ["pixels"]
        return self.layers(views["pixels"].flatten(1))

def expert(observation):
    return 1
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(CODE)
    yield tmp_path
    forget()


def forget():
    for name in [name for name in sys.modules if name == "mine" or name.startswith("_task_")]:
        del sys.modules[name]


@pytest.mark.parametrize("name", ["mine.py:Always", "mine:Always", "always"])
def test_a_teacher_is_found_and_has_typed_settings(name, folder):
    (record := folder / "mine-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[teacher_student.teachers]\nalways = mine:Always\n")
    sys.path.append(str(folder))
    student = teacher_student.load(train(None, "catch", {"teacher.action": 2}, teacher=name).path)
    assert student.logits(reset_all(teacher_student.make_env("catch")).map(torch.from_numpy)).argmax() == 2
    for key, value, message in (("action", "left", "valid integer"), ("actoin", 1, "mean 'teacher.action'")):
        with pytest.raises(InputError, match=message):
            teacher_student.load_config("catch", {"teacher": {key: value}}, teacher=name)


@pytest.mark.parametrize("memory", ["none", "lstm"])
def test_a_network_has_typed_arguments_and_repeats_itself(memory):
    student = {"network": "mine.py:Network", "arguments": {"width": 5, "shape": [2, 3]}}
    settings = {"student": student | {"memory": memory, "optimiser": "muon"}, "teacher.view": ["state"]}
    first, second = (train(None, "catch", settings) for _ in range(2))
    assert len({(run.path / "student.safetensors").read_bytes() for run in (first, second)}) == 1
    assert teacher_student.load(first).network.plug_in.module.layers[0].out_features == 5
    assert teacher_student.evaluate(first).returns == teacher_student.evaluate(first).returns  # no dropout


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"teacher.name": "mine.py:Teacher"}, "subclass of"),
        ({"teacher.name": "mine.py:TeacherSettings"}, "with a build method"),
        ({"teacher.name": "mine.py"}, "which class"),
        ({"student.network": "thesys"}, "Did you mean 'thesis'"),
        ({"student.arguments.width": 1}, "of your own"),
        ({"student.network": "mine.py:expert"}, "should give a torch.nn.Module"),
        ({"student.network": "mine.py:Network", "student.arguments.width": "wide"}, "valid integer"),
        ({"student.network": "mine.py:Network", "student.arguments.wdth": 1}, "mean 'arguments.width'"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        train(None, "catch", settings)


def test_annotations_may_name_what_only_a_type_checker_imports(folder):
    typed = CODE.replace("(self, views, width", "(self, views: Views, width").replace(
        "expert(observation)", "expert(observation: Array) -> Action"
    )
    task = "def task() -> Env:\n    import gymnasium\n    return gymnasium.make('CartPole-v1')\n"
    (folder / "mine.py").write_text(typed + task)
    source = {"env.id": "mine.py:task", "teacher": {"name": "frozen", "function": "mine.py:expert"}}
    assert train(None, source).env_steps == 1024
    with pytest.raises(InputError, match="valid integer"):
        train(None, "catch", {"student.network": "mine.py:Network", "student.arguments.width": "wide"})


def test_files_and_runs_are_found_beside_the_configuration(folder, catch_run, monkeypatch):
    (folder / "earlier").symlink_to(catch_run.path)
    members = 'a.name = "mine.py:Always"\nb = {name = "frozen", run = "earlier"}'
    text = (
        f'env.id = "catch"\nstudent.view = "pixels"\nteacher.name = "mixture"\n[teacher.members]\n{members}'
    )
    (folder / "a.toml").write_text(text)
    monkeypatch.chdir(folder.parent)
    assert train(folder / "run", folder / "a.toml").earlier_steps == 20_000


@pytest.mark.parametrize(
    "settings",
    [
        {"teacher.name": "mine.py:Always"},
        {"teacher": {"name": "frozen", "function": "mine:expert"}},
        {"teacher": {"name": "mixture", "members": {"env": {"name": "mine.py:Always"}}}},
        {"teacher": {"name": "mixture", "members": {"mine:Always": {}}}},
        {"teacher": {"name": "q-learning", "critic.network": "mine.py:Network"}},
        {"student.network": "mine.py:Network"},
    ],
)
def test_what_a_run_names_is_never_imported_without_trust(settings, folder):
    run = train(None, "catch", settings, steps=64)
    teacher_student.label(run, "data", steps=16)
    forget()
    (folder / "imported").unlink()
    copying = ["train", "catch", "--steps", 64, "--teacher", "frozen", "--set", f"teacher.run={run.path}"]
    needing_student = [
        ["eval", run.path],
        ["fit", "data", "--set", "student.epochs=1"],
        ["train", "catch", "--steps", 64, "--set", f"student.start_from={run.path}"],
        copying,
    ]
    needing_all = [
        ["show", run.path],
        ["eval", run.path, "--role", "teacher"],
        ["label", run.path, "--steps", 16, "-o", "more"],
        [*copying, "--set", "teacher.role=teacher"],
    ]
    for words in needing_all + needing_student:
        refused = words in needing_all or "student.network" in settings
        result = command(*words)
        assert (result.exit_code, "--trust-code" in result.stderr) == (refused, refused), words
    assert command("show", run.path, "--teacher", "guided").exit_code == ("student.network" in settings)
    assert not (folder / "imported").exists()
    assert command("show", run.path, "--trust-code").exit_code == 0
    assert command(*copying, "--trust-code").exit_code == 0


@pytest.mark.parametrize(
    "text",
    [
        '"teacher.name" = "mine:Always"',
        '[teacher]\nname = "mixture"\nmembers."mine:Always".action = 1',
        '[teacher]\nname = "mixture"\n"members.a.name" = "mine:Always"',
    ],
)
def test_code_is_noticed_however_a_run_spells_it(text, folder):
    run = train(None, steps=64)
    (run.path / "config.toml").write_text(f'env.id = "catch"\nstudent.view = "pixels"\n{text}')
    for words in (["show"], ["eval", "--role", "teacher"]):
        assert "--trust-code" in command(*words, run.path).stderr
    assert not (folder / "imported").exists()
