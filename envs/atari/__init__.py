"""Atari 2600 games on ale-py. This file holds the settings, which load without the emulator."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from teacher_student.environment import Environment, EnvSettings
from teacher_student.errors import InputError, needing
from teacher_student.settings import Count, Fraction, Names, Whole


class AtariSettings(EnvSettings):
    """Any Atari game, as in "atari:breakout". Views: pixels, ram."""

    workers: Whole = 0
    """Processes that step the emulators, this one included; 0 for one per core."""
    actions: Annotated[Names, Field(min_length=1)] = ["minimal"]
    """The action set: "minimal" (the game's own), "full" (all 18), or names such as ["NOOP", "LEFT"]."""
    frame_skip: Count = 4
    """Frames for which each action is held. The last two are merged by their maximum."""
    frame_size: Count = 84
    """Height and width of the grey frames in `pixels`."""
    resize: Literal["area", "nearest"] = "area"
    """How frames are shrunk."""
    crop: Annotated[list[Whole], Field(min_length=2, max_length=2)] = [0, 0]
    """Rows cut off the top and the bottom of the screen before it is shrunk."""
    stack: Count = 4
    """Frames in `pixels`, oldest first."""
    sticky_actions: Fraction = 0.0
    """The chance that a frame repeats the previous frame's action."""
    flicker: Fraction = 0.0
    """The chance that a step's frame is black."""
    max_noops: Whole = 30
    """An episode begins with 1 to this many idle frames; 0 for none."""
    max_frames: Count = 108_000
    """Frames after which an episode is truncated."""

    takes_argument = True

    @property
    def game(self) -> str:
        if not (game := self.id.partition(":")[2]):
            raise InputError('env.id must name the game, as in "atari:breakout".')
        return game

    @property
    def family(self) -> str:
        return "atari"

    def build(self, count: int, views: Sequence[str] | None) -> Environment:
        with needing("atari", "Atari"):
            from .batch import Atari

        return Atari(self, count, views)


class PongSettings(AtariSettings):
    """Atari Pong. Views: pixels, ram, state (positions and velocities)."""

    takes_argument = False

    @property
    def game(self) -> str:
        return "pong"
