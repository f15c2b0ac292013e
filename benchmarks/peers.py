"""Runs this project and each peer in turn, and prints how many times faster this project is.

    python benchmarks/peers.py [CONTEST]...

It needs the `benchmarks` extra and an idle machine, and takes about an hour on 2 cores.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import click
import pong
import rates
from measuring import measure, new_folder, print_header, print_row, score

PEER_SEED, LEDUC_SEEDS, LEDUC_HANDS = 31, (31, 32, 33), 140_000
PIXEL_PPO_STEPS = 1_470_000  # what rl_games publishes for +20


class Result(NamedTuple):
    work: str
    ours: str
    peer: str
    theirs: str
    ratio: float
    target: float
    valid: bool = True  # whether ours reached its score, within its steps


def rival(script: str, *arguments: object) -> tuple[float, dict]:
    """Its seconds from launch to exit, and the figures that it prints."""
    started, file = time.perf_counter(), Path(__file__).parent / "rivals" / f"{script}.py"
    printed = subprocess.check_output([sys.executable, file, *map(str, arguments)])
    return time.perf_counter() - started, json.loads(printed.splitlines()[-1])


def our_pong(preset: str) -> tuple[float, str, bool]:
    results = [pong.train_and_score(preset, seed) for seed in pong.UNSEEN_SEEDS[preset]]
    for _, cells in results:
        print(cells, file=sys.stderr)
    seconds = fmean(figures.seconds for figures, _ in results)
    scores = ", ".join(f"{figures.score:+.1f}" for figures, _ in results)
    return seconds, f"{seconds:.0f} s ({scores})", all(each.meet(pong.TARGETS[preset]) for each, _ in results)


def _described(seconds: float, figures: dict) -> str:
    return f"{seconds:.0f} s ({figures['score']:+.1f} at {figures['steps']:,} steps)"


def privileged() -> Iterator[Result]:
    (seconds, ours, valid), work = our_pong("pong-privileged"), "`pong-privileged` to +19"
    theirs, figures = rival("state_then_dagger", PEER_SEED)
    print(figures, file=sys.stderr)
    yield Result(
        work,
        ours,
        "SB3 PPO on the state, then DAgger",
        _described(theirs, figures),
        theirs / seconds,
        3,
        valid,
    )
    theirs = PIXEL_PPO_STEPS / (rate := rates.pixel_ppo())
    peer, projected = (
        "SB3 PPO on pixels, with no privileged view",
        f"{theirs:.0f} s (projected from {rate:.0f} steps/s)",
    )
    yield Result(work, ours, peer, projected, theirs / seconds, 30, valid)


def pixels() -> Iterator[Result]:
    seconds, ours, valid = our_pong("pong")
    theirs, figures = rival("pixel_ppo", PEER_SEED)
    yield Result(
        "`pong` to +18", ours, "PPO on EnvPool", _described(theirs, figures), theirs / seconds, 5, valid
    )


def _by_rate(work: str, ours: float, peer: str, theirs: float, target: float) -> Result:
    return Result(work, f"{ours:,.0f}/s", peer, f"{theirs:,.0f}/s", ours / theirs, target)


def emulation() -> Iterator[Result]:
    for game, views in (("pong", ["pixels", "RAM"]), ("seaquest", ["pixels"])):
        found = rates.emulation(game)
        peer = max("EnvPool", "ale-py", key=found.get)
        for view in views:
            work = f"{game.title()} steps, {view}"
            yield _by_rate(work, found[view], f"{peer}, the faster of two", found[peer], 1.3)
            yield _by_rate(work, found[view], "the bare emulator", found["bare"], 0.8)


def leduc() -> Iterator[Result]:
    runs = {seed: new_folder() for seed in LEDUC_SEEDS}
    options = "train", "leduc-neural", "--steps", LEDUC_HANDS
    seconds = fmean(measure(*options, "--seed", seed, "--out", run)[0] for seed, run in runs.items())
    scores = [score(run, "--episodes", 2)["exploitability"] for run in runs.values()]
    ours, most = f"{seconds:.1f} s ({', '.join(f'{each:.2f}' for each in scores)})", 900.0
    for name, title in (("deep-cfr", "OpenSpiel's Deep CFR"), ("nfsp", "OpenSpiel's NFSP, stopped as late")):
        figures = rival("leduc", name, PEER_SEED, most)[1]
        most, theirs = figures["seconds"], f"{figures['seconds']:.0f} s ({figures['score']:.2f})"
        yield Result("`leduc-neural` to 0.25", ours, title, theirs, most / seconds, 30, max(scores) <= 0.25)


def exploitability() -> Iterator[Result]:
    ours, theirs = rates.exact_exploitability()
    yield _by_rate("exact Leduc exploitability", ours, "OpenSpiel's C++", theirs, 10)


def training() -> Iterator[Result]:
    for work, job in rates.TRAINING.items():
        ours, theirs = rates.training(job)
        yield _by_rate(work, ours, "RecurrentPPO" if job.recurrent else "SB3 PPO", theirs, 3)


def acting() -> Iterator[Result]:
    for network, from_pixels in (("2 × 64", False), ("Nature CNN", True)):
        ours, theirs = rates.acting(from_pixels)
        yield _by_rate(f"`act`, {network}", ours, "SB3 `predict`", theirs, 2)


CONTESTS = {
    each.__name__: each for each in (privileged, pixels, emulation, leduc, exploitability, training, acting)
}


@click.command(help=__doc__)
@click.argument("contests", nargs=-1, type=click.Choice(list(CONTESTS)))
def main(contests: tuple[str, ...]) -> None:
    print_header("Work", "Ours", "Peer", "Theirs", "Ratio", "Target")
    for name in contests or CONTESTS:
        for *cells, ratio, target, valid in CONTESTS[name]():
            print_row(
                [*cells, f"{ratio:.2f}", f"{target:g}, {'met' if valid and ratio >= target else 'missed'}"]
            )


if __name__ == "__main__":
    main()
