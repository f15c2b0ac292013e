"""Trains the hold'em presets through the command line, and plays each student against every opponent.

    python benchmarks/holdem.py [PRESET]... [--seed N]... [--peer FILE]...

Runs go side by side, one on each core. A peer is a file of rlcard_peers.py, and plays limit hold'em in
rlcard's own engine. It exits with 1 if a target is missed.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import click
from measuring import measure, new_folder, score, share_cores

SECONDS, GIGABYTES, ALWAYS_FOLDING = 1200, 4, 750
UNSEEN_SEEDS = (1, 2, 3)  # tuning saw 0, and those from 100
FIXED = ["random", "always-call", "always-raise", "equity"]
OPPONENTS = {"limit-holdem": [*FIXED, "rlcard-rule"], "nolimit-holdem": FIXED}
HANDS, LBR_HANDS, PEER_HANDS = 100_000, 4000, 6000


@click.command(help=__doc__)
@click.argument("presets", nargs=-1, type=click.Choice(list(OPPONENTS)))
@click.option("--seed", "seeds", multiple=True, type=int, default=UNSEEN_SEEDS)
@click.option("--peer", "peers", multiple=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(presets: tuple[str, ...], seeds: tuple[int, ...], peers: tuple[Path, ...]) -> None:
    folder, cores = new_folder(), share_cores()
    from rlcard_peers import play_peer  # only now, so that torch too takes one thread

    def meets_targets(preset: str, seed: int) -> bool:
        run, limit = folder / f"{preset}-{seed}", preset == "limit-holdem"
        seconds, gigabytes = measure("train", preset, "--seed", seed, "--out", run)

        def match(opponent: str, hands: int) -> tuple[float, float]:
            result = score(run, "--against", opponent, "--episodes", hands, "--seed", seed)
            return result["mbb_per_hand"], result["mbb_ci95"]

        wins = {opponent: match(opponent, HANDS) for opponent in OPPONENTS[preset]}
        wins |= {peer.stem: play_peer(run, peer, PEER_HANDS, seed) for peer in peers if limit}
        losses = {opponent: match(opponent, LBR_HANDS) for opponent in ("lbr", "lbr-late")}
        met = (
            all(mean > interval for mean, interval in wins.values())
            and not (limit and any(-mean >= ALWAYS_FOLDING for mean, _ in losses.values()))
            and seconds <= SECONDS
            and gigabytes < GIGABYTES
        )
        lines = [
            f"  {name}: {mean:+.0f} ± {interval:.0f}" for name, (mean, interval) in (wins | losses).items()
        ]
        verdict = "met" if met else "missed"
        print(f"{run}: {seconds:.0f} s, {gigabytes:.2f} GB, targets {verdict}", *lines, sep="\n", flush=True)
        return met

    with ThreadPoolExecutor(cores) as pool:
        verdicts = [pool.submit(meets_targets, *job) for job in product(presets or OPPONENTS, seeds)]
    sys.exit(not all(verdict.result() for verdict in verdicts))


if __name__ == "__main__":
    main()
