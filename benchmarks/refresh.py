"""Does refreshing stale targets beat dropping them, on Pong from pixels, at an equal number of updates?

python benchmarks/refresh.py [--seed N]...
"""

import click
from measuring import measure, new_folder, print_header, print_row, score

STEPS = 300_000  # while the score still climbs, so that a difference shows
SHARED = ["student.epochs=2", "student.reuse=8", "student.lifetime=256"]
SHARED += ["teacher.discount=0.99", "teacher.gae_lambda=0.8", "teacher.value_lambda=0.8"]
ARMS = {"dropped": SHARED, "refreshed": [*SHARED, "student.refresh=1024"]}


@click.command(help=__doc__)
@click.option("--seed", "seeds", multiple=True, default=(22, 23, 24))  # tuning saw those below 4
def main(seeds: tuple[int, ...]) -> None:
    print_header("Stale targets are", "Seed", "Score", "`train`")
    for seed in seeds:
        for arm, settings in ARMS.items():
            run, options = new_folder(), [f"--set={setting}" for setting in settings]
            seconds, _ = measure("train", "pong", *options, "--steps", STEPS, "--seed", seed, "--out", run)
            result = score(run, "--episodes", 16, "--seed", seed)
            print_row(
                [arm, seed, f"{result['return_mean']:+.1f} ± {result['return_ci95']:.1f}", f"{seconds:.0f} s"]
            )


if __name__ == "__main__":
    main()
