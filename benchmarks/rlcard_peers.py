"""Trains one of rlcard's agents on its limit hold'em, in self-play, for benchmarks/holdem.py to play against.

    python benchmarks/rlcard_peers.py nfsp|dqn FILE [--seconds N]

The agents have rlcard's default settings and two layers of 64. The clock is the process's own, on one thread,
so other work on the machine takes nothing from them. FILE is a pickle, which is how rlcard stores agents.
"""

import os
import time
from contextlib import redirect_stdout
from itertools import product
from pathlib import Path

import click
import numpy as np
import rlcard
import torch
from rlcard.agents.dqn_agent import DQNAgent
from rlcard.agents.nfsp_agent import NFSPAgent
from rlcard.utils import reorganize, set_seed
from teacher_student.envs.adapters.agents import RLCardAgent

from teacher_student.evaluation.episodes import half_interval

LAYERS = [64, 64]


def play_peer(run: Path, file: Path, hands: int, seed: int) -> tuple[float, float]:
    """A student's milli-big-blinds a hand against a peer, with the 95% interval, on duplicate deals."""
    env = rlcard.make("limit-holdem")
    student, peer = RLCardAgent(run, env, seed), torch.load(file, weights_only=False)
    scores = np.zeros(hands // 2)
    for deal, seat in product(range(len(scores)), range(2)):
        env.seed(seed * hands + deal + 1)
        env.game.history_raise_nums = [0] * 4  # else the first observation shows the last hand's
        env.set_agents([peer, student] if seat else [student, peer])
        scores[deal] += 1000 * env.run()[1][seat] / 2
    return scores.mean(), half_interval(scores)


@click.command(help=__doc__)
@click.argument("kind", type=click.Choice(["nfsp", "dqn"]))
@click.argument("file", type=click.Path(dir_okay=False))
@click.option("--seconds", default=720)
def main(kind: str, file: str, seconds: int) -> None:
    torch.set_num_threads(1)
    set_seed(0)
    env = rlcard.make("limit-holdem", {"seed": 0})
    shared = {"num_actions": env.num_actions, "state_shape": env.state_shape[0], "device": "cpu"}
    if kind == "nfsp":  # each player draws its own mode for a hand, so they cannot be one agent
        agents = [NFSPAgent(hidden_layers_sizes=LAYERS, q_mlp_layers=LAYERS, **shared) for _ in range(2)]
    else:
        agents = [DQNAgent(mlp_layers=LAYERS, **shared)] * 2
    env.set_agents(agents)
    hands, deadline = 0, time.process_time() + seconds
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):  # they print at every update
        while time.process_time() < deadline:
            if kind == "nfsp":
                for agent in agents:
                    agent.sample_episode_policy()
            for agent, transitions in zip(agents, reorganize(*env.run(is_training=True)), strict=True):
                for transition in transitions:
                    agent.feed(transition)
            hands += 1
    torch.save(agents[0], file)
    print(f"{kind}: {hands:,} hands in {seconds} s")


if __name__ == "__main__":
    main()
