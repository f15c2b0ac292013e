import tomllib

import pytest

from teacher_student import InputError, list_presets, load_config
from teacher_student.commands.options import parse_value

SHORT = '# Café\nsteps = 1e6\n[env]\nid = "catch"\n[student]\nview = "pixels"\n'


@pytest.mark.parametrize("name", [preset["name"] for preset in list_presets()])
def test_the_full_configuration_reads_back_the_same(name):
    config = load_config(name)
    assert load_config(tomllib.loads(config.to_toml())) == config


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_files_as_people_save_them(encoding, newline, tmp_path):
    path = tmp_path / "my tâche.toml"
    path.write_text(SHORT, encoding=encoding, newline=newline)
    config = load_config(path)
    assert (config.steps, config.student.view) == (1_000_000, ["pixels"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SHORT.encode("utf-16"), "not UTF-8"),
        (b"steps = = 1", r"not valid TOML.*line 1"),
        (b"", r"env\.id is required"),
        (b'env = "pong"', "env should be a table"),
    ],
)
def test_unreadable_files(content, message, tmp_path):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_config(tmp_path / "bad.toml")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("student.learning_rat", 1, "Did you mean 'student.learning_rate'"),
        ("student.optimizer", "adam", "Did you mean 'student.optimiser'"),
        ("teacher.critic.epoch", 1, "Did you mean 'teacher.critic.epochs'"),
        ("env.sticky", 0.25, "Did you mean 'env.sticky_actions'"),
        ("learning_rate", 1, "Did you mean 'student.learning_rate'"),
        ("student.discount", 0.9, "Did you mean 'teacher.discount'"),
        ("teacher.flicker", 0.9, "Did you mean 'env.flicker'"),
        ("rollout.xyz", 1, "That table has: length, actor, handover"),
        ("studnet.epochs", 1, "Did you mean 'student'"),
        ("student.network", "natur", "Did you mean 'nature'"),
        ("student.view", ["pixel"], "Did you mean 'pixels'"),
        ("teacher.view", ["stat"], "Did you mean 'state'"),
        ("teacher.name", "full_state", "Did you mean 'full-state'"),
        ("env.id", "pnog", "Did you mean 'pong'"),
        ("env.id", "PONG", "Did you mean 'pong'"),
        ("student.learning_rate", -1, r"^student\.learning_rate: .*greater than 0 \(got -1\)\.$"),
        ("student.learning_rate", float("nan"), "finite"),
        ("student.epochs", 2.5, r"student\.epochs: .*integer"),
        ("student.epochs", True, r"student\.epochs: .*integer"),
        ("env.flicker", 2, r"env\.flicker: .*less than or equal to 1"),
        ("rollout.handover", [0.9, 0.1], "start must not be after the end"),
        ("teacher.critic", "network", r"teacher\.critic should be a table"),
        ("steps", 3, r"at least env\.count"),
        ("seed", -1, "seed: "),
    ],
)
def test_refusals_name_the_cause(key, value, message):
    with pytest.raises(InputError, match=message):
        load_config("pong", {key: value})


def test_unknown_sources():
    with pytest.raises(InputError, match="Did you mean 'pong-privileged'"):
        load_config("pong-priviledged")
    with pytest.raises(InputError, match=r"Cannot read missing\.toml"):
        load_config("missing.toml")


def test_another_teacher_keeps_the_views_and_takes_its_own_defaults():
    for config in (
        load_config("pong-privileged", teacher="policy-gradient"),
        load_config("pong-privileged", {"teacher.name": "policy-gradient"}),
        load_config("pong-privileged", {"teacher": {"name": "policy-gradient"}}),
    ):
        assert config.teacher == type(config.teacher)(name="policy-gradient", view=["state"])
    assert load_config("pong-privileged", teacher="q-learning") == load_config("pong-privileged")


def test_the_teacher_picks_the_default_loss():
    assert load_config("catch").student.loss == "squared-error"
    assert load_config("catch", teacher="full-state").student.loss == "cross-entropy"
    assert load_config("catch", {"student.loss": "cross-entropy"}).student.loss == "cross-entropy"


def test_other_rates_follow_the_learning_rate_unless_given():
    student = load_config("catch", {"student.learning_rate": 0.5, "student.value_rate": 0}).student
    assert (student.reuse_rate, student.value_rate) == (0.5, 0)


def test_a_mapping_is_not_changed():
    source = {"env": {"id": "catch"}, "student": {"view": ["pixels"]}}
    load_config(source, {"env.count": 2}, teacher="full-state")
    assert source == {"env": {"id": "catch"}, "student": {"view": ["pixels"]}}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("500_000", 500_000),
        ("3e-4", 3e-4),
        (".5", 0.5),
        ("False", False),
        ("adam", "adam"),
        ("cuda:1", "cuda:1"),
        ('"quoted"', "quoted"),
        ("[]", []),
        ("[64,64]", [64, 64]),
        ("[pixels, state]", ["pixels", "state"]),
    ],
)
def test_values_as_people_type_them(text, value):
    assert parse_value(text) == value
