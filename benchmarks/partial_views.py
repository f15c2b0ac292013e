"""Trains on tasks with hidden state, from a file that names little but the environment and the views.

    python benchmarks/partial_views.py [TASK]... [--seed N]...

Run it on an idle machine with 2 cores. The last two tasks need the `benchmarks` extra.
"""

from pathlib import Path
from typing import Any, NamedTuple

import click
import tomli_w
from measuring import measure, new_folder, print_header, print_row, score
from tasks import fresh

HERE = Path(__file__).parent


class Task(NamedTuple):
    id: str
    goal: str
    episodes: int
    settings: dict[str, Any] = {}


def _fresh(name: str, episodes: int) -> Task:
    kind = getattr(fresh, name)
    return Task(f"{HERE}/tasks/fresh.py:{name}", f"best {kind.best:g}, random {kind.chance:g}", episodes)


SPARSE = {  # tuned on DoorKey, on seeds from 100
    "teacher.step_size": 5,
    "teacher.gae_lambda": 0.7,
    "teacher.value_lambda": 0.9,
    "teacher.advantage_window": 32,
    "student.learning_rate": 2e-3,
    "teacher.critic.learning_rate": 2e-3,
}
TASKS = {
    "tiger": Task("tiger", "4.90 (best 5.16)", 50_000),
    "t-maze": Task("t-maze", "0.95 (best 1)", 2000),
    "cartpole-blind": Task("cartpole-blind", "475 (best 500)", 100),
    "poisoned-doors": Task("poisoned-doors", "best 1", 1000),
    "flash": _fresh("Flash", 1000),
    "boxes": _fresh("Boxes", 10_000),
    "drift": _fresh("Drift", 4000),
    "insurance": _fresh("Insurance", 10_000),
    "door-key": Task(f"{HERE}/tasks/outside.py:door_key", "0.9", 500, {"steps": 80_000, **SPARSE}),
    "repeat-previous": Task(f"{HERE}/tasks/outside.py:repeat_previous", "0.95", 500, {"steps": 110_000}),
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(TASKS)))
@click.option("--seed", "seeds", multiple=True, type=int, default=(1, 2, 3))
def main(names: tuple[str, ...], seeds: tuple[int, ...]) -> None:
    folder = new_folder()
    print_header("Task", "Goal", *(f"Seed {seed}" for seed in seeds), "Steps", "`train`")
    for name in names or TASKS:
        task, file = TASKS[name], folder / f"{name}.toml"
        views = {"student": {"view": ["observation"]}, "teacher": {"view": ["state"]}}
        file.write_text(tomli_w.dumps({"env": {"id": task.id}, **views}), encoding="utf-8")
        changes = [word for key, value in task.settings.items() for word in ("--set", f"{key}={value}")]
        scores, times = [], []
        for seed in seeds:
            run = folder / f"{name}-{seed}"
            times.append(measure("train", file, *changes, "--seed", seed, "--out", run)[0])
            result = score(run, "--episodes", task.episodes, "--seed", seed, "--trust-code")
            scores.append(f"{result['return_mean']:.4g} ± {result['return_ci95']:.2g}")
        print_row(
            [
                f"`{name}`",
                task.goal,
                *scores,
                f"{result['env_steps']:,}",
                f"{min(times):.0f} to {max(times):.0f} s",
            ]
        )


if __name__ == "__main__":
    main()
