"""Trains every teacher on Leduc, and redraws docs/leduc.png: python benchmarks/poker_figure.py"""

from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, StrMethodFormatter
from measuring import measure, new_folder, print_header, print_row, share_cores

PICTURE = Path(__file__).parent.parent / "docs" / "leduc.png"
SEEDS = (1, 2, 3)  # tuning saw 0, and those from 100
REFERENCE = "cfr (walks the tree; no hands)"
LARGE_BATCHES = "--set student.minibatch=2048"  # as these teachers have it, where the preset has 512
# A name's arguments to `train`, tuned on other seeds, and its colour and line.
TEACHERS = {
    "clairvoyant (baseline)": (f"leduc --teacher clairvoyant {LARGE_BATCHES}", "C3-"),
    "policy-gradient": (f"leduc --teacher policy-gradient {LARGE_BATCHES}", "C4-"),
    "mirror-descent": ("leduc --teacher mirror-descent", "C1-"),
    "regret, networks": ("leduc-neural", "C2-"),
    "regret, tables, without sight": ("leduc --set teacher.view=[] --set teacher.damping=0.8", "C0--"),
    "regret, tables": ("leduc", "C0-"),
    REFERENCE: ("leduc --teacher cfr", "k:"),
}


def draw(curves: dict[str, list[np.ndarray]]) -> None:
    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    for name, runs in curves.items():
        steps, values, style = (
            runs[0]["steps"],
            np.array([run["exploitability"] for run in runs]),
            TEACHERS[name][1],
        )
        if name == REFERENCE:
            axes.plot([1e4, 1e6], [values[:, -1].mean()] * 2, style, label=name)
        else:
            (line,) = axes.plot(steps, values.mean(0), style, label=name)
            axes.fill_between(steps, values.min(0), values.max(0), color=line.get_color(), alpha=0.15, lw=0)
    axes.set(xscale="log", yscale="log", xlim=(1e4, 1e6), xlabel="hands played")
    axes.set(ylabel="the student's exploitability (chips per hand)", title="Leduc hold'em")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(PICTURE, dpi=110)


def main() -> None:
    folder = new_folder()

    def train(name: str, seed: int) -> np.ndarray:
        run = folder / f"{list(TEACHERS).index(name)}-{seed}"
        measure("train", *TEACHERS[name][0].split(), "--seed", seed, "--out", run)
        return np.genfromtxt(run / "metrics.csv", delimiter=",", names=True)

    with ThreadPoolExecutor(share_cores()) as pool:
        jobs = {job: pool.submit(train, *job) for job in product(TEACHERS, SEEDS)}
    curves = {name: [jobs[name, seed].result() for seed in SEEDS] for name in TEACHERS}
    print_header("Teacher", *(f"Seed {seed}" for seed in SEEDS))
    for name, runs in curves.items():
        print_row([name, *(f"{run['exploitability'][-1]:.4f}" for run in runs)])
    draw(curves)


if __name__ == "__main__":
    main()
