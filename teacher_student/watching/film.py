"""Writes pictures of one size as a GIF or an MP4 file."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

from PIL import Image

from ..errors import needing


def write_gif(frames: Iterator[Image.Image], path: Path, rate: float) -> None:
    indexed = (frame.quantize(128, Image.Quantize.FASTOCTREE) for frame in frames)
    next(indexed).save(path, "GIF", save_all=True, append_images=indexed, duration=1000 / rate, loop=0)


def write_mp4(frames: Iterator[Image.Image], path: Path, rate: float) -> None:
    with needing("video", "MP4"):
        import av

    with path.open("wb") as file, av.open(file, "w", "mp4") as film:
        width, height = (first := next(frames)).size
        stream = film.add_stream("h264", Fraction(rate).limit_denominator(10), width=width, height=height)
        for frame in chain([first], frames):
            film.mux(stream.encode(av.VideoFrame.from_image(frame)))
        film.mux(stream.encode())


WRITERS: dict[str, Callable[[Iterator[Image.Image], Path, float], None]] = {
    ".gif": write_gif,
    ".mp4": write_mp4,
}
