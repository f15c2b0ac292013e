"""The contract that every environment keeps, in one process or several."""

from contextlib import closing

import psutil
import pytest
from helpers import play, reset_all, same_arrays

from teacher_student import InputError, TrainingError, make_env

NOISY = {"sticky_actions": 0.25, "flicker": 0.3, "max_frames": 300}
EVERY_KIND = pytest.mark.parametrize(
    ("id", "settings"),
    [
        *((id, NOISY) for id in ("pong", "atari:seaquest")),
        *((id, {}) for id in ("catch", "bet", "leduc", "nolimit-holdem", "tiger", "gymnasium:Taxi-v4")),
        *((f"rlcard:{name}", {}) for name in ("no-limit-holdem", "uno", "blackjack")),
        *((f"pettingzoo:classic/{name}", {}) for name in ("leduc_holdem-v4", "tictactoe-v3", "rps-v2")),
    ],
)


def opened(id, settings, workers):
    return closing(make_env(id, 3, settings={**settings, "workers": workers}))


@EVERY_KIND
def test_the_seed_alone_decides_an_episode_whatever_the_workers(id, settings):
    with opened(id, settings, workers=1) as fresh, opened(id, settings, workers=3) as used:
        reset_all(used, first_seed=50)
        play(used, 37)
        assert same_arrays(reset_all(fresh).arrays(), reset_all(used).arrays())
        record = play(fresh, 100)
        assert same_arrays(record, play(used, 100))
        reset_all(fresh, first_seed=1)
        assert same_arrays(record, play(fresh, 100)) == id.endswith(("tictactoe-v3", "rps-v2"))  # no chance


@EVERY_KIND
def test_a_restored_state_plays_on_identically(id, settings):
    with opened(id, settings, workers=1) as original, opened(id, settings, workers=2) as restored:
        reset_all(original)
        for seed in range(5):
            play(original, 23, seed)
            restored.set_state(original.get_state())
            assert same_arrays(play(original, 30), play(restored, 30))
            assert restored.get_state() == original.get_state()


@EVERY_KIND
def test_views_match_their_spec(id, settings):
    with opened(id, settings, workers=1) as env:
        observation = reset_all(env)
        assert observation.first.all()
        assert observation.mask.shape == (3, env.spec.actions)
        for name, view in env.spec.views.items():
            assert (observation.views[name].shape, observation.views[name].dtype) == (
                (3, *view.shape),
                view.dtype,
            )


def test_a_dead_worker_is_an_error_and_not_a_hang():
    with opened("catch", {}, workers=3) as env:
        reset_all(env)
        worker = psutil.Process().children()[-1]
        worker.kill()
        with pytest.raises(TrainingError, match="worker died"):
            play(env, 1000)
    assert not psutil.Process().children()


def test_a_refusal_leaves_no_worker_behind():
    with pytest.raises(InputError, match="Unknown view"):
        make_env("catch", 2, views=["nothing"], settings={"workers": 2})
    assert not psutil.Process().children()
