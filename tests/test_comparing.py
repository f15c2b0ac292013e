import csv
import json
import shutil

import numpy as np
import pytest
from helpers import command, metrics, train
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

import teacher_student
from teacher_student import InputError, compare
from teacher_student.experiments.reproducing import plan
from teacher_student.experiments.statistics import estimate, interquartile_mean, mean, median_cost
from teacher_student.experiments.thesis import EXPERIMENTS
from teacher_student.runs.levels import first_to_reach, own_curve


@given(st.lists(st.floats(-1e3, 1e3), min_size=2, max_size=12))
def test_the_interquartile_mean_is_scipys(scores):
    found = estimate(scores, interquartile_mean)
    assert found.value == pytest.approx(stats.trim_mean(scores, 0.25), abs=1e-9)
    assert min(scores) - 1e-9 <= found.low <= found.high <= max(scores) + 1e-9
    assert found.low == estimate(scores[::-1], interquartile_mean).low


def test_the_interval_is_scipys():
    scores = np.random.default_rng(1).exponential(size=20)
    theirs = stats.bootstrap([scores], np.mean, method="percentile", n_resamples=50_000, random_state=2)
    ours = estimate(scores, mean)
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval, rel=0.02)


def test_a_seed_that_never_arrives_is_not_dropped_from_the_median():
    assert median_cost([10, None, 30]) == 30
    assert median_cost([10, None]) is None


def test_a_level_takes_30_episodes_of_the_student_alone():
    played = [(50, 9.0, 0.5), (1, 9.0, 1), (0, None, 1), (29, 0.0, 1), (10, 4.0, 1), (20, 1.0, 1)]
    names = "episodes", "return_mean", "student_share"
    rows = [
        {"steps": n, "seconds": n / 2, **dict(zip(names, row, strict=True))} for n, row in enumerate(played)
    ]
    curve = own_curve(rows, seats=1)
    assert [point.value for point in curve] == pytest.approx([9 / 30, 40 / 39, 2])
    assert first_to_reach(curve, 2, less_is_better=False) == (5, 2.5, 2)
    assert own_curve(rows, seats=2) == []


@pytest.mark.parametrize(("preset", "level", "steps"), [("catch", 0.0, 30_000), ("kuhn", 0.2, 200_000)])
def test_a_run_stops_at_the_level_that_compare_times(tmp_path, preset, level, steps):
    run = train(tmp_path / "run", preset, {"stop_at": level}, steps=steps)
    assert run.finished
    assert compare(run, threshold=level)[0].steps_to_threshold == run.env_steps < steps
    assert teacher_student.resume(run, progress=False).env_steps == run.env_steps


def test_self_play_has_no_score_to_stop_at():
    with pytest.raises(InputError, match="self-play"):
        teacher_student.load_config("limit-holdem", {"stop_at": 1})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("compared")
    for rate, seeds in {1e-2: 3, 2e-3: 1}.items():
        for seed in range(seeds):
            train(
                out / f"{rate}" / f"{seed}", overrides={"student.learning_rate": rate}, seed=seed, steps=4096
            )
    return out


def test_runs_are_grouped_by_all_but_their_seed(folder, tmp_path):
    one, three = compare(folder, tmp_path / "picture.png", episodes=50)
    assert [one.label, three.label] == ["student.learning_rate=0.002", "student.learning_rate=0.01"]
    scores = [teacher_student.evaluate(folder / "0.01" / f"{n}", episodes=50).return_mean for n in range(3)]
    assert (three.scores, three.mean.value) == (scores, pytest.approx(np.mean(scores)))
    assert (one.mean.low, one.interquartile_mean.high) == (None, None)
    assert one.reached == 1 or three.reached == 3
    assert Image.open(tmp_path / "picture.png").width > 500


