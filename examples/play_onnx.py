"""Plays Gymnasium's own ALE/Pong-v5 with an exported student. It does not need teacher-student.

    teacher-student export RUN --format onnx -o pong.onnx
    python examples/play_onnx.py pong.onnx

It needs ale-py, gymnasium, onnxruntime and opencv-python-headless.
"""

import argparse
import json

import ale_py
import cv2
import gymnasium
import numpy as np
import onnxruntime

RESIZING = {"area": cv2.INTER_AREA, "nearest": cv2.INTER_NEAREST_EXACT}


def make_env(settings):
    """One frame at a step, because the student saw the brighter of each step's last two."""
    gymnasium.register_envs(ale_py)
    return gymnasium.make(
        "ALE/Pong-v5",
        obs_type="grayscale",
        frameskip=1,
        repeat_action_probability=settings["sticky_actions"],
        full_action_space=settings["actions"] != ["minimal"],
        max_num_frames_per_episode=settings["max_frames"],
    )


def shrink(screen, settings, random):
    (top, bottom), size = settings["crop"], settings["frame_size"]
    frame = cv2.resize(
        screen[top : len(screen) - bottom], (size, size), interpolation=RESIZING[settings["resize"]]
    )
    return frame * (random.random() >= settings["flicker"])


def play_episode(env, session, settings, seed):
    random, names = np.random.default_rng(seed), env.unwrapped.get_action_meanings()
    chosen = names if settings["actions"] in (["minimal"], ["full"]) else settings["actions"]
    screen, _ = env.reset(seed=seed)
    for _ in range(random.integers(settings["max_noops"]) + 1 if settings["max_noops"] else 0):
        screen = env.step(0)[0]
    frames = [shrink(screen, settings, random)] * settings["stack"]
    inputs = {"action_mask": np.ones((1, len(chosen)), bool)}
    if memory := [each for each in session.get_inputs() if each.name == "memory"]:
        inputs |= {"last_action": np.array([-1]), "memory": np.zeros((1, memory[0].shape[1]), np.float32)}
    score = 0.0
    while True:
        probabilities, *remembered = session.run(None, inputs | {"pixels": np.stack(frames, -1)[None]})
        action = random.choice(len(chosen), p=probabilities[0])
        if remembered:
            inputs |= {"last_action": np.array([action]), "memory": remembered[0]}
        screens = []
        for _ in range(settings["frame_skip"]):
            screen, reward, terminated, truncated, _ = env.step(names.index(chosen[action]))
            screens.append(screen)
            score += reward
            if terminated or truncated:
                return score
        frames = [*frames[1:], shrink(np.max(screens[-2:], 0), settings, random)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--episodes", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    session = onnxruntime.InferenceSession(options.file, providers=["CPUExecutionProvider"])
    settings = json.loads(session.get_modelmeta().custom_metadata_map["env"])
    views = {each.name for each in session.get_inputs()} - {"action_mask", "last_action", "memory"}
    if settings["id"] not in ("pong", "atari:pong") or views != {"pixels"}:
        parser.error("this student does not play Pong from pixels")
    env = make_env(settings)
    scores = [
        play_episode(env, session, settings, options.seed + number) for number in range(options.episodes)
    ]
    print(f"Scores: {' '.join(f'{score:+.0f}' for score in scores)}\nMean score: {np.mean(scores):+.2f}")


if __name__ == "__main__":
    main()
