"""Opens a run folder. Its files hold tensors and text, and opening them runs no code."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

import safetensors.torch

from ..config import Config, parse_config
from ..configuring.references import Table, check_trust, is_trusted, named_code
from ..configuring.tables import read_run
from ..environment import EnvSpec
from ..errors import InputError
from ..loop import build_roles
from ..networks import ARCHITECTURE
from ..policy import Policy
from ..state import State
from ..student import Student
from ..teachers import Planner, Teacher
from .formats import FORMAT, SUMMARY_FILE, check_format, reading, spec_from

STUDENT_FILE = "student.safetensors"
TEACHER_FILE = "teacher.safetensors"
CURVE_FILE = "learning_curve.png"
FIGURES = (
    "name",
    "finished",
    "env_steps",
    "train_seconds",
    "hands",
    "earlier_steps",
    "fitted_to",
    "restarted_at",
)


@dataclass(frozen=True)
class Run:
    """A saved run. It stands for its folder wherever a path is wanted."""

    path: Path
    config: Config
    spec: EnvSpec  # the views that training used
    name: str = ""  # of its preset or file
    finished: bool = False
    env_steps: int = 0
    train_seconds: float = 0.0
    hands: int = 0  # the steps that were hands of poker
    earlier_steps: int = 0  # taken by the runs and data sets that this one learned from
    fitted_to: str = ""  # the data set that stood in for its teacher
    restarted_at: list[int] = field(default_factory=list)  # the steps at which a resume was not exact
    trained_here: bool = False  # by this process, so any code that it names has already run

    @property
    def all_steps(self) -> int:
        return self.env_steps + self.earlier_steps

    @property
    def unit(self) -> str:
        """What its steps are."""
        return "rows" if self.fitted_to else "hands" if self.hands else "steps"

    @property
    def shown(self) -> str:
        """What to watch in training: the score, unless there is none, or it says nothing of skill."""
        return "divergence" if self.fitted_to else "entropy" if self.config.env.plays_hands else "score"

    @property
    def trust_flag(self) -> str:
        """For a command that opens all of it."""
        return " --trust-code" if self.config.env.named_code or named_code(self.config.model_dump()) else ""

    def __fspath__(self) -> str:
        return str(self.path)


def open_run(folder: str | os.PathLike[str], device: str = "auto") -> Run:
    """Read a run, set up to compute in float32 on `device` whatever it was trained on. It imports nothing."""
    path, table = Path(folder), read_run(folder)
    with reading(path / SUMMARY_FILE) as file:
        summary = {"finished": True} | json.loads(file.read_bytes())
        check_format(path, summary["format"], FORMAT)
        spec, figures = spec_from(summary["spec"]), {key: summary[key] for key in FIGURES if key in summary}
    return Run(
        path,
        parse_config(moved_to(table, device, "float32"), open_teacher=False),
        spec,
        **figures,
    )


def load(run: str | os.PathLike[str], device: str = "auto", *, trust_code: bool = False) -> Policy:
    """The trained student of a run folder. Importing a network that it names needs `trust_code`."""
    opened = open_run(run, device)
    settings = opened.config.student
    check_trust(named_code(settings.model_dump()), run, trust_code)
    return _with_weights(Policy(settings, opened.spec.only(settings.view)), opened)


def load_roles(run: str | os.PathLike[str], trust_code: bool) -> tuple[Policy, Teacher | Planner]:
    """A run's student, and its teacher as training left it."""
    opened = open_run(run)
    if opened.fitted_to:
        raise InputError(f"{opened.path} learned from the data set {opened.fitted_to}, and has no teacher.")
    table = opened.config.model_dump()
    check_trust(named_code(table), run, trust_code)
    student, teacher = build_roles(parse_config(table), opened.spec, is_trusted(run, trust_code))
    with reading(opened.path / TEACHER_FILE) as file:
        teacher.set_state(_tensors(file))
    return _with_weights(student.policy, opened), teacher


def start_student(student: Student, config: Config) -> int:
    """Give it the weights of the run in `start_from`, if any, and say how many steps those took."""
    settings = config.student
    if not settings.start_from:
        return 0
    run = open_run(settings.start_from)
    for key in ("view", *ARCHITECTURE):
        if (theirs := getattr(run.config.student, key)) != (ours := getattr(settings, key)):
            raise InputError(
                f"student.{key} is {ours!r}, but the student in {run.path} has {theirs!r}. "
                "To change a network or its views, use the frozen teacher."
            )
    check_fits(run, student.policy.spec)
    _with_weights(student.policy, run)
    student.hold_on(settings.warm_up * config.steps, settings.rate_share)
    return run.all_steps


def check_fits(run: Run, spec: EnvSpec) -> None:
    """Refuse a run whose actions, or whose views of these names, are not the same."""
    if run.spec.actions != spec.actions:
        raise InputError(f"{run.path} has {run.spec.actions} actions, and this environment {spec.actions}.")
    for name, view in spec.views.items():
        if (theirs := run.spec.views[name]) != view:
            raise InputError(
                f"The view {name!r} is {theirs.dtype} {theirs.shape} in {run.path}, and {view.dtype} "
                f"{view.shape} here. Give [env] the same settings."
            )


def _with_weights(policy: Policy, run: Run) -> Policy:
    with reading(run.path / STUDENT_FILE) as file:
        policy.network.load_state_dict(_tensors(file))
    return policy


def _tensors(file: Path) -> State:
    return safetensors.torch.load(file.read_bytes())


def moved_to(table: Table, device: str, precision: str | None = None) -> Table:
    """With every network on this device. Unless `precision` is given, bfloat16 is used only if it can be."""
    moved = dict(table)
    for key, value in table.items():
        if isinstance(value, dict) and key not in ("env", "arguments"):
            moved[key] = moved_to(value, device, precision)
        elif key == "device":
            moved[key] = device
        elif key == "precision":
            moved[key] = precision or ("auto" if value == "bfloat16" else value)
    return moved
