"""Sets teachers against tasks, and checks the targets of guided and mixture.

    python benchmarks/teachers.py [--table TEACHER]...

With `--table`, it gives only those rows of the table. It exits with 1 if a target is missed.
"""

import math
import sys

import click
from measuring import new_folder, print_header, print_row

import teacher_student

TASKS = ["tiger", "t-maze", "cartpole-blind", "poisoned-doors", "leduc"]
TEACHERS = ["policy-gradient", "mirror-descent", "guided", "mixture", "full-state", "q-learning"]
POKER_TEACHERS = ["regret", "cfr", "clairvoyant"]
EPISODES = {"tiger": 50_000, "cartpole-blind": 100}
# task, teacher, settings, and the range that the score should be in
TARGETS = [
    ("poisoned-doors", "mixture", {}, (0.95, math.inf)),
    ("poisoned-doors", "frozen", {"teacher.advice": "expert"}, (-math.inf, 0)),
    ("poisoned-doors", "policy-gradient", {}, (-math.inf, 0.05)),
    ("tiger", "guided", {}, (4.9, math.inf)),
    ("tiger", "full-state", {}, (-math.inf, 0)),
]


def trained(task: str, teacher: str, seed: int, settings: dict[str, str]):
    run = teacher_student.train(task, settings, teacher=teacher, seed=seed, out=new_folder(), progress=False)
    return teacher_student.evaluate(run, episodes=EPISODES.get(task, 5000), seed=seed)


def table(teachers: list[str]) -> None:
    print_header("Teacher", *(f"`{task}`" for task in TASKS))
    for teacher in teachers:
        cells = []
        for task in TASKS:
            if task != "leduc" and teacher in POKER_TEACHERS:
                cells.append("")
                continue
            result = trained(task, teacher, 1, {})
            figure = result.exploitability if task == "leduc" else result.return_mean
            cells.append(f"{figure:.3g} ({result.train_seconds:.0f} s)")
        print_row([f"`{teacher}`", *cells])


def targets() -> bool:
    print_header("Task", "Teacher", "Seed 1", "Seed 2", "Seed 3", "Training", "As expected")
    verdicts = []
    for task, teacher, settings, (least, most) in TARGETS:
        results = [trained(task, teacher, seed, settings) for seed in (1, 2, 3)]
        verdicts.append(all(least <= result.return_mean <= most for result in results))
        scores = [f"{result.return_mean:.3f} ± {result.return_ci95:.3f}" for result in results]
        seconds = max(result.train_seconds for result in results)
        print_row([f"`{task}`", f"`{teacher}`", *scores, f"{seconds:.0f} s", "yes" if verdicts[-1] else "no"])
    return all(verdicts)


@click.command(help=__doc__)
@click.option("--table", "rows", multiple=True, type=click.Choice(TEACHERS + POKER_TEACHERS))
def main(rows: tuple[str, ...]) -> None:
    table(list(rows) or TEACHERS + POKER_TEACHERS)
    sys.exit(not (rows or targets()))


if __name__ == "__main__":
    main()
