"""Trains the Pong presets through the command line, and sets each result beside its target.

    python benchmarks/pong.py [PRESET]... [--seed N]...

Run it on an idle machine with 2 cores. It exits with 1 if a target is missed.
"""

import math
import sys
import time
from typing import NamedTuple

import click
from measuring import measure, new_folder, print_header, print_row, score

EPISODES = 30


class Figures(NamedTuple):
    score: float
    steps: int
    seconds: float
    gigabytes: float

    def meet(self, target: Figures) -> bool:
        costs = zip(self[1:], target[1:], strict=True)
        return self.score >= target.score and all(cost <= limit for cost, limit in costs)


TARGETS = {
    "pong-privileged": Figures(19, 350_000, 300, 3),
    "pong": Figures(18, 700_000, 720, 3),
    "pong-flicker": Figures(18, 1_500_000, 1500, 3),
    "sticky": Figures(17, 1_000_000, math.inf, 3),
    "guided": Figures(18, 1_000_000, math.inf, 3),
}
VARIANTS = {
    "sticky": ("pong-privileged", "--set", "env.sticky_actions=0.25", "--steps", 1_000_000),
    "guided": ("pong-privileged", "--teacher", "guided", "--steps", 600_000),
}
# Tuning saw seeds below 4, and from 100. A preset that was changed after a seed was seen has new ones.
UNSEEN_SEEDS = {
    "pong-privileged": (25, 26, 27),
    "pong": (28, 29, 30),
    "pong-flicker": (13, 14, 15),
    "sticky": (34, 35, 36),
}
OTHER_SEEDS = (10, 11, 12)


def train_and_score(preset: str, seed: int) -> tuple[Figures, list[object]]:
    """The figures of one run, and its row of the table."""
    run = new_folder()
    seconds, gigabytes = measure("train", *VARIANTS.get(preset, [preset]), "--seed", seed, "--out", run)
    started = time.perf_counter()
    result = score(run, "--episodes", EPISODES, "--seed", seed)
    figures = Figures(result["return_mean"], result["env_steps"], seconds, gigabytes)
    costs = (
        f"{figures.steps:,}",
        f"{seconds:.0f} s",
        f"{gigabytes:.2f} GB",
        f"{time.perf_counter() - started:.0f} s",
    )
    verdict = "met" if figures.meet(TARGETS[preset]) else "missed"
    return figures, [
        f"`{preset}`",
        seed,
        f"{figures.score:+.2f} ± {result['return_ci95']:.2f}",
        *costs,
        verdict,
    ]


@click.command(help=__doc__)
@click.argument("presets", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--seed", "seeds", multiple=True, type=int, help="Instead of three that tuning never saw.")
def main(presets: tuple[str, ...], seeds: tuple[int, ...]) -> None:
    print_header("Preset", "Seed", "Score", "Steps", "`train`", "Peak memory", "`eval`", "Targets")
    verdicts = []
    for preset in presets or TARGETS:
        for seed in seeds or UNSEEN_SEEDS.get(preset, OTHER_SEEDS):
            figures, cells = train_and_score(preset, seed)
            verdicts.append(figures.meet(TARGETS[preset]))
            print_row(cells)
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
