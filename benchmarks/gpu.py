"""Runs the CUDA tests, then times the student's updates and `pong-privileged` on the GPU.

    python benchmarks/gpu.py [--device cpu]

The targets, on an H100 with 16 cores, are 3 times the rate of plain eager PyTorch, and +19 in 30 s.
"""

import subprocess
import sys
from pathlib import Path

import click
import torch
from measuring import in_turn, measure, new_folder, print_header, print_row, score

import teacher_student
from teacher_student.environment import blank_observation
from teacher_student.loop import build_student
from teacher_student.targets import Targets

ROWS = 2048
WIDE = ("env.count=64", "rollout.length=32")  # rollouts of the same size, in a quarter of the round trips
RUNS = [((), 31), *((WIDE, seed) for seed in (31, 32, 33))]


def updating(device, overrides):
    """A job of one rollout's updates by our student."""
    settings = {"student.device": device, "student.reuse": 0, "student.epochs": 4} | overrides
    config = teacher_student.load_config("pong-privileged", settings)
    student = build_student(config, config.env.describe())
    seen = blank_observation(student.policy.spec, ROWS).map(torch.from_numpy)
    seen.views["pixels"].random_()
    targets = Targets(seen, torch.randn(seen.mask.shape), torch.ones(ROWS))

    def job():
        student.learn(targets, 0)["policy_loss"].item()
        return 4 * ROWS

    return job, student.policy.network, targets


def plain_updating(device):
    """The same network and minibatches as they are usually written: float32, Adam, and data on the CPU."""
    _, network, targets = updating(device, {"student.precision": "float32"})
    optimiser = torch.optim.Adam(network.parameters())

    def job():
        for rows in torch.randperm(4 * ROWS).remainder(ROWS).split(512):
            logits = network({"pixels": targets.inputs.views["pixels"][rows].to(device)})[:, :-1]
            loss = torch.nn.functional.cross_entropy(logits, targets.logits[rows].to(device).softmax(1))
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
        loss.item()
        return 4 * ROWS

    return job


@click.command(help=__doc__)
@click.option("--device", default="cuda", help="With cpu, it only times the updates.")
def main(device: str) -> None:
    if device != "cpu":
        if not torch.cuda.is_available():
            raise click.ClickException("There is no CUDA device.")
        subprocess.run(
            [sys.executable, "-m", "pytest", Path(__file__).parent.parent / "tests/test_devices.py"],
            check=True,
        )
    variants = [(optimiser, graphs) for optimiser in ("adam", "muon") for graphs in (False, True)]
    jobs = [
        updating(device, {"student.optimiser": kind, "student.cuda_graphs": graphs})[0]
        for kind, graphs in variants
    ]
    plain, *rates = in_turn(plain_updating(device), *jobs)
    print_header("Optimiser", "`cuda_graphs`", "Samples/s", f"Against plain PyTorch's {plain:,.0f}")
    for variant, rate in zip(variants, rates, strict=True):
        print_row([*variant, f"{rate:,.0f}", f"{rate / plain:.1f}"])
    if device != "cpu":
        print_header("`pong-privileged`", "Seed", "`train`", "Score")
        placement = f"student.device={device}", f"teacher.critic.device={device}"
        for changes, seed in RUNS:
            run, settings = new_folder(), (f"--set={change}" for change in (*placement, *changes))
            seconds, _ = measure("train", "pong-privileged", *settings, "--seed", seed, "--out", run)
            result = score(run, "--episodes", 30, "--seed", seed)
            mean = f"{result['return_mean']:+.2f} ± {result['return_ci95']:.2f}"
            print_row([", ".join(changes) or "as it is", seed, f"{seconds:.1f} s", mean])


if __name__ == "__main__":
    main()
