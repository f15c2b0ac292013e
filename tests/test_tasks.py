"""The small tasks are proper Gymnasium environments, with the optima that the manual gives."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from teacher_student.envs.tasks import poisoned_doors, t_maze, tiger
from teacher_student.envs.tasks.cartpole_blind import cartpole_blind

import teacher_student


def mean_return(env, choose, episodes):
    """`choose` is given the episode's observations so far."""
    total = 0
    for seed in range(episodes):
        seen, over = [env.reset(seed=seed)[0]], False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(choose(seen))
            seen, total, over = [*seen, observation], total + reward, terminated or truncated
    return total / episodes


@pytest.mark.filterwarnings("ignore::UserWarning")  # CartPole's own infinite bounds
@pytest.mark.parametrize("make", [tiger.Tiger, t_maze.TMaze, cartpole_blind, poisoned_doors.PoisonedDoors])
def test_gymnasiums_checker_passes(make):
    check_env(make(), skip_render_check=True)
    assert {"observation", "state"} <= set(make().observation_space)


def test_the_tigers_optimum_is_to_wait_for_a_lead_of_three_growls():
    belief = 1 / (1 + (15 / 85) ** np.arange(-10.0, 11))  # that it is on the left, by the lead
    hears_left, stop = 0.15 + 0.7 * belief, 110 * np.maximum(belief, 1 - belief) - 100
    values = stop.copy()
    for _ in range(200):
        values[1:-1] = np.maximum(
            stop, hears_left * np.roll(values, -1) + (1 - hears_left) * np.roll(values, 1) - 1
        )[1:-1]
    assert values[10] == pytest.approx(5.159, abs=1e-3)

    def wait(seen):
        lead = sum((1, -1, 0)[each["observation"]] for each in seen)
        return {3: tiger.RIGHT, -3: tiger.LEFT}.get(lead, tiger.LISTEN)

    assert mean_return(tiger.Tiger(), wait, 10_000) == pytest.approx(5.159, abs=0.25)


@pytest.mark.slow
def test_a_copy_of_a_seeing_teacher_never_listens_and_the_default_teacher_does(tmp_path):
    copy, default = (
        teacher_student.evaluate(
            teacher_student.train("tiger", teacher=name, steps=steps, out=tmp_path / name, progress=False),
            episodes=1000,
        ).return_mean
        for name, steps in (("full-state", 10_000), ("policy-gradient", 50_000))
    )
    assert copy == pytest.approx(-45, abs=6)
    assert default > 0


def test_the_mazes_cue_is_last_seen_twenty_steps_before_it_is_needed():
    def walk(seen, turn):
        if seen[-1]["observation"] != t_maze.JUNCTION:
            return t_maze.FORWARD
        assert [each["observation"] for each in seen[1:-1]] == [t_maze.CORRIDOR] * 19
        return turn

    assert mean_return(t_maze.TMaze(), lambda seen: walk(seen, seen[0]["observation"]), 20) == 1
    assert abs(mean_return(t_maze.TMaze(), lambda seen: walk(seen, t_maze.LEFT), 400)) < 0.15


def test_blind_cartpole_is_cartpole_without_its_velocities():
    ours, theirs = cartpole_blind(), gymnasium.make("CartPole-v1")
    ours.reset(seed=0), theirs.reset(seed=0)
    for action in (0, 1, 1, 0):
        seen, (position, _, angle, _) = ours.step(action)[0], (state := theirs.step(action)[0])
        assert seen["observation"].tolist() == [position, angle]
        assert np.array_equal(seen["state"], state)


def test_poisoned_doors_pays_the_expert_its_copy_and_the_code_as_in_the_paper():
    env, doors = poisoned_doors.PoisonedDoors(), np.random.default_rng(0)
    assert mean_return(env, lambda seen: seen[-1]["expert"], 50) == 2
    assert mean_return(env, lambda _: doors.integers(4, 7), 4000) == pytest.approx(-2 / 3, abs=0.1)
    typed = []

    def unlock(seen):
        typed.append(seen[-1]["expert"] if seen[1:] else poisoned_doors.LOCKED_DOOR)
        return typed[-1]

    assert mean_return(env, unlock, 2) == 1
    assert typed[:11] == typed[11:]
    assert mean_return(env, lambda seen: [*typed[:10], (typed[10] + 1) % 3][len(seen) - 1], 1) == 0
