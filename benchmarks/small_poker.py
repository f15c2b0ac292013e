"""Trains the Kuhn and Leduc presets through the command line, and sets each result beside its target.

    python benchmarks/small_poker.py [CASE]... [--seed N]... [--side-by-side]

Run it on an idle machine with 2 cores. It exits with 1 if a target is missed.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from math import inf
from typing import NamedTuple

import click
from measuring import measure, new_folder, print_header, print_row, score, share_cores

GIGABYTES = 4
UNSEEN_SEEDS = (1, 2, 3)  # tuning saw 0, and those from 100


class Case(NamedTuple):
    arguments: str
    exploitability: float
    seconds: float = inf


CASES = {
    "kuhn": Case("kuhn", 0.002),
    "leduc": Case("leduc", 0.035, 30),
    "cfr": Case("leduc --teacher cfr", 0.003, 30),
    "neural": Case("leduc-neural", 0.05, 900),
    "neural-long": Case("leduc-neural --steps 10_000_000", 0.03, 900),
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--seed", "seeds", multiple=True, type=int, default=UNSEEN_SEEDS)
@click.option("--side-by-side", is_flag=True, help="One run on each core.")
def main(names: tuple[str, ...], seeds: tuple[int, ...], side_by_side: bool) -> None:
    folder = new_folder()

    def meets_target(name: str, seed: int) -> bool:
        case, run = CASES[name], folder / f"{name}-{seed}"
        seconds, gigabytes = measure("train", *case.arguments.split(), "--seed", seed, "--out", run)
        found = score(run, "--episodes", 2)["exploitability"]
        met = found <= case.exploitability and seconds <= case.seconds and gigabytes < GIGABYTES
        costs = f"{seconds:.0f} s", f"{gigabytes:.2f} GB"
        print_row([f"`{case.arguments}`", seed, f"{found:.4f}", *costs, "met" if met else "missed"])
        return met

    print_header("Run", "Seed", "Exploitability", "`train`", "Peak memory", "Targets")
    with ThreadPoolExecutor(share_cores() if side_by_side else 1) as pool:
        verdicts = [pool.submit(meets_target, *job) for job in product(names or CASES, seeds)]
    sys.exit(not all(verdict.result() for verdict in verdicts))


if __name__ == "__main__":
    main()
