"""Redraws each picture in docs/reproduction from the CSV beside it, and prints the steps to each score.

    python benchmarks/thesis_figures.py

A CSV has the rows of `reproduce`'s curves.csv, from any number of figures and machines. scores.csv has the
mean and interval of each run's evaluation.json, to one decimal.
"""

import csv
from collections import defaultdict
from pathlib import Path

from measuring import print_header, print_row

from teacher_student.experiments.drawing import Panel, Seeds, draw_panels
from teacher_student.experiments.groups import Game
from teacher_student.experiments.thesis import EXPERIMENTS
from teacher_student.runs.levels import first_to_reach, own_curve

FOLDER = Path(__file__).parent.parent / "docs" / "reproduction"
PONG = Game("pong", "steps", "score")
LEVELS = {"pixels": (-19, -15), "state": (-15, -10)}


def read_curves(file):
    """By variant and seed."""
    rows = defaultdict(lambda: defaultdict(list))
    with file.open(newline="", encoding="utf-8") as text:
        for row in csv.DictReader(text):
            seeds, seed = rows[row.pop("variant")], row.pop("seed")
            numbers = {name: float(cell) if cell else None for name, cell in row.items()}
            seeds[seed].append(numbers | {"student_share": 1})
    return {
        variant: {seed: own_curve(own, seats=1) for seed, own in seeds.items()}
        for variant, seeds in rows.items()
    }


def panels_of(curves, view):
    """Those of the thesis's panels that show a variant which no larger one does."""
    every = [
        (experiment.title + subtitle, [each.label for each in variants if each.label in curves])
        for experiment in EXPERIMENTS.values()
        for subtitle, variants in experiment.panels.items()
    ]
    for title, labels in every:
        if labels and not any(set(labels) < set(others) for _, others in every):
            groups = [Seeds(label, list(curves[label].values())) for label in labels]
            yield Panel(f"{title}, on the {view} view", PONG, groups, None)


def steps_to(level, curve):
    point = first_to_reach(curve, level, less_is_better=False)
    return f"{point.steps / 1e6:.2f}M" if point else "not reached"


def main() -> None:
    with (FOLDER / "scores.csv").open(newline="", encoding="utf-8") as text:
        scores = {tuple(row[:3]): row[3:] for row in csv.reader(text)}
    for view, levels in LEVELS.items():
        curves = read_curves(FOLDER / f"{view}.csv")
        draw_panels(list(panels_of(curves, view)), FOLDER / f"{view}.png")
        print_header("Run", "Seeds", *(f"Steps to {level}" for level in levels), "Final score")
        for variant, seeds in curves.items():
            reached = (", ".join(steps_to(level, curve) for curve in seeds.values()) for level in levels)
            finals = (
                " ± ".join(scores.get((view, variant, seed), [f"ended at {curve[-1].steps / 1e6:.2f}M"]))
                for seed, curve in seeds.items()
            )
            print_row([variant, ", ".join(seeds), *reached, ", ".join(finals)])
        print()


if __name__ == "__main__":
    main()
