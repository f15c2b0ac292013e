"""PPO on EnvPool's Pong, with the settings that rl_games publishes for it. It prints its figures.

Its network runs channels last and, where the processor has it, in bfloat16, as this project's does.
"""

import json
import sys
import time
from collections import deque

import envpool
import numpy as np
import torch
from torch import nn

from teacher_student.environment import ViewSpec
from teacher_student.hardware import has_native_bfloat16
from teacher_student.networks.scaling import ReturnScaler, Scaler
from teacher_student.returns import estimate_advantages

COPIES, LENGTH, MINIBATCH, EPOCHS = 64, 128, 2048, 4
DISCOUNT, TRACE, CLIP, ENTROPY, RATE, WANTED_KL = 0.99, 0.95, 0.2, 0.01, 3e-4, 0.01
ENOUGH, EPISODES, MOST_SECONDS = 18.0, 20, 3600
BFLOAT16 = has_native_bfloat16(torch.device("cpu"))
TYPE = torch.bfloat16 if BFLOAT16 else torch.float32


class Agent(nn.Module):
    def __init__(self, actions):
        super().__init__()
        shapes = (4, 32, 8, 4), (32, 64, 4, 2), (64, 64, 3, 1)
        layers = [layer for shape in shapes for layer in (nn.Conv2d(*shape), nn.ELU(inplace=True))]
        self.trunk = nn.Sequential(*layers, nn.Flatten(), nn.Linear(3136, 512), nn.ELU())
        nn.init.orthogonal_(self.trunk[-2].weight, 2**0.5)
        self.head, self.returns = nn.Linear(512, actions + 1), ReturnScaler()
        self.pixels = Scaler(ViewSpec((84, 84, 4), "uint8"))
        self.trunk.to(memory_format=torch.channels_last)

    def forward(self, frames):
        gain = (self.pixels.variance + 1e-5 * 255**2).rsqrt()  # for each pixel
        scaled = torch.cat(
            [
                part.float().sub_(self.pixels.mean).mul_(gain).clamp_(-5, 5).to(TYPE)
                for part in frames.split(32)
            ]
        )
        with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
            features = self.trunk(scaled.permute(0, 3, 1, 2))
        outputs = self.head(features.float())
        return outputs[:, :-1].log_softmax(1), outputs[:, -1]


def update(agent, optimiser, frames, actions, old, advantages, returns):
    """The rate follows the size of each epoch's change in the policy."""
    for _ in range(EPOCHS):
        changes = []
        for minibatch in torch.randperm(len(actions)).split(MINIBATCH):
            optimiser.zero_grad()
            for rows in minibatch.split(256):  # the same gradient, from parts that fit in the cache
                policy, values = agent(frames[rows])
                change = policy.gather(1, actions[rows, None])[:, 0] - old[rows]
                gains = torch.stack([change.exp(), change.exp().clamp(1 - CLIP, 1 + CLIP)]) * advantages[rows]
                loss = (
                    (values - returns[rows]).square()
                    - gains.amin(0)
                    + ENTROPY * (policy.exp() * policy).sum(1)
                )
                (loss.sum() / MINIBATCH).backward()
                changes.append(0.5 * change.detach().square().mean())
            nn.utils.clip_grad_norm_(agent.parameters(), 1.0)
            optimiser.step()
        size, (group,) = torch.stack(changes).mean() / WANTED_KL, optimiser.param_groups
        group["lr"] = min(max(group["lr"] * (1 / 1.5 if size > 2 else 1.5 if size < 0.5 else 1), 1e-6), 1e-2)


def main(seed):
    torch.manual_seed(seed)
    env = envpool.make(
        "Pong-v5", env_type="gymnasium", num_envs=COPIES, seed=seed, repeat_action_probability=0
    )
    agent, started, steps = Agent(env.action_space.n), time.perf_counter(), 0
    optimiser = torch.optim.Adam(agent.parameters(), RATE, fused=True)
    frames = torch.empty(LENGTH + 1, COPIES, 84, 84, 4, dtype=torch.uint8)
    frames[-1] = torch.from_numpy(env.reset()[0]).permute(0, 2, 3, 1)
    agent.pixels.observe(frames[-1])
    scores, running = deque([-21.0] * EPISODES, EPISODES), np.zeros(COPIES)
    while np.mean(scores) < ENOUGH and time.perf_counter() - started < MOST_SECONDS:
        frames[0], record = frames[-1], []
        with torch.no_grad():
            for now in range(LENGTH):
                policy, values = agent(frames[now])
                actions = torch.multinomial(policy.exp(), 1)
                seen, rewards, terminated, truncated, _ = env.step(actions[:, 0].numpy())
                frames[now + 1], ended = torch.from_numpy(seen).permute(0, 2, 3, 1), terminated | truncated
                running += rewards
                scores.extend(running[ended])
                running[ended] = 0
                outcome = torch.from_numpy(rewards), torch.from_numpy(ended)
                record.append((actions[:, 0], policy.gather(1, actions)[:, 0], values, *outcome))
            actions, old, values, rewards, ended = map(torch.stack, zip(*record, strict=True))
            values = agent.returns.restore(torch.cat([values, agent(frames[-1])[1][None]]))
        advantages = estimate_advantages(
            rewards, values[:-1], values[1:], ended, ended & False, discount=DISCOUNT, gae_lambda=TRACE
        ).flatten()
        agent.returns.observe(returns := advantages + values[:-1].flatten())
        agent.pixels.observe(seen := frames[:-1].flatten(0, 1))
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        update(
            agent,
            optimiser,
            seen,
            actions.flatten(),
            old.flatten(),
            advantages,
            agent.returns.shrink(returns),
        )
        steps += LENGTH * COPIES
        print(
            f"{steps:,} steps  {time.perf_counter() - started:.0f} s  score {np.mean(scores):+.1f}",
            file=sys.stderr,
        )
    print(json.dumps({"steps": steps, "score": np.mean(scores)}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
