"""A run's whole configuration: read from a preset or a file, overridden, checked, and written back."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import tomli_w
from pydantic import ConfigDict, Field, NonNegativeFloat, SerializeAsAny

from .configuring.references import Table, anchor, check_trust, named_code
from .configuring.registry import env_kind, teacher_kind
from .configuring.tables import Source, apply, fill, flatten, locate, read_run, read_table, subtable
from .environment import EnvSettings, EnvSpec
from .errors import InputError
from .networks import ARCHITECTURE
from .rollout import RolloutSettings
from .settings import Count, Settings, Whole, dotted_keys, validate
from .student import StudentSettings
from .teachers import Classroom, Teacher, TeacherSettings

DEFAULT_TEACHER = "policy-gradient"
# For a student that starts from an earlier run. A good Atari policy is brittle, and a new critic is noisy.
_CAREFUL_START = {"student.warm_up": 1.0, "student.rate_share": 0.5}


class _Unopened(TeacherSettings):
    """A stored teacher's table as it stands. The student needs none of the code or runs that it names."""

    model_config = ConfigDict(extra="allow")

    def build(self, classroom: Classroom) -> Teacher:
        raise NotImplementedError("Parse the table again, with open_teacher.")


class OutputSettings(Settings):
    """The [output] table. It changes nothing that is learned."""

    checkpoint_seconds: NonNegativeFloat = 0.0
    """The time between checkpoints; 0 for 30 s, or for as much longer as keeps saving to 0.5% of the time."""
    tensorboard: bool = False
    """Also write the metrics to the run's `tensorboard` folder. It needs the extra of that name."""


class Config(Settings):
    seed: Annotated[Whole, Field(lt=2**63)] = 0
    """Decides everything random in the run."""
    steps: Count = 250_000
    """The most decisions taken for learning, summed over all environments and whoever acts. Poker counts
    hands, and the terminal histories that a teacher visits in the game tree."""
    stop_at: float | Literal["never"] = "never"
    """End the run early, once the student [reaches](experiments.md#thresholds) this score or
    exploitability."""
    env: SerializeAsAny[EnvSettings]
    rollout: RolloutSettings = RolloutSettings()
    student: StudentSettings = StudentSettings()
    teacher: SerializeAsAny[TeacherSettings]
    output: OutputSettings = OutputSettings()

    @property
    def views(self) -> list[str]:
        """All the views that training uses."""
        return list(dict.fromkeys([*self.student.view, *self.teacher.view]))

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump())


def shortcuts(
    teacher: str | None = None, seed: int | None = None, steps: int | None = None
) -> dict[str, Any]:
    """Those that are given, as overrides."""
    given = {"teacher.name": teacher, "seed": seed, "steps": steps}
    return {key: value for key, value in given.items() if value is not None}


def load_config(
    source: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    teacher: str | None = None,
    seed: int | None = None,
    steps: int | None = None,
    trust_code: bool = False,
) -> Config:
    """The checked configuration of a preset's name, a TOML file, a run folder or a nested mapping.

    `overrides` maps dotted keys to values. Another teacher starts from its own defaults, on the same views.
    Code that a run folder names is imported only with `trust_code`.
    """
    table = read_table(source)
    folder = None if isinstance(source, Mapping) or not locate(source).is_dir() else source
    stored_code = named_code(table)
    changes = dict(flatten(overrides or {})) | shortcuts(teacher, seed, steps)
    if changes.get("teacher.name") not in (None, subtable(table, "teacher").get("name", DEFAULT_TEACHER)):
        _forget_teacher(table)
    apply(table, changes)
    if folder:
        check_trust([code for code in named_code(table) if code in stored_code], folder, trust_code)
    anchor(table)
    take_architecture(table, trust_code)
    config = parse_config(table)
    if folder and "env.id" not in changes:
        check_trust([config.env.named_code], folder, trust_code)
    if config.steps < config.env.count and not config.env.plays_hands:
        raise InputError(f"steps ({config.steps}) must be at least env.count ({config.env.count}).")
    spec = config.env.describe(config.views)
    if config.stop_at != "never" and spec.seats > 1 and not config.env.game_tree():
        raise InputError(
            f"stop_at cannot be used in {config.env.id}: self-play's score says nothing of skill."
        )
    return resolve_student(config, spec)


def parse_config(table: Table, open_teacher: bool = True) -> Config:
    """Check every setting on its own, without starting the environment."""
    name = subtable(table, "teacher").setdefault("name", DEFAULT_TEACHER)
    teacher = teacher_kind(name) if open_teacher else _Unopened
    task = env_kind(subtable(table, "env"))
    keys = [*dotted_keys(Config), *dotted_keys(task, "env."), *dotted_keys(teacher, "teacher.")]
    env = validate(task, table["env"], "env.", keys)
    start = _CAREFUL_START if env.family == "atari" else {}
    fill(table, start | teacher.suggested(table["teacher"], env.family))
    chosen = {"env": env, "teacher": validate(teacher, table["teacher"], "teacher.", keys)}
    return validate(Config, table | chosen, elsewhere=keys)


def take_architecture(table: Table, trust_code: bool) -> None:
    """A student that starts from an earlier run has that run's network and views, unless it names its own."""
    student = subtable(table, "student")
    run, missing = student.get("start_from"), {"view", *ARCHITECTURE} - set(student)
    if run and isinstance(run, str) and missing:
        taken = {key: value for key, value in subtable(read_run(run), "student").items() if key in missing}
        check_trust(named_code(taken), run, trust_code)
        student |= taken


def resolve_student(config: Config, spec: EnvSpec) -> Config:
    """Settle the student's views and memory, given all the views that there are."""
    spec.only(config.views)
    if not config.student.view and len(spec.views) > 1:
        raise InputError(
            f"{config.env.id} has several views: {', '.join(spec.views)}. "
            "Say in student.view which of them the student may see."
        )
    view, memory = config.student.view or list(spec.views), config.student.memory
    if memory == "auto":
        sees_less = not set(config.teacher.view) <= set(view)
        suits = not config.env.plays_hands and config.student.buffer != "reservoir"
        memory = "lstm" if sees_less and suits else "none"
    student = config.student.model_copy(update={"view": view, "memory": memory})
    return config.model_copy(update={"student": student})


def _forget_teacher(table: Table) -> None:
    """Keep only the teacher's views, and drop from the other tables what are just its defaults."""
    old = table["teacher"]
    table["teacher"] = {"view": old["view"]} if old.get("view") else {}
    if named_code(old):  # which is not to be imported for the sake of its defaults
        return
    env = subtable(table, "env")
    family = validate(env_kind(env), env, "env.").family if "id" in env else "task"
    for key, default in teacher_kind(old.get("name", DEFAULT_TEACHER)).suggested(old, family).items():
        parent, _, name = key.partition(".")
        if parent != "teacher" and subtable(table, parent).get(name) == default:
            del table[parent][name]
