"""watch, play, plot and TensorBoard."""

import re
import shutil
from itertools import islice

import av
import numpy as np
import pytest
from click.testing import CliRunner
from helpers import command, metrics, train
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import teacher_student
from teacher_student import InputError, make_env, watching
from teacher_student.commands import main
from teacher_student.runs.folder import load_roles


def test_a_film_has_a_frame_for_each_decision_and_overwrites_nothing(catch_run, tmp_path):
    run = shutil.copytree(catch_run, tmp_path / "run")
    assert [teacher_student.watch(run, steps=7).name for _ in range(2)] == ["watch.gif", "watch-2.gif"]
    with Image.open(run / "watch.gif") as film:
        assert film.n_frames == 7
    assert command("watch", run, "--steps", 7, "-o", tmp_path / "a.MP4").exit_code == 0
    with av.open(tmp_path / "a.MP4") as film:
        assert len(list(film.decode())) == 7
    for file, message in (("a.MP4", "already exists"), ("a.avi", "kind of film")):
        assert message in command("watch", run, "-o", tmp_path / file).stderr


def test_a_film_shows_both_policies_and_the_students_choice(catch_run):
    moments = list(islice(watching._play(make_env("catch"), *load_roles(catch_run, False), seed=0), 40))
    assert np.mean([moment.student[moment.action] for moment in moments]) > 0.6
    assert not np.allclose(moments[0].student, moments[0].teacher)
    assert moments[-1].caption == "episode 10, score 0"


@pytest.mark.parametrize("preset", ["pong-flicker", "tiger", "cartpole-blind", "nolimit-holdem"])
def test_every_kind_of_task_can_be_watched(preset, tmp_path):
    run = train(tmp_path, preset, {"env.count": 2, "env.workers": 1}, steps=16)
    with Image.open(teacher_student.watch(run, steps=8)) as film:
        assert film.n_frames > 1


def play(run, typed, *options):
    return CliRunner().invoke(main, ["play", str(run.path), "--seed=0", *options], input=typed)


@pytest.mark.parametrize("game", ["kuhn", "leduc", "limit-holdem", "nolimit-holdem"])
def test_poker_keeps_a_running_score_and_hides_the_students_cards(game, train_briefly):
    printed = play(train_briefly(game), "what\n R \nc\nc\n" * 100, "--hands=8").stdout
    hands = printed.split("\nHand ")[1:]
    results = [re.search(r"(?:You (win|lose) ([\d.]+)|split)\. Your score: (\S+)\.", hand) for hand in hands]
    won = [{"win": 1, "lose": -1, None: 0}[found[1]] * float(found[2] or 0) for found in results]
    assert np.cumsum(won).tolist() == [float(found[3]) for found in results]
    assert "after 8 hands" in printed
    assert "Choose from" in printed
    for hand in hands:
        before, _, showdown = hand.partition("Showdown")
        theirs = re.search("against ([^,\n]+)", showdown)
        assert not theirs or not any(card in before for card in theirs[1].split())


def test_poker_ends_when_the_player_leaves_and_is_only_for_poker(train_briefly, catch_run):
    for typed in ("q\n", ""):
        result = play(train_briefly("kuhn"), typed)
        assert (result.exit_code, "after 0 hands" in result.stdout) == (0, True)
    assert "Only the built-in poker games" in play(catch_run, "").stderr


def test_a_plot_has_a_panel_for_each_game_and_names_the_runs_as_they_are(catch_run, train_briefly, tmp_path):
    odd = shutil.copytree(catch_run, tmp_path / "_cost $\\nosuch$")
    assert (
        command("plot", catch_run.path, odd, train_briefly("kuhn").path, "-o", tmp_path / "a.svg").exit_code
        == 0
    )
    picture = (tmp_path / "a.svg").read_text()
    assert (picture.count('id="axes_'), odd.name in picture, "exploitability" in picture) == (2, True, True)
    with pytest.raises(InputError, match="Did you mean 'entropy'"):
        teacher_student.plot(catch_run, tmp_path / "b.png", metric="entrop")


def test_tensorboard_has_the_rows_of_the_metrics(tmp_path):
    run = train(tmp_path, overrides={"output.tensorboard": True})
    teacher_student.resume(run, steps=2048, progress=False)
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("entropy")
    assert [event.step for event in events] == [int(row["steps"]) for row in metrics(run)]
    assert [event.value for event in events] == pytest.approx([float(row["entropy"]) for row in metrics(run)])
