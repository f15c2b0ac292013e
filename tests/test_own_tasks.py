"""Users' own tasks: their spaces, their views, their speed, and learning them with no tuning."""

from contextlib import closing

import gymnasium
import numpy as np
import own_tasks
import pytest
from helpers import reset_all
from teacher_student.envs.adapters.agents import PettingZooAgent
from teacher_student.envs.adapters.views import form_of

import teacher_student
from teacher_student import InputError, load_config, make_env
from teacher_student.stepping import parallel

SHAPES = {
    "box": (6,),
    "scalar": (1,),
    "discrete": (3,),
    "several": (5,),
    "binary": (4,),
    "tuple": (4,),
    "grey": (20, 24, 1),
    "colour": (20, 24, 3),
    "channels-first": (20, 24, 3),
    "stacked": (20, 24, 6),
    "grid": (147,),
}


def train(out, name, student, teacher=(), steps=8000, **env):
    config = {
        "env": {"id": f"own_tasks:{name}", **env},
        "student": {"view": student},
        "teacher": {"view": teacher},
    }
    return teacher_student.train(config, steps=steps, out=out, progress=False)


@pytest.mark.parametrize("space", SHAPES)
def test_every_kind_of_observation_becomes_a_view(space):
    env = make_env("own_tasks:Noise", 2, settings={"arguments": {"space": space}, "workers": 1})
    view = reset_all(env).views["observation"]
    assert view.shape == (2, *SHAPES[space])
    assert view.any()


def test_the_keys_of_a_dict_are_views_and_an_endless_episode_is_cut_off(tmp_path):
    run = train(
        tmp_path, "Noise", list(SHAPES)[1:], ["box"], 64, arguments={"space": "all"}, time_limit=7, workers=1
    )
    assert {name: view.shape for name, view in run.spec.views.items()} == SHAPES
    assert teacher_student.evaluate(run, episodes=2).returns == [7, 7]


def test_values_keep_their_meaning():
    def encode(space, value):
        return form_of(own_tasks.SPACES[space], flatten=False).encode(value)

    assert encode("discrete", 6).tolist() == [0, 1, 0]
    assert encode("several", np.array([[2, -1]])).tolist() == [0, 1, 1, 0, 0]
    frames = np.arange(2 * 20 * 24 * 3).reshape(2, 20, 24, 3)
    assert encode("stacked", frames)[4, 5].tolist() == frames[:, 4, 5].ravel().tolist()


def test_info_keys_and_state_are_views_only_when_named():
    assert load_config({"env": {"id": "own_tasks:Echo"}}).views == ["observation"]
    seen = reset_all(make_env("own_tasks:Echo", 8, views=["observation", "number", "state"]))
    assert np.array_equal(seen.views["number"], seen.views["observation"])
    assert np.array_equal(seen.views["state"][:, :1], seen.views["observation"])
    assert seen.mask.tolist() == [[True, True, True, False]] * 8
    with pytest.raises(InputError, match="several views: observation, state"):
        load_config({"env": {"id": "own_tasks:Echo"}, "teacher": {"view": ["state"]}})


@pytest.mark.parametrize(
    ("id", "arguments", "view", "message"),
    [
        ("own_tasks:Noise", {"actions": "box"}, None, "Only discrete actions"),
        ("own_tasks:Noise", {"actions": "several"}, None, "Only discrete actions"),
        ("gymnasium:Pendulum-v1", {}, None, "Only discrete actions"),
        ("own_tasks:Noise", {"space": "text"}, None, "not made of a fixed count of numbers"),
        ("own_tasks:Noise", {"spice": 1}, None, "unexpected keyword argument 'spice'"),
        ("own_tasks:Echo", {}, "note", "'note' is not made of"),
        ("own_tasks:Echo", {}, "numbr", "Did you mean 'number'"),
        ("own_tasks:Echo", {}, "at first", "in the info of some steps"),
        ("gymnasium:CartPole-v1", {}, "state", "Choose from: observation"),
        ("gymnasium:CartPol-v1", {}, None, "Did you mean: `CartPole`"),
        ("CartPole-v1", {}, None, 'Did you mean "gymnasium:CartPole-v1"'),
        ("atarii:pong", {}, None, "Did you mean 'atari'"),
        ("own_tasks:Eco", {}, None, "Did you mean 'Echo'"),
        ("own_tasks:SPACES", {}, None, "Cannot call"),
        ("own_tasks:os.getpid", {}, None, "but gave builtins.int"),
        ("absent.py:make", {}, None, "There is no file"),
        ("absent.py", {}, None, "absent.py:make_env"),
    ],
)
def test_what_cannot_be_used_is_refused(id, arguments, view, message):
    def take_a_step():
        env = make_env(id, views=view and [view], settings={"arguments": arguments})
        env.step(reset_all(env).mask.argmax(1))

    with pytest.raises(InputError, match=message):
        take_a_step()


@pytest.mark.parametrize(
    "units",
    [
        {"reward": 1.0},
        {"reward": 1e6, "scale": 1e-7},
        {"reward": 1e-5, "scale": 1e6},
        {"reward": 1.0, "bonus": -10.0, "offset": 5000.0},
    ],
)
@pytest.mark.slow
def test_the_units_of_rewards_and_observations_need_no_tuning(units, tmp_path):
    steps = 24_000 if "bonus" in units else 8000  # a constant in the rewards slows learning
    run = train(tmp_path, "Echo", ["observation"], ["state"], steps, arguments=units)
    score = teacher_student.evaluate(run, episodes=300).return_mean
    assert (score - 2 * units.get("bonus", 0)) / units["reward"] > 0.9


def test_players_keep_their_own_secrets_in_training_and_at_the_users_table(tmp_path):
    run = train(tmp_path, "Secrets", ["bit"], ["state", "other"])
    assert teacher_student.evaluate(run, episodes=200).return_mean > 0.95
    env = own_tasks.Secrets()
    student, total = PettingZooAgent(run, env, seed=0), 0
    for seed in range(50):
        env.reset(seed=seed)
        for _ in env.agent_iter():
            env.step(student.act())
            total += sum(env.rewards.values())
    assert total > 95


def test_a_view_that_one_player_lacks_shows_the_other_only_its_seat():
    env = make_env("own_tasks:Secrets", views=["screen"])
    assert reset_all(env).views["screen"][0, 0, 0].tolist() == [1, 1, 1, 255, 0]
    assert env.step(np.array([0])).observation.views["screen"][0, 0, 0].tolist() == [0, 0, 0, 0, 255]


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "usable_cores", lambda: 2)


def processes(id, **settings):
    with closing(make_env(id, 4, views=["process"], settings=settings)) as env:
        return len(np.unique(reset_all(env).views["process"]))


@pytest.mark.usefixtures("two_cores")
def test_a_slow_environment_steps_in_parallel():
    assert processes("own_tasks:Noise", arguments={"sleep": 0.002}) == 2


@pytest.mark.usefixtures("two_cores")
def test_one_that_only_this_process_knows_stays_here():
    gymnasium.register("Slow-v0", lambda: own_tasks.Noise(sleep=0.002))
    assert processes("gymnasium:Slow-v0") == 1
    with pytest.raises(InputError, match="A worker process cannot make"):
        processes("gymnasium:Slow-v0", workers=2)
