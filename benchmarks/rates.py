"""The short contests of peers.py. Each gives the rates of this project and of a peer, timed in turn."""

import multiprocessing
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import count
from typing import NamedTuple

import ale_py
import gymnasium
import numpy as np
import torch
from measuring import in_turn, new_folder

import teacher_student
from teacher_student.game_tree import exploitability
from teacher_student.loop import Loop
from teacher_student.runs.training import open_loop
from teacher_student.stepping.parallel import usable_cores

COPIES = 32
HIDDEN, MEMORY = [64, 64], 64  # of both sides' separate policy and value networks
MINIGRID = "MiniGrid-DoorKey-6x6-v0"


def _random_actions():
    return np.random.default_rng().integers(6, size=COPIES)


def _ours_stepping(env):
    seeds = count(0, COPIES)
    env.reset(next(seeds) + np.arange(COPIES), np.ones(COPIES, bool))

    def step():
        if (ended := env.step(_random_actions()).terminated).any():
            env.reset(next(seeds) + np.arange(COPIES), ended)
        return COPIES

    return step


def _peer_stepping(env):
    env.reset()
    return lambda: len(env.step(_random_actions())[1])


def _bare_rate(game):
    """Steps of four frames, with no observation."""
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    ale = ale_py.ALEInterface()
    ale.setFloat("repeat_action_probability", 0.0)
    ale.loadROM(ale_py.roms.get_rom_path(game))
    actions = ale.getMinimalActionSet()

    def play():
        for action in _random_actions() % len(actions):
            for _ in range(4):
                ale.act(actions[action])
        if ale.game_over():
            ale.reset_game()
        return COPIES

    return in_turn(play)[0]


def emulation(game="pong"):
    """With 84 × 84 × 4 pixels, and with RAM. Neither peer can leave out the pixels."""
    import envpool

    cores, make = usable_cores(), partial(teacher_student.make_env, f"atari:{game}", COPIES)
    peers = {"num_envs": COPIES, "num_threads": cores, "repeat_action_probability": 0.0}
    pool = envpool.make(f"{game.title()}-v5", env_type="gymnasium", **peers)
    with closing(make(views=["pixels"])) as pixels, closing(make(views=["ram"])) as ram:
        jobs = (
            *map(_ours_stepping, (pixels, ram)),
            *map(_peer_stepping, (pool, ale_py.AtariVectorEnv(game, **peers))),
        )
        rates = dict(zip(("pixels", "RAM", "EnvPool", "ale-py"), in_turn(*jobs), strict=True))
    with multiprocessing.get_context("spawn").Pool(cores) as processes:
        return rates | {"bare": sum(processes.map(_bare_rate, [game] * cores, 1))}


def exact_exploitability():
    """Of uniform play. Each side is given its policy as a table, and its game ready made."""
    import pyspiel

    tree, game = teacher_student.load_config("leduc").env.game_tree(), pyspiel.load_game("leduc_poker")
    ours = np.broadcast_to(tree.legal / tree.legal.sum(-1, keepdims=True), (*tree.names.shape, 3)).copy()
    theirs = pyspiel.UniformRandomPolicy(game)
    assert abs(exploitability(tree, ours) - pyspiel.exploitability(game, theirs)) < 1e-9
    return in_turn(lambda: exploitability(tree, ours) > 0, lambda: pyspiel.exploitability(game, theirs) > 0)


def cartpole():
    return gymnasium.make("CartPole-v1")


def minigrid():
    """MiniGrid's own view of what lies ahead, as a vector."""
    from minigrid.wrappers import ImgObsWrapper

    return gymnasium.wrappers.FlattenObservation(ImgObsWrapper(gymnasium.make(MINIGRID)))


