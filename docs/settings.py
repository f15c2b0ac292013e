"""Writes docs/settings.md from the settings classes: python docs/settings.py"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from teacher_student.envs.adapters import AdapterSettings, TaskSettings
from teacher_student.envs.atari import AtariSettings
from teacher_student.envs.bet import BetSettings
from teacher_student.envs.poker import NoLimitHoldemSettings, PokerSettings

from teacher_student.config import Config, OutputSettings
from teacher_student.configuring.registry import list_teachers, teacher_kind
from teacher_student.environment import EnvSettings
from teacher_student.networks.optimisers import LearnerSettings
from teacher_student.rollout import RolloutSettings
from teacher_student.settings import Settings
from teacher_student.student import FitSettings, StudentSettings
from teacher_student.teachers import TeacherSettings
from teacher_student.teachers.action_critic import ActionCriticSettings
from teacher_student.teachers.cfr import CFRSettings
from teacher_student.teachers.clairvoyant import ClairvoyantSettings
from teacher_student.teachers.estimators import EstimatorSettings
from teacher_student.teachers.frozen import FrozenSettings
from teacher_student.teachers.full_state import OwnPolicySettings
from teacher_student.teachers.guided import GuidedSettings
from teacher_student.teachers.mirror_descent import MirrorDescentSettings
from teacher_student.teachers.mixture import MixtureSettings
from teacher_student.teachers.policy_gradient import CriticSettings, RuleSettings
from teacher_student.teachers.q_learning import QLearningSettings
from teacher_student.teachers.regret import RegretSettings

PAGE = Path(__file__).with_suffix(".md")
INTRODUCTION = """# Settings

`python docs/settings.py` writes this page from the code. `teacher-student show PRESET` prints the values
that a preset ends up with.
"""
FAMILIES = """
## Defaults that depend on the teacher

These replace the defaults above. A "task" is any environment but Atari and poker.
A mixture has those of its members.

| Teacher | In | Defaults |
|---|---|---|
"""
# heading, settings, and the settings that an earlier section has covered
SECTIONS: list[tuple[str, type[Settings], type[Settings]]] = [
    ("Top level", Config, Settings),
    ("`[env]`", EnvSettings, Settings),
    ("`[env]` for `pong` and `atari:GAME`", AtariSettings, EnvSettings),
    ("`[env]` for `bet`", BetSettings, EnvSettings),
    ("`[env]` for poker", PokerSettings, EnvSettings),
    ("`[env]` for `nolimit-holdem`", NoLimitHoldemSettings, PokerSettings),
    ("`[env]` for rlcard, PettingZoo, Gymnasium and your own tasks", AdapterSettings, EnvSettings),
    ("`[env]` for the same, except rlcard", TaskSettings, AdapterSettings),
    ("`[rollout]`", RolloutSettings, Settings),
    ("`[output]`", OutputSettings, Settings),
    (
        "Every network: `[student]`, and the tables within `[teacher]`",
        LearnerSettings,
        Settings,
    ),
    ("Every policy: `[student]`, `[teacher.policy]`, `[teacher.imitator]`", FitSettings, LearnerSettings),
    ("`[student]` alone", StudentSettings, FitSettings),
    ("`[teacher]`", TeacherSettings, Settings),
    ("`[teacher]` for `policy-gradient`, `full-state` and `guided`", RuleSettings, TeacherSettings),
    ("`[teacher]` for `full-state` and `guided`", OwnPolicySettings, RuleSettings),
    ("`[teacher]` for `guided`", GuidedSettings, OwnPolicySettings),
    ("`[teacher.critic]` for `policy-gradient`, `full-state` and `guided`", CriticSettings, LearnerSettings),
    ("`[teacher]` for `q-learning`", QLearningSettings, TeacherSettings),
    ("`[teacher]` for `frozen`", FrozenSettings, TeacherSettings),
    ("`[teacher]` for `mixture`", MixtureSettings, TeacherSettings),
    ("`[teacher]` for `mirror-descent`", MirrorDescentSettings, TeacherSettings),
    ("`[teacher]` for `regret`", RegretSettings, TeacherSettings),
    ("`[teacher.regrets]`", EstimatorSettings, LearnerSettings),
    ("`[teacher.critic]` for `mirror-descent` and `regret`", ActionCriticSettings, LearnerSettings),
    ("`[teacher]` for `cfr`", CFRSettings, TeacherSettings),
    ("`[teacher]` for `clairvoyant`", ClairvoyantSettings, TeacherSettings),
]


def rows(kind: type[Settings], covered: type[Settings]) -> Iterator[str]:
    for name, field in kind.model_fields.items():
        earlier = covered.model_fields.get(name)
        if not field.description or (earlier and earlier.description == field.description):
            continue
        default = "" if field.is_required() or field.default_factory else f"`{json.dumps(field.default)}`"
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        listed = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
        yield f"| `{name}` | {default} | {' '.join(field.description.split())}{listed} |\n"


def family_rows() -> Iterator[str]:
    for teacher in list_teachers():
        kind = teacher_kind(teacher["name"])
        for family, defaults in ({"all": kind.defaults} | kind.family_defaults).items():
            listed = ", ".join(f"`{key} = {json.dumps(value)}`" for key, value in defaults.items())
            yield f"| `{teacher['name']}` | {family} | {listed} |\n"


def page() -> str:
    header = "| Key | Default | Meaning |\n|---|---|---|\n"
    sections = (f"\n## {title}\n\n{header}{''.join(rows(*kinds))}" for title, *kinds in SECTIONS)
    return INTRODUCTION + "".join(sections) + FAMILIES + "".join(family_rows())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
