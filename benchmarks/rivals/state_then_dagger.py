"""Stable-Baselines3's PPO on Pong's state, then DAgger into the student's network. It prints its figures.

It has this project's emulator, state features and network, so that only the learning differs.
"""

import json
import sys
import time
from collections import deque

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

import teacher_student
from teacher_student.hardware import one_thread
from teacher_student.policy import Policy
from teacher_student.stepping.parallel import open_env

COPIES, ENOUGH, MOST_STEPS, MOST_DAGGER_STEPS = 16, 19.0, 800_000, 400_000
# The best of the sets that were tried on seed 100.
SETTINGS = {
    "n_steps": 64,
    "batch_size": 256,
    "n_epochs": 4,
    "gamma": 0.99,
    "gae_lambda": 0.8,
    "ent_coef": 0.003,
}
RATE, HIDDEN = 2e-3, [128, 128]
STORED, ROUND, UPDATES, MINIBATCH = 32_000, 128, 14, 512


class Pong(VecEnv):
    """Keeps the scores of the last few episodes."""

    def __init__(self, env, seed):
        self.env, self.random, self.scores = env, np.random.default_rng(seed), deque(maxlen=COPIES)
        self.running = np.zeros(env.count)
        state = spaces.Box(-np.inf, np.inf, env.spec.views["state"].shape)
        super().__init__(env.count, state, spaces.Discrete(env.spec.actions))

    def is_mastered(self):
        return len(self.scores) == COPIES and np.mean(self.scores) >= ENOUGH

    def reset(self, which=True):
        which = np.broadcast_to(which, self.num_envs)
        self.running[which] = 0
        self.seen = self.env.reset(2 * self.random.integers(2**40, size=self.num_envs), which)
        return self.seen.views["state"].copy()

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        self.seen, rewards, terminated, truncated = self.env.step(self.actions)
        rewards, ended = rewards[:, 0].copy(), terminated | truncated
        self.running += rewards
        self.scores.extend(self.running[ended])
        state = self.reset(ended) if ended.any() else self.seen.views["state"].copy()
        return state, rewards, ended, [{} for _ in ended]

    def get_attr(self, *_):
        return [None] * self.num_envs

    def close(self):
        self.env.close()

    set_attr = env_method = env_is_wrapped = get_attr


class UntilMastered(BaseCallback):
    def _on_step(self):
        return not self.training_env.venv.is_mastered()


def learn_state(config, seed):
    env = VecNormalize(Pong(open_env(config.env, COPIES, ["state"]), seed), gamma=SETTINGS["gamma"])
    network = {"net_arch": HIDDEN, "activation_fn": torch.nn.ReLU}
    model = PPO("MlpPolicy", env, lambda left: RATE * left, policy_kwargs=network, seed=seed, **SETTINGS)
    with one_thread():  # a quarter faster than with two
        model.learn(MOST_STEPS, UntilMastered())
    env.close()
    return model, env


def imitate(config, model, scaling, seed):
    """The teacher plays the first few rounds, and the student the rest. Targets are sharpened."""
    pong = Pong(open_env(config.env, COPIES, ["pixels", "state"]), seed + 1)
    student = Policy(config.student, pong.env.spec.only(["pixels"]), seed)
    optimiser = torch.optim.Adam(student.network.parameters(), 1e-3, fused=True)
    pixels = torch.empty(STORED, *student.spec.views["pixels"].shape, dtype=torch.uint8)
    targets, state, steps = torch.empty(STORED, student.spec.actions), pong.reset(), 0
    while steps < MOST_DAGGER_STEPS and not pong.is_mastered():
        if steps <= 10 * ROUND * COPIES:
            pong.scores.clear()
        with one_thread(), torch.no_grad():  # else idle threads spin on the emulators' cores
            for _ in range(ROUND):
                rows = slice(steps % STORED, steps % STORED + COPIES)
                advice = model.policy.get_distribution(torch.from_numpy(scaling.normalize_obs(state)))
                pixels[rows] = torch.from_numpy(pong.seen.views["pixels"])
                logits = targets[rows] = advice.distribution.logits / 0.3
                if steps >= 10 * ROUND * COPIES:
                    logits = student.network({"pixels": pixels[rows]})[:, :-1]
                state = pong.step(torch.multinomial(logits.softmax(1), 1)[:, 0].numpy())[0]
                steps += COPIES
        student.network.observe({"pixels": pixels[: min(steps, STORED)]})
        optimiser.param_groups[0]["lr"] = 1e-3 * (1 - steps / MOST_DAGGER_STEPS)
        for rows in torch.randint(min(steps, STORED), (UPDATES, MINIBATCH)):
            logits = student.network({"pixels": pixels[rows]})[:, :-1]
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(logits, targets[rows].softmax(1)).backward()
            optimiser.step()
    pong.close()
    return steps, float(np.mean(pong.scores))


def main(seed):
    config, started = teacher_student.load_config("pong-privileged"), time.perf_counter()
    model, scaling = learn_state(config, seed)
    teacher = {
        "teacher_score": np.mean(scaling.venv.scores),
        "teacher_seconds": time.perf_counter() - started,
    }
    steps, score = imitate(config, model, scaling, seed)
    print(
        json.dumps({"steps": model.num_timesteps + steps, "score": score, "dagger_steps": steps, **teacher})
    )


if __name__ == "__main__":
    main(int(sys.argv[1]))
