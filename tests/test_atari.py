import ale_py
import cv2
import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import AtariPreprocessing, FrameStackObservation
from helpers import play, reset_all, same_arrays
from teacher_student.envs.atari import AtariSettings, pong
from teacher_student.envs.atari.emulator import Emulator

from teacher_student import InputError, make_env

gymnasium.register_envs(ale_py)
NOOP, UP, DOWN = (np.array([action]) for action in (0, 2, 3))


def one(id="pong", views=None, **settings):
    env = make_env(id, views=views, settings=settings)
    reset_all(env)
    return env


@pytest.mark.parametrize(
    ("id", "name", "size", "stack", "skip"),
    [("pong", "Pong", 84, 4, 4), ("atari:breakout", "Breakout", 42, 2, 3), ("pong", "Pong", 80, 1, 1)],
)
def test_agrees_with_gymnasium(id, name, size, stack, skip):
    theirs = gymnasium.make(f"ALE/{name}-v5", frameskip=1, repeat_action_probability=0)
    theirs = FrameStackObservation(AtariPreprocessing(theirs, 0, skip, size), stack)
    ours = make_env(id, settings={"frame_size": size, "stack": stack, "frame_skip": skip, "max_noops": 0})
    assert ours.spec.actions == theirs.action_space.n
    frames, _ = theirs.reset(seed=0)
    observation, score = reset_all(ours), 0
    for action in np.random.default_rng(0).integers(ours.spec.actions, size=10_000):
        np.testing.assert_array_equal(observation.views["pixels"][0], np.moveaxis(frames, 0, -1))
        np.testing.assert_array_equal(observation.views["ram"][0], theirs.unwrapped.ale.getRAM())
        frames, reward, terminated, _, _ = theirs.step(action)
        observation, *outcome = ours.step(np.array([action]))
        assert [array.item() for array in outcome] == [reward, terminated, False]
        score += reward
        if terminated:
            break
    assert terminated
    assert score != 0


def test_pongs_state_matches_the_screen():
    env = one(frame_skip=1, frame_size=160, crop=[34, 16], stack=1)  # the court, pixel for pixel
    ball_gaps, paddle_gaps, directions = [], [], set()
    for action in np.random.default_rng(0).integers(6, size=150).repeat(8):
        views = env.step(np.array([action])).observation.views
        screen, state = views["pixels"][0, ..., 0], views["state"][0]
        ball, paddle = np.argwhere(screen == 236), np.argwhere(screen[:, 140] == 147)
        if len(ball) == 8:
            ball_gaps.append(state[:2] - ball.min(0)[::-1])
            directions |= {(np.sign(state[15]), np.sign(state[10]))}
        if len(paddle) == 16:
            paddle_gaps.append(state[2] - paddle.min())
    assert len(ball_gaps) > 300
    assert np.ptp(ball_gaps, axis=0).max() <= 4  # the screen may lag memory by one move
    assert np.std(paddle_gaps) < 4
    assert {(1, -1), (-1, 1)} <= directions  # a positive velocity moves the ball left


def test_pongs_velocities_are_signed():
    ram = np.zeros((1, pong.HISTORY, 128), np.uint8)
    ram[0, -1, [58, 56]] = 255, 2
    assert pong.decode(ram)[0, 15:17].tolist() == [-1, 2]


def test_episodes_begin_with_1_to_30_noops():
    env, lengths = one(views=["ram"], frame_skip=1, max_frames=40), set()
    for seed in range(300):
        reset_all(env, seed)
        lengths.add(next(length for length in range(1, 99) if env.step(NOOP).truncated[0]))
    assert lengths == {40 - noops for noops in range(1, 31)}


def test_sticky_actions_hold_the_previous_action():
    stuck, idle, free = one(sticky_actions=1), one(), one()
    for _ in range(20):
        rams = [
            env.step(action).observation.views["ram"]
            for env, action in [(stuck, UP), (idle, NOOP), (free, UP)]
        ]
    assert np.array_equal(rams[0], rams[1])
    assert not np.array_equal(rams[0], rams[2])


def test_flicker_blanks_the_pixels_and_not_the_state():
    flickering, plain, blank = one(flicker=0.25), one(), 0
    for _ in range(400):
        dim, clear = (env.step(DOWN).observation.views for env in (flickering, plain))
        assert np.array_equal(dim["state"], clear["state"])
        if not np.array_equal(dim["pixels"][..., -1], clear["pixels"][..., -1]):
            assert not dim["pixels"][..., -1].any()
            blank += 1
    assert 70 < blank < 130


def test_the_views_on_show_do_not_change_the_game():
    few, all_views = (
        one(views=views, flicker=0.5, sticky_actions=0.5) for views in (["ram"], ["ram", "pixels"])
    )
    assert same_arrays(play(few, 60)[-7:-6], play(all_views, 60)[-8:-7])


@pytest.mark.parametrize(("actions", "count"), [("minimal", 6), ("full", 18), (["NOOP", "RIGHT", "LEFT"], 3)])
def test_action_sets(actions, count):
    assert one(actions=actions).spec.actions == count


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"id": "atari:brekout"}, "Did you mean 'breakout'"),
        ({"id": "atari"}, "must name the game"),
        ({"id": "atari:joust"}, "cannot play joust"),
        ({"id": "pong:breakout"}, "takes no argument"),
        ({"id": "atari:breakout", "views": ["state"]}, "Unknown view 'state'. Choose from: pixels, ram"),
        ({"actions": ["NOOP", "LEFFT"]}, "Did you mean 'LEFT'"),
        ({"crop": [200, 10]}, "leaves none"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        one(**arguments)


@pytest.mark.parametrize(
    ("game", "size", "crop", "resize", "slack"),
    [
        ("pong", 84, [0, 0], "area", 0),
        ("pong", 52, [34, 16], "area", 0),
        ("pong", 80, [0, 0], "nearest", 0),
        ("enduro", 84, [0, 0], "area", 0),
        ("seaquest", 63, [3, 0], "nearest", 0),
        ("breakout", 80, [34, 16], "area", 1),  # OpenCV rounds whole ratios its own way, and enlargements too
        ("riverraid", 200, [0, 100], "area", 1),
    ],
)
def test_frames_are_those_of_opencv(game, size, crop, resize, slack):
    settings = AtariSettings(id=f"atari:{game}", frame_size=size, crop=crop, resize=resize, max_noops=0)
    ours, plain = Emulator(settings, True), Emulator(settings.model_copy(update={"frame_skip": 1}), False)
    method = {"area": cv2.INTER_AREA, "nearest": cv2.INTER_NEAREST_EXACT}[resize]
    for step, action in enumerate(np.random.default_rng(0).integers(4, size=150)):
        if not step % 100:
            ours.reset(0), plain.reset(0)
        ours.step(action)
        screens = [plain.step(action) and plain._ale.getScreenGrayscale() for _ in range(4)]
        merged = np.maximum(*screens[2:])[crop[0] : len(screens[0]) - crop[1]]
        assert (
            abs(
                ours.screen.frame() - cv2.resize(merged, (size, size), interpolation=method).astype(int)
            ).max()
            <= slack
        )