class Training(NamedTuple):
    task: Callable[[], gymnasium.Env]
    recurrent: bool
    copies: int
    length: int
    epochs: int
    minibatch: int

    def as_settings(self):
        network = {
            "hidden": HIDDEN,
            "layer_norm": False,
            "standardise_inputs": False,
            "max_gradient_norm": 0.5,
        }
        network |= {"memory": "lstm" if self.recurrent else "none", "memory_size": MEMORY}
        network |= {"epochs": self.epochs, "minibatch": self.minibatch, "sequence_length": self.length}
        network |= {"learning_rate": 3e-4}
        env = {"id": f"{__file__}:{self.task.__name__}", "count": self.copies}
        critic = network | {"kind": "network"}
        return {
            "env": env,
            "rollout": {"length": self.length},
            "student": network,
            "teacher": {"critic": critic},
        }


TRAINING = {
    "CartPole steps, RL Zoo's updates": Training(cartpole, False, 8, 32, 20, 256),
    "CartPole steps, few updates": Training(cartpole, False, 16, 128, 4, 256),
    "MiniGrid steps, RL Zoo's updates": Training(minigrid, True, 8, 128, 10, 64),
    "MiniGrid steps, few updates": Training(minigrid, True, 16, 128, 4, 256),
}


def training(job):
    """The peer has whichever of its two vector environments, and of one or all threads, is fastest."""
    from sb3_contrib import RecurrentPPO
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

    def peer(env, threads):
        network = {"net_arch": HIDDEN, "activation_fn": torch.nn.ReLU}
        network |= {"net_arch": HIDDEN[1:], "lstm_hidden_size": MEMORY} if job.recurrent else {}
        kind = partial(RecurrentPPO, "MlpLstmPolicy") if job.recurrent else partial(PPO, "MlpPolicy")
        updates = {"n_steps": job.length, "batch_size": job.minibatch, "n_epochs": job.epochs}
        model = kind(env, **updates, policy_kwargs=network, device="cpu")

        def iterate():
            torch.set_num_threads(threads)
            model.learn(steps := max(job.length * job.copies, 1024), reset_num_timesteps=False)
            torch.set_num_threads(usable_cores())
            return steps

        return iterate

    config = teacher_student.load_config(job.as_settings(), steps=10**8)
    envs = [kind([job.task] * job.copies) for kind in (DummyVecEnv, DummyVecEnv, SubprocVecEnv)]
    with open_loop(config, trust_code=True) as loop:
        ours, *theirs = in_turn(
            partial(_turn, loop), *map(peer, envs, (1, usable_cores(), 1), strict=True), rounds=3
        )
    envs[-1].close()
    return ours, max(theirs)


def pixel_ppo():
    """Steps a second of Stable-Baselines3 on Pong's pixels, with RL Zoo's settings."""
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_atari_env
    from stable_baselines3.common.vec_env import VecFrameStack

    env = VecFrameStack(make_atari_env("PongNoFrameskip-v4", 8), 4)
    model = PPO("CnnPolicy", env, n_steps=128, batch_size=256, n_epochs=4, clip_range=0.1, device="cpu")
    return in_turn(lambda: model.learn(1024, reset_num_timesteps=False) and 1024)[0]


def _turn(loop: Loop):
    return -loop.steps + next(loop).steps


def acting(pixels):
    """Calls a second, each on one observation."""
    from stable_baselines3 import PPO

    if pixels:
        settings = {"env": {"id": "pong", "count": 2, "workers": 1}}
        settings["student"] = {
            "view": "pixels",
            "network": "nature",
            "layer_norm": False,
            "standardise_inputs": False,
        }
        env = gymnasium.wrappers.AtariPreprocessing(gymnasium.make("ALE/Pong-v5", frameskip=1))
        peer = PPO("CnnPolicy", gymnasium.wrappers.FrameStackObservation(env, 4), n_steps=64, device="cpu")
    else:
        settings, network = (
            Training(cartpole, False, 16, 32, 1, 256).as_settings(),
            {"net_arch": HIDDEN, "activation_fn": torch.nn.ReLU},
        )
        peer = PPO("MlpPolicy", cartpole(), policy_kwargs=network, device="cpu")
    student = teacher_student.load(
        teacher_student.train(settings, steps=32, out=new_folder(), progress=False), "cpu"
    )
    theirs = peer.observation_space.sample()
    ours = np.moveaxis(theirs, 0, -1).copy()
    return in_turn(lambda: student.act(ours) >= 0, lambda: peer.predict(theirs)[0].size)
