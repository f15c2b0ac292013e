"""Paints one decision in three panels: the true scene, the student's views, and the actions' chances."""

import math
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from ..environment import Array, Sight

_SIDE, _MARGIN, _LINE = 210, 12, 18  # pixels
_TOP = _MARGIN + _LINE + 4
_SIZE = 3 * _SIDE + 4 * _MARGIN, _TOP + _SIDE + _LINE + _MARGIN  # even, as MP4 needs
_PAPER, _INK, _FAINT, _STUDENT, _TEACHER = "#ffffff", "#202020", "#707070", "#0072b2", "#e69f00"
_MOST_ACTIONS, _MOST_NUMBERS, _MOST_CHANNELS = 9, 10, 9


class Moment(NamedTuple):
    caption: str
    sight: Sight
    views: dict[str, Array]
    student: Array  # probabilities
    teacher: Array | None
    action: int


class Painter:
    def __init__(self, first: Moment, student_views: Sequence[str], teacher_views: Sequence[str]) -> None:
        self._own, self._all = student_views, teacher_views or student_views
        font = files("matplotlib") / "mpl-data/fonts/ttf/DejaVuSans.ttf"  # it has the suits of cards
        self._font = ImageFont.truetype(str(font), 12, layout_engine=ImageFont.Layout.BASIC)
        self._blank = Image.new("RGB", _SIZE, _PAPER)
        self._draw = ImageDraw.Draw(self._blank)
        drawn = first.sight.scene is not None
        titles = "The true scene" if drawn else "The teacher sees", "The student sees", "Action probabilities"
        for panel, title in enumerate(titles):
            self._text(_left(panel), _MARGIN, title)
        self._text(_left(2), _TOP + _SIDE + 4, "■ student", _STUDENT)
        key = "(teacher: no policy)" if first.teacher is None else "■ teacher"
        self._text(_left(2) + 76, _TOP + _SIDE + 4, key, _FAINT if first.teacher is None else _TEACHER)

    def paint(self, moment: Moment) -> Image.Image:
        self._frame = self._blank.copy()
        self._draw = ImageDraw.Draw(self._frame)
        sight = moment.sight
        if sight.scene is None:
            self._views(0, {name: moment.views[name] for name in self._all})
        elif isinstance(sight.scene, str):
            self._text(_left(0), _TOP, sight.scene)
        else:
            self._picture(_left(0), _TOP, _SIDE, _SIDE, Image.fromarray(sight.scene), smooth=True)
        if sight.told and list(self._own) == ["observation"]:
            self._text(_left(1), _TOP, sight.told)
        else:
            self._views(1, {name: moment.views[name] for name in self._own})
        self._actions(moment, sight.actions)
        self._text(_left(0), _TOP + _SIDE + 4, moment.caption, _FAINT)
        return self._frame

    def _actions(self, moment: Moment, names: Sequence[str]) -> None:
        """Where there are many, the likeliest, and always the one that is played."""
        chances = [moment.student, *([] if moment.teacher is None else [moment.teacher])]
        interest = np.max(chances, 0) + (np.arange(len(moment.student)) == moment.action)
        shown = sorted(np.argsort(-interest, kind="stable")[:_MOST_ACTIONS].tolist())
        shown = [action for action in shown if not names or names[action]]  # an illegal one may have no name
        pitch, left = min(_SIDE // len(shown), 36), _left(2) + 96
        for row, action in enumerate(shown):
            top, played = _TOP + row * pitch, action == moment.action
            self._text(_left(2), top + 2, "▸" * played)
            self._text(
                _left(2) + 10, top + 2, names[action] if names else str(action), _INK if played else _FAINT
            )
            for place, (chance, colour) in enumerate(zip(chances, (_STUDENT, _TEACHER), strict=False)):
                bar = (
                    left,
                    top + 10 * place,
                    left + round((_SIDE - 96) * float(chance[action])),
                    top + 10 * place + 8,
                )
                self._draw.rectangle(bar, colour)

    def _views(self, panel: int, views: dict[str, Array]) -> None:
        height = _SIDE // len(views)
        for place, (name, view) in enumerate(views.items()):
            left, top, room = _left(panel), _TOP + place * height, height
            if len(views) > 1 or view.ndim != 3:
                self._text(left, top, name, _FAINT)
                top, room = top + _LINE, max(height - _LINE, 1)
            if view.size <= min(_MOST_NUMBERS, room // _LINE):
                self._text(left, top, "\n".join(f"{number:.3g}" for number in view.ravel().astype(float)))
            else:
                self._picture(left, top, _SIDE, room, _as_picture(view))

    def _picture(
        self, left: int, top: int, width: int, height: int, image: Image.Image, smooth: bool = False
    ) -> None:
        method = Image.Resampling.BOX if smooth and image.width > width else Image.Resampling.NEAREST
        self._frame.paste(ImageOps.contain(image, (width, height), method), (left, top))

    def _text(self, left: int, top: int, text: str, colour: str = _INK) -> None:
        self._draw.text((left, top), text, colour, self._font, spacing=6)


def _left(panel: int) -> int:
    return _MARGIN + panel * (_SIDE + _MARGIN)


def _as_picture(view: Array) -> Image.Image:
    """Three channels are colours. Any others lie side by side, and a vector is folded into a square."""
    if view.dtype != np.uint8:
        view = (255 * (view.astype(float) - view.min()) / (np.ptp(view.astype(float)) or 1)).astype(np.uint8)
    if view.ndim == 3 and view.shape[2] == 3:
        return Image.fromarray(view)
    tiles = view.reshape(-1, 1, 1) if view.ndim != 3 else np.moveaxis(view, 2, 0)[-_MOST_CHANNELS:]
    if view.ndim == 3:
        tiles = np.pad(tiles, ((0, 0), (0, 1), (0, 1)), constant_values=255)
    across = math.ceil(math.sqrt(len(tiles)))
    tiles = np.pad(tiles, ((0, -len(tiles) % across), (0, 0), (0, 0)), constant_values=255)
    grid = tiles.reshape(-1, across, *tiles.shape[1:]).swapaxes(1, 2)
    return Image.fromarray(grid.reshape(-1, across * tiles.shape[2]))