def test_a_copy_is_not_another_seed(folder, tmp_path, caplog):
    copy = shutil.copytree(folder / "0.002" / "0", tmp_path / "copy")
    (row,) = compare([folder / "0.002", copy, folder / "0.002" / "0"])
    assert (row.seeds, row.mean.low, "left out" in caplog.text) == ([0], None, True)


def test_games_and_units_have_tables_of_their_own(folder, tmp_path, train_briefly):
    runs = folder, train_briefly("kuhn").path, train(tmp_path / "cfr", "kuhn", teacher="cfr").path
    rows = json.loads(command("compare", *runs, "--json", "-o", tmp_path / "a.png").stdout)
    assert [(row["game"], row["unit"], row["metric"]) for row in rows[1:]] == [
        ("catch", "steps", "score"),
        ("kuhn", "hands", "exploitability"),
        ("kuhn", "steps", "exploitability"),
    ]
    assert rows[2]["mean"]["value"] == pytest.approx(float(metrics(runs[1])[-1]["exploitability"]))
    printed = command("compare", *runs, "-o", tmp_path / "b.svg").stdout
    assert (printed.count("Interquartile mean"), printed.count("[")) == (3, 2)
    with pytest.raises(InputError, match="several games"):
        compare(runs, threshold=1)


def test_a_kept_score_lapses_when_the_run_goes_on(tmp_path):
    run = train(tmp_path / "run")
    kept = vars(teacher_student.evaluate(run)) | {"return_mean": 7.0}
    (run.path / "evaluation.json").write_text(json.dumps(kept))
    assert compare(run)[0].scores == [7.0]
    teacher_student.resume(run, steps=2048, progress=False)
    assert compare(run)[0].scores == [teacher_student.evaluate(run).return_mean]


def test_a_folder_without_runs_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a run folder"):
        compare(tmp_path)


def test_a_folder_of_the_thesis_has_the_same_settings_in_every_figure(tmp_path):
    settings = {}
    for figure in EXPERIMENTS:
        for job in plan(figure, None, None, 3, tmp_path, local=False)[1]:
            assert settings.setdefault(job.path, job.config) == job.config
    assert len({config.to_toml() for config in settings.values()}) == len(settings) == 3 * 20
    student = settings[tmp_path / "reuse-4" / "seed-2"].student
    assert (student.learning_rate, student.reuse_rate, student.view) == (0.1, 0.01, ["pixels"])


def test_reproduce_estimates_then_leaves_runs_a_figure_and_curves(tmp_path):
    short = "--steps", 640, "--seeds", 1, "--set", "env.max_frames=60", "--set", "env.count=8"
    assert (
        "2 runs with 1,280 steps"
        in command("reproduce", "5.6", *short, "--out", tmp_path, "--estimate").stdout
    )
    assert not any(tmp_path.iterdir())
    result = command("reproduce", "5.6", *short, "--out", tmp_path)
    assert (result.exit_code, "| PAAC " in result.stdout) == (0, True), result.output
    with (tmp_path / "curves.csv").open() as file:
        drawn = [row for row in csv.DictReader(file) if row["variant"] == "PAAC"]
    assert [row["episodes"] for row in drawn] == [
        row["episodes"] for row in metrics(tmp_path / "paac" / "seed-0")
    ]
    assert Image.open(tmp_path / "figure.png").width > 500
    assert "No training is left" in command("reproduce", "5.6", *short, "--out", tmp_path).stderr
    assert "Unknown figure" in command("reproduce", "6.1").stderr


def test_a_run_that_diverges_is_drawn_but_not_scored(tmp_path):
    wild = {"env.count": 4, "student.learning_rate": 1e4, "student.max_gradient_norm": 0}
    result = teacher_student.reproduce("5.3", wild, steps=2000, seeds=1, out=tmp_path, progress=False)
    assert (list(result.failures), result.summaries) == ([run := tmp_path / "reuse-4" / "seed-0"], [])
    with (tmp_path / "curves.csv").open() as file:
        assert [row["steps"] for row in csv.DictReader(file)] == [row["steps"] for row in metrics(run)] != []
