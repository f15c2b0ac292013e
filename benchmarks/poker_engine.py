"""Times random play, with every view, in our engine and in rlcard's, on one core.

    python benchmarks/poker_engine.py

It exits with 1 if ours is under 20 times as fast.
"""

import random
import sys
import time
from collections.abc import Callable
from itertools import count
from statistics import median

import numpy as np
import rlcard
from measuring import print_header, print_row

from teacher_student import make_env

GAMES = {"leduc-rlcard": "leduc-holdem", "limit-holdem": "limit-holdem", "nolimit-holdem": "no-limit-holdem"}
COPIES, TARGET, ROUNDS = 4096, 20, 5


def ours(id: str) -> Callable[[], int]:
    """One step of every copy, with a new deal wherever a hand ends."""
    env, generator, batches = make_env(id, COPIES), np.random.default_rng(0), count(1)
    seeds = np.arange(COPIES)
    observation = env.reset(seeds, np.ones(COPIES, bool))

    def play() -> int:
        nonlocal observation
        actions = (generator.random(observation.mask.shape, np.float32) + observation.mask).argmax(1)
        ended = env.step(actions).terminated
        observation = env.reset(seeds + COPIES * next(batches), ended)
        return int(ended.sum())

    return play


def theirs(name: str) -> Callable[[], int]:
    env = rlcard.make(name, {"seed": 0})

    def play() -> int:
        state, _ = env.reset()
        while not env.is_over():
            state, _ = env.step(random.choice(list(state["legal_actions"])))
        env.get_payoffs()
        return 1

    return play


def hands_per_second(play: Callable[[], int]) -> float:
    hands, started = 0, time.perf_counter()
    while (seconds := time.perf_counter() - started) < 1:
        hands += play()
    return hands / seconds


def main() -> None:
    print_header("Game", "Ours, hands/s", "rlcard, hands/s", "Ratio")
    ratios = []
    for id, name in GAMES.items():
        players = ours(id), theirs(name)
        rounds = [list(map(hands_per_second, players)) for _ in range(ROUNDS)]
        fast, slow = map(median, zip(*rounds, strict=True))
        ratios.append(fast / slow)
        print_row([f"`{id}`", f"{fast:,.0f}", f"{slow:,.0f}", f"{ratios[-1]:.0f}"])
    sys.exit(min(ratios) < TARGET)


if __name__ == "__main__":
    main()
