"""Labels a data set with each Pong run, and fits a student of another architecture to it.

    python benchmarks/offline.py RUN...

`python benchmarks/pong.py pong-privileged` leaves such runs. It exits with 1 if a new student is more than
2 points below its original.
"""

import sys
from pathlib import Path

import click
from measuring import measure, new_folder, print_header, print_row, score

STEPS = 100_000
OTHER_NETWORK = "student.network=nature"


@click.command(help=__doc__)
@click.argument("runs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(runs: tuple[Path, ...]) -> None:
    print_header("Run", "Original", "Fitted", "`label`", "`fit`")
    verdicts = []
    for run in runs:
        folder = new_folder()
        data, fitted = folder / "data.safetensors", folder / "fitted"
        labelling, _ = measure("label", run, "--steps", STEPS, "-o", data)
        fitting, _ = measure("fit", data, "--set", OTHER_NETWORK, "--out", fitted)
        data.unlink()
        before, after = (score(each, "--seed", 1) for each in (run, fitted))
        verdicts.append(after["return_mean"] >= before["return_mean"] - 2)
        scores = [f"{result['return_mean']:+.2f} ± {result['return_ci95']:.2f}" for result in (before, after)]
        print_row([run.name, *scores, f"{labelling:.0f} s", f"{fitting:.0f} s"])
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
