"""Turns a console's screens into small grey frames. Little changes in a step, and only that is redrawn."""

import math
from functools import cache

import numpy as np
from ale_py import ALEInterface
from numba import njit

from teacher_student.environment import Array
from teacher_student.errors import InputError

from . import AtariSettings

_WORD = 8  # pixels that are compared at once
_UNKNOWN = -1


class Screen:
    """Holds the last two screens of a step. A frame depends on those alone, so none of it is saved."""

    def __init__(self, ale: ALEInterface, settings: AtariSettings) -> None:
        (height, width), (top, bottom) = ale.getScreenDims(), settings.crop
        if top + bottom >= height:
            raise InputError(f"env.crop {settings.crop} leaves none of the {height} rows.")
        self._ale, self._merges = ale, settings.frame_skip > 1
        rows, self._row_weights = _taps(height - top - bottom, settings.frame_size, settings.resize)
        self._columns, self._column_weights = _taps(width, settings.frame_size, settings.resize)
        self._rows = rows + top
        self._row_reach, self._column_reach = (
            _reach(self._rows, height, 1),
            _reach(self._columns, width, _WORD),
        )
        self._colours = np.zeros((height, width), np.uint8)
        self._words = self._colours.view(np.uint64)
        self._palette = np.full(256, _UNKNOWN, np.int16)
        self._kept = list(np.full((2, *self._words.shape), 2**64 - 1, np.uint64))  # no colour is odd
        self._grey = list(np.zeros((2, height, width), np.uint8))
        self._stale = np.zeros((settings.frame_size, settings.frame_size), bool)
        self._frame = np.zeros(self._stale.shape, np.uint8)
        self.capture(0)
        self._start = self._colours.copy()

    def capture(self, age: int) -> None:
        """Take what the console shows as the step's last screen, for 0, or as the one before, for 1."""
        self._ale.getScreen(self._colours)
        while not self._absorb(age):  # ale-py does not give its palette, so it is learned as colours appear
            self._palette[self._colours] = self._ale.getScreenGrayscale()

    def begin(self, played: bool) -> None:
        """Restoring a state does not restore its screen, so until a frame is played, it is the first one."""
        if played:
            self.capture(0)
        else:
            self._colours[:] = self._start
            self._absorb(0)
        self._absorb(1)

    def frame(self) -> Array:
        """[size, size], from the brighter of the two screens at each pixel."""
        taps = self._rows, self._row_weights, self._columns, self._column_weights
        _redraw(self._frame, self._stale, self._grey[0], self._grey[self._merges], *taps)
        return self._frame

    def push(self, stack: Array, black: bool) -> None:
        """Age a [size, size, frames] stack by one step, and end it with the newest frame."""
        frame = self.frame()
        frame = np.zeros_like(frame) if black else frame
        if stack.shape[2] == 4:  # the usual case: a pixel's four frames are one word
            _push(stack.reshape(-1).view("<u4"), frame.reshape(-1))
        else:
            flat = stack.reshape(-1)  # frames are the last axis, so one copy ages them all
            flat[:-1] = flat[1:]
            stack[..., -1] = frame

    def _absorb(self, age: int) -> bool:
        reach = self._row_reach, self._column_reach
        return _absorb(self._words, self._kept[age], self._palette, self._grey[age], self._stale, *reach)


@cache
def _taps(source: int, size: int, method: str) -> tuple[Array, Array]:
    """Along one axis: the pixels that make each of the frame's, and their weights, as [size, taps]."""
    if method == "nearest":  # in 16-bit fixed point, which settles ties as OpenCV does
        pitch = ((source << 16) + size // 2) // size
        nearest = (pitch * np.arange(size) + pitch // 2 - source % 2) >> 16
        return nearest.clip(0, source - 1)[:, None], np.ones((size, 1), np.float32)
    starts = np.arange(size)[:, None] * source  # in units of which a pixel of the screen has `size`
    pixels = starts // size + np.arange(math.ceil(source / size) + 1)
    overlaps = np.minimum((pixels + 1) * size, starts + source) - np.maximum(pixels * size, starts)
    used = (overlaps > 0).any(0)
    return pixels.clip(max=source - 1)[:, used].copy(), (overlaps.clip(min=0) / source)[:, used].astype(
        "f4", "C"
    )


def _reach(taps: Array, source: int, group: int) -> Array:
    """For each group of the screen's pixels: the start and the stop of the frame's that depend on it."""
    groups = np.arange(source // group)
    return np.stack(
        [(taps[:, -1] // group).searchsorted(groups), (taps[:, 0] // group).searchsorted(groups, "right")], 1
    )


@njit(cache=True)
def _absorb(
    words: Array,
    kept: Array,
    palette: Array,
    grey: Array,
    stale: Array,
    row_reach: Array,
    column_reach: Array,
) -> bool:
    """Bring a grey screen up to date, and mark what that makes stale. False if it meets an unknown colour."""
    colours = words.view(np.uint8)
    for row in range(len(words)):
        differences = np.uint64(0)
        for word in range(words.shape[1]):
            differences |= words[row, word] ^ kept[row, word]
        for word in range(words.shape[1] if differences else 0):
            if words[row, word] != kept[row, word]:
                for column in range(_WORD * word, _WORD * (word + 1)):
                    if palette[colours[row, column]] == _UNKNOWN:
                        return False
                    grey[row, column] = palette[colours[row, column]]
                kept[row, word] = words[row, word]
                for y in range(row_reach[row, 0], row_reach[row, 1]):
                    for x in range(column_reach[word, 0], column_reach[word, 1]):
                        stale[y, x] = True
    return True


@njit(cache=True)
def _push(words: Array, frame: Array) -> None:
    for index in range(len(words)):
        words[index] = words[index] >> 8 | np.uint32(frame[index]) << 24


@njit(cache=True)
def _redraw(
    frame: Array,
    stale: Array,
    last: Array,
    before: Array,
    rows: Array,
    row_weights: Array,
    columns: Array,
    column_weights: Array,
) -> None:
    for y in range(len(frame)):
        any_stale = False
        for x in range(len(frame)):
            any_stale |= stale[y, x]
        for x in range(len(frame) if any_stale else 0):
            if stale[y, x]:
                total = np.float32(0)
                for i in range(rows.shape[1]):
                    line, row = np.float32(0), rows[y, i]
                    for j in range(columns.shape[1]):
                        line += (
                            np.float32(max(last[row, columns[x, j]], before[row, columns[x, j]]))
                            * column_weights[x, j]
                        )
                    total += line * row_weights[y, i]
                frame[y, x], stale[y, x] = np.rint(total), False
