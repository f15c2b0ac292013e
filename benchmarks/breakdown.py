"""Trains whole presets, and prints where their time goes.

python benchmarks/breakdown.py [PRESET]... [--float32]
"""

import time
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import click
from measuring import new_folder, print_header, print_row

import teacher_student
from teacher_student import loop
from teacher_student.runs import recording

SEED = 31
PARTS = ("Environment", "Acting", "Teacher", "Student", "Saving")


@contextmanager
def timing():
    """The seconds of each part. Those of a part within another count for the inner one alone."""
    seconds, under_way = Counter(), []

    def timed(part, function):
        def call(*arguments, **options):
            under_way.append(part)
            started = time.perf_counter()
            result = function(*arguments, **options)
            seconds[under_way.pop()] += (passed := time.perf_counter() - started)
            seconds.subtract(dict.fromkeys(under_way[-1:], passed))
            return result

        return call

    def collector_for(settings, env, seed, build=loop.collector_for):
        env.step, env.reset = timed("Environment", env.step), timed("Environment", env.reset)
        collector = build(settings, env, seed)
        collector.collect = timed("Acting", collector.collect)
        return collector

    with (
        patch.object(loop, "collector_for", collector_for),
        patch.object(loop._Play, "lesson", timed("Teacher", loop._Play.lesson)),
        patch.object(loop.Student, "learn", timed("Student", loop.Student.learn)),
        patch.object(recording, "save_run", timed("Saving", recording.save_run)),
    ):
        yield seconds


@click.command(help=__doc__)
@click.argument("presets", nargs=-1)
@click.option("--float32", is_flag=True, help="As on a processor without bfloat16.")
def main(presets: tuple[str, ...], float32: bool) -> None:
    print_header("Preset", "Training", *PARTS, "Other")
    settings = {"student.precision": "float32"} if float32 else {}
    for preset in presets or ("pong-privileged", "pong", "leduc-neural", "cartpole-blind"):
        started = time.perf_counter()
        with timing() as seconds:
            teacher_student.train(preset, settings, seed=SEED, out=new_folder(), progress=False)
        total = time.perf_counter() - started
        shares = [seconds[part] / total for part in PARTS]
        print_row(
            [f"`{preset}`", f"{total:.0f} s", *(f"{share:.1%}" for share in (*shares, 1 - sum(shares)))]
        )


if __name__ == "__main__":
    main()
