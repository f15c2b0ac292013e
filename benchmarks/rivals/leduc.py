"""OpenSpiel's Deep CFR or NFSP on Leduc, until its exploitability is 0.25. It prints its figures.

Its time leaves out start-up and every evaluation but the fit of the last average policy.
"""

import json
import sys
import time

import pyspiel
import torch
from open_spiel.python import policy, rl_environment
from open_spiel.python.algorithms import exploitability
from open_spiel.python.pytorch import deep_cfr, nfsp

ENOUGH = 0.25
GAME = pyspiel.load_game("leduc_poker")


def exploitability_of(chances):
    def legal_chances(state):
        given = chances(state)
        total = sum(given[action] for action in state.legal_actions())
        return {action: float(given[action] / total) for action in state.legal_actions()}

    with torch.no_grad():
        return exploitability.exploitability(GAME, policy.tabular_policy_from_callable(GAME, legal_chances))


def deep_cfr_stages(seed):
    """After each few iterations: the seconds so far, and the exploitability."""
    layers, seconds = (64, 64, 64), 0.0
    solver = deep_cfr.DeepCFRSolver(
        GAME, layers, layers, num_iterations=3, num_traversals=1500, learning_rate=3e-3, seed=seed,
        batch_size_advantage=1024, batch_size_strategy=2048, advantage_network_train_steps=300,
        policy_network_train_steps=1500, reinitialize_advantage_networks=False,
    )  # fmt: skip
    fit_average, solver._learn_strategy_network = solver._learn_strategy_network, lambda: None
    while True:
        started = time.perf_counter()
        solver.solve()
        seconds, started = seconds + time.perf_counter() - started, time.perf_counter()
        fit_average()
        yield seconds + time.perf_counter() - started, exploitability_of(solver.action_probabilities)


def nfsp_stages(seed):
    """The settings are those of OpenSpiel's Leduc example."""
    env, seconds = rl_environment.Environment(GAME), 0.0
    settings = {"replay_buffer_capacity": 200_000, "reservoir_buffer_capacity": 2_000_000, "seed": seed}
    settings |= {"anticipatory_param": 0.1, "update_target_network_every": 19_200, "discount_factor": 1.0}
    settings |= {"epsilon_decay_duration": 20_000_000, "epsilon_start": 0.06, "epsilon_end": 0.001}
    agents = [nfsp.NFSP(seat, GAME.information_state_tensor_size(), 3, [128], **settings) for seat in (0, 1)]

    def average(state):
        seen = {
            "info_state": [state.information_state_tensor()] * 2,
            "legal_actions": [state.legal_actions()] * 2,
        }
        moment = rl_environment.TimeStep(seen | {"current_player": state.current_player()}, None, None, None)
        with (agent := agents[state.current_player()]).temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
            return agent.step(moment, is_evaluation=True).probs

    while True:
        started = time.perf_counter()
        for _ in range(10_000):
            moment = env.reset()
            while not moment.last():
                moment = env.step([agents[moment.observations["current_player"]].step(moment).action])
            for agent in agents:
                agent.step(moment)
        seconds += time.perf_counter() - started
        yield seconds, exploitability_of(average)


def main(name, seed, most_seconds):
    torch.set_num_threads(1)  # faster than two, for networks this small
    deep_cfr.set_seed(seed)
    for seconds, score in {"deep-cfr": deep_cfr_stages, "nfsp": nfsp_stages}[name](seed):
        print(f"{seconds:.0f} s  exploitability {score:.3f}", file=sys.stderr)
        if score <= ENOUGH or seconds > most_seconds:
            break
    print(json.dumps({"seconds": seconds, "score": score}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
