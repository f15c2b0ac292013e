"""Times what users call, from the command line and from Python, at one size and at ten times that.

    python benchmarks/scaling.py [--long]

With --long, it compares the peak memory of whole presets with that of runs ten times as long.
"""

import json
import subprocess
import time
from functools import partial
from itertools import count

import click
from measuring import COMMAND, measure, new_folder, print_header, print_row

import teacher_student

FOLDER = new_folder()
NAMES = (FOLDER / str(number) for number in count())
FUNCTIONS = {"eval": "evaluate"}


def new(suffix=""):
    return next(NAMES).with_suffix(suffix)


def trained(preset, steps, overrides=None):
    return teacher_student.train(preset, overrides, steps=steps, out=new(), progress=False).path


def jobs():
    """For each job: what grows, and a function from its size to the command, its argument and options."""
    pong, holdem, catch = (
        trained("pong-privileged", 2048),
        trained("limit-holdem", 4096),
        trained("catch", 4096),
    )

    def training(preset, steps, overrides):
        return "train", preset, {"steps": steps, "out": new(), "overrides": overrides}

    def labelled(rows):
        teacher_student.label(catch, file := new(), steps=rows)
        return file

    def teaching(teacher, size):
        preset, copies = ("leduc", 512) if teacher in ("regret", "cfr", "clairvoyant") else ("catch", 16)
        expert = {"teacher.run": str(catch)} if teacher == "frozen" else {}
        return training(
            preset,
            size * (20_480 if copies > 16 else 4096),
            {"teacher.name": teacher, "env.count": size * copies} | expert,
        )

    for teacher in teacher_student.list_teachers():
        yield f"`{teacher['name']}`: environments and steps", partial(teaching, teacher["name"])
    yield (
        "buffer, at equal steps",
        lambda size: training("catch", 32_768, {"student.reuse": 4, "student.lifetime": 200 * size}),
    )
    yield (
        "sequence length, at equal steps",
        lambda size: training(
            "cartpole-blind", 20_480, {"rollout.length": 32 * size, "student.sequence_length": 32 * size}
        ),
    )
    yield "`eval` on Pong: episodes", lambda size: ("eval", pong, {"episodes": 4 * size})
    yield (
        "local best response: hands",
        lambda size: ("eval", holdem, {"against": "lbr", "episodes": 40 * size}),
    )
    yield "`label` on Pong: steps", lambda size: ("label", pong, {"steps": 4096 * size, "file": new()})
    yield (
        "`fit`: rows",
        lambda size: ("fit", labelled(10_000 * size), {"out": new(), "overrides": {"student.epochs": 2}}),
    )
    yield "`watch` on Pong: frames", lambda size: ("watch", pong, {"steps": 150 * size, "file": new(".gif")})
    yield (
        "`export` to ONNX: width",
        lambda size: (
            "export",
            trained("catch", 512, {"student.hidden": [256 * size]}),
            {"format": "onnx", "file": new()},
        ),
    )
    yield (
        "`resume` and save: stored frames",
        lambda size: (
            "resume",
            trained("pong-privileged", 3072 * size, {"student.reuse": 1, "student.reuse_from": 0}),
            {},
        ),
    )


def from_command_line(command, argument, options):
    sets = [f"--set={key}={json.dumps(value)}" for key, value in options.pop("overrides", {}).items()]
    return measure(
        command,
        argument,
        *sets,
        *(f"--{key.replace('file', 'out')}={value}" for key, value in options.items()),
    )


def from_python(command, argument, options):
    quiet = {"progress": False} if command in ("train", "fit", "resume") else {}
    started = time.perf_counter()
    getattr(teacher_student, FUNCTIONS.get(command, command))(argument, **options, **quiet)
    return time.perf_counter() - started


def long_runs():
    print_header("Preset", "Steps", "Peak memory", "With ten times the steps")
    for preset in ("catch", "leduc"):
        steps = teacher_student.load_config(preset).steps
        peaks = [measure("train", preset, "--steps", size * steps, "--out", new())[1] for size in (1, 10)]
        print_row([f"`{preset}`", f"{steps:,}", *(f"{peak:.2f} GB" for peak in peaks)])


@click.command(help=__doc__)
@click.option("--long", is_flag=True)
def main(long: bool) -> None:
    if long:
        long_runs()
        return
    print_header("What grows", "Python", "× 10", "Command", "× 10", "Its memory", "× 10")
    for title, job in jobs():
        seconds, gigabytes = zip(*(from_command_line(*job(size)) for size in (1, 10)), strict=True)
        seconds = *(from_python(*job(size)) for size in (1, 10)), *seconds
        print_row([title, *(f"{each:.1f} s" for each in seconds), *(f"{each:.2f} GB" for each in gigabytes)])
    for words in (["--help"], ["train", "catch", "--steps=16", f"--out={new()}"]):
        started = time.perf_counter()
        subprocess.run([*COMMAND, *words], check=True, capture_output=True)
        print(f"\n{' '.join(words[:3])}: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
