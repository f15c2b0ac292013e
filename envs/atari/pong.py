"""Pong's `state` view: where things are and how they move, decoded from the console's memory."""

import numpy as np

from teacher_student.environment import Array

# Addresses in RAM
BALL_X, BALL_Y, PLAYER_Y, OPPONENT_Y, PLAYER_GOAL_Y = 49, 54, 51, 50, 60
BALL_LEFTWARD_SPEED, BALL_Y_SPEED = 58, 56  # signed bytes

HISTORY = 3  # steps of RAM that `decode` needs
_POSITIONS = [BALL_X, BALL_Y, PLAYER_Y, OPPONENT_Y, PLAYER_GOAL_Y]
_FREQUENCIES = (2 * np.pi / np.array([25, 50, 100, 200])).astype(np.float32)  # periods in pixels
_LONGEST_MOVE = 30  # pixels in a step; a serve jumps further


def decode(ram: Array) -> Array:
    """The last steps of RAM, [count, HISTORY, 128] and oldest first → float32 [count, features].

    In order: the five positions, their last two moves, the ball's two velocities, whether it is in play,
    and its height above each paddle position. Then sines and cosines of the positions and heights, because
    the outcome of a stroke turns on a few pixels, which a small network cannot resolve in a raw coordinate.
    """
    track = ram[:, :, _POSITIONS].astype(np.float32)
    positions = track[:, -1]
    moves = (track[:, 1:] - track[:, :-1]).clip(-_LONGEST_MOVE, _LONGEST_MOVE).reshape(len(ram), -1)
    velocities = ram[:, -1, [BALL_LEFTWARD_SPEED, BALL_Y_SPEED]].astype(np.int8)
    ball_y = positions[:, 1:2]
    offsets = ball_y - positions[:, 2:]
    phases = (np.concatenate([positions, offsets], 1)[..., None] * _FREQUENCIES).reshape(len(ram), -1)
    features = [positions, moves, velocities, ball_y > 0, offsets, np.sin(phases), np.cos(phases)]
    return np.concatenate(features, 1, dtype=np.float32)


FEATURES = decode(np.zeros((1, HISTORY, 128), np.uint8)).shape[1]
