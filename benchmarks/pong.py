"""Trains the Pong presets through the command line, and sets each result beside its target.

    python benchmarks/pong.py [PRESET]... [--seed N]...

Run it on an idle machine with 2 cores. It exits with 1 if a target is missed.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click
import psutil

COMMAND = [sys.executable, str(Path(__file__).parent.parent / "cli.py")]
EPISODES = 30


class Figures(NamedTuple):
    score: float
    steps: int
    seconds: float
    gigabytes: float

    def meet(self, target: "Figures") -> bool:
        costs = zip(self[1:], target[1:], strict=True)
        return self.score >= target.score and all(cost <= limit for cost, limit in costs)


TARGETS = {"pong-privileged": Figures(19, 500_000, 300, 3), "pong": Figures(18, 1_000_000, 720, 3)}
UNSEEN_SEEDS = {"pong-privileged": (4, 5, 6), "pong": (7, 8, 9)}  # tuning saw lower ones, and 100 to 108


def measure(*arguments: str) -> tuple[float, float]:
    """A command's seconds from launch to exit, and the peak resident gigabytes of it and its workers."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*COMMAND, *arguments], stdout=sys.stderr)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
        time.sleep(0.2)
    if process.returncode:
        raise click.ClickException(f"{' '.join(arguments)} failed.")
    return time.perf_counter() - started, peak / 1e9


@click.command(help=__doc__)
@click.argument("presets", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--seed", "seeds", multiple=True, type=int, help="Instead of three that tuning never saw.")
def main(presets: tuple[str, ...], seeds: tuple[int, ...]) -> None:
    Path("runs").mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="benchmark-", dir="runs"))
    print("| Preset | Seed | Score | Steps | `train` | Peak memory | `eval` | Targets |\n" + "|---" * 8 + "|")
    verdicts = []
    for preset in presets or TARGETS:
        for seed in seeds or UNSEEN_SEEDS[preset]:
            run = str(folder / f"{preset}-{seed}")
            seconds, gigabytes = measure("train", preset, "--seed", str(seed), "--out", run)
            started = time.perf_counter()
            options = ["--episodes", str(EPISODES), "--seed", str(seed), "--json"]
            result = json.loads(subprocess.check_output([*COMMAND, "eval", run, *options]))
            eval_seconds = time.perf_counter() - started
            figures = Figures(result["return_mean"], result["env_steps"], seconds, gigabytes)
            verdicts.append(figures.meet(TARGETS[preset]))
            print(
                f"| `{preset}` | {seed} | {figures.score:+.2f} ± {result['return_ci95']:.2f} "
                f"| {figures.steps:,} | {seconds:.0f} s | {gigabytes:.2f} GB | {eval_seconds:.0f} s "
                f"| {'met' if verdicts[-1] else 'missed'} |",
                flush=True,
            )
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
