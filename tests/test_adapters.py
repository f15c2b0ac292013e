import subprocess
import sys

import numpy as np
import pettingzoo
import pytest
import rlcard
from helpers import random_actions, reset_all
from rlcard.utils import tournament
from teacher_student.envs.adapters.agents import PettingZooAgent, RLCardAgent
from teacher_student.envs.adapters.poker import RULES, legal_actions, read_hand
from teacher_student.envs.poker.opponents import by_rlcard_rule

import teacher_student
from teacher_student import InputError, make_env


class RandomAgent:
    use_raw = False

    def __init__(self):
        self.random = np.random.default_rng(0)

    def eval_step(self, state):
        return self.random.choice(list(state["legal_actions"])), {}


@pytest.mark.parametrize(
    ("id", "name"),
    [
        ("leduc-rlcard", "leduc-holdem"),
        ("rlcard:leduc-holdem", "leduc-holdem"),
        ("pettingzoo:classic/leduc_holdem-v4", "leduc-holdem"),
    ],
)
@pytest.mark.slow
def test_a_student_scores_in_rlcards_tournament_as_it_does_here(id, name, train_briefly):
    run = train_briefly(id, 60_000 if id == "leduc-rlcard" else 8192)
    env = rlcard.make(name, {"seed": 0})
    env.set_agents([RLCardAgent(run, env, seed=0), RandomAgent()])
    expected = teacher_student.evaluate(run, episodes=40_000).return_mean
    assert tournament(env, 3000)[0] == pytest.approx(expected, abs=0.15)
    assert expected > 0.25


@pytest.mark.parametrize(
    ("id", "name"),
    [
        ("limit-holdem", "texas_holdem-v4"),
        ("rlcard:no-limit-holdem", "texas_holdem_no_limit-v6"),
        ("pettingzoo:classic/texas_holdem_no_limit-v6", "texas_holdem_no_limit-v6"),
    ],
)
def test_a_student_plays_legally_in_a_pettingzoo_loop(id, name, train_briefly):
    env = pettingzoo.make("aec", f"classic/{name}")
    student = PettingZooAgent(train_briefly(id, 512), env, seed=0)
    for seed in range(50):
        env.reset(seed=seed)
        for _ in env.agent_iter():
            observation, _, terminated, *_ = env.last()
            action = student.act()
            assert action is None if terminated else observation["action_mask"][action]
            env.step(action)


@pytest.mark.parametrize("teacher", ["policy-gradient", "mirror-descent"])
def test_self_play_learns_a_game_that_is_not_poker(teacher, tmp_path):
    config = {"env": {"id": "pettingzoo:classic/tictactoe-v3"}, "rollout": {"length": 16}}
    run = teacher_student.train(config, teacher=teacher, steps=20_000, out=tmp_path, progress=False)
    assert teacher_student.evaluate(run, episodes=400).return_mean > 0.3
    env = pettingzoo.make("aec", "classic/tictactoe-v3")
    env.reset()
    assert PettingZooAgent(run, env).act() in range(9)


@pytest.mark.parametrize("name", ["uno", "blackjack", "mahjong"])
def test_rlcards_other_games_train_and_seat_their_student(name, tmp_path):
    config = {"env": {"id": f"rlcard:{name}", "count": 2}}
    run = teacher_student.train(config, steps=200, out=tmp_path, progress=False)
    assert -1 <= teacher_student.evaluate(run, episodes=4).return_mean <= 1
    env = rlcard.make(name, {"seed": 0})
    env.set_agents([RLCardAgent(run, env)] * env.num_players)
    assert len(tournament(env, 2)) == env.num_players


@pytest.mark.parametrize(
    ("id", "name"), [("leduc", "leduc-holdem"), ("leduc", "uno"), ("nolimit-holdem", "no-limit-holdem")]
)
def test_a_student_of_another_game_is_not_seated(id, name, train_briefly):
    with pytest.raises(InputError, match=f"learned {id}"):
        RLCardAgent(train_briefly(id), rlcard.make(name))


def test_our_rule_agent_plays_as_rlcards():
    # The first import unzips files into rlcard's folder, which fails if two processes do it at once.
    from rlcard.models.limitholdem_rule_models import LimitholdemRuleAgentV1

    env, random = rlcard.make("limit-holdem", {"seed": 0}), np.random.default_rng(0)
    for _ in range(1500):
        state, _ = env.reset()
        while not env.is_over():
            legal = legal_actions(state)
            ours = by_rlcard_rule(read_hand(state, RULES["limit-holdem"])[0], np.isin(range(3), list(legal)))
            assert env.actions[legal[ours]] == LimitholdemRuleAgentV1.step(state)
            state, _ = env.step(random.choice([number for action, number in legal.items() if action]))


def test_rlcards_no_limit_is_read_in_step_with_rlcard():
    env, random = make_env("rlcard:no-limit-holdem", 200, settings={"workers": 1}), np.random.default_rng(0)
    observation, over, total = reset_all(env), np.zeros(200, bool), 0
    games = [game.rlcard.game for game in env._games]
    openers = np.array([game.game_pointer for game in games])
    assert 60 < openers.sum() < 140
    while not over.all():
        assert np.array_equal(
            observation.seat[~over], ([game.game_pointer for game in games] != openers)[~over]
        )
        observation, rewards, over, _ = env.step(random_actions(observation.mask, random))
        total = total + rewards
    assert total.max() == 50  # big blinds


@pytest.mark.parametrize(
    ("id", "message"),
    [
        ("rlcard:leduc", "Did you mean 'leduc-holdem'"),
        ("rlcard", "Choose from: blackjack"),
        ("pettingzoo:classic/leduc_holdem_v4", "Did you mean 'classic/leduc_holdem-v4'"),
        ("pettingzoo:classic/hanabi-v5", "lacks a module"),
    ],
)
def test_a_game_that_is_not_there_is_refused(id, message):
    with pytest.raises(InputError, match=message):
        make_env(id)


def test_the_modules_of_rlcard_that_run_pip_stay_out():
    script = (
        "import sys, teacher_student as t, teacher_student.envs.adapters.agents; "
        "t.make_env('rlcard:limit-holdem'); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "rlcard" in modules
    assert not {"rlcard.agents", "rlcard.models"} & set(modules)
