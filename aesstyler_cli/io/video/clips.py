"""What videos and animations have in common."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from aesstyler_cli.errors import InputError

_INSTANT = 1e-4  # seconds: less than any file's clock can tell apart


class Frame(NamedTuple):
    """A picture, and the seconds at which it appears and disappears."""

    image: Image.Image
    start: float
    end: float


@dataclass(frozen=True)
class Excerpt:
    """In seconds from the clip's beginning."""

    start: float = 0.0
    end: float = math.inf

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.end:
            raise InputError(f"--end must come after --start, but they are {self.end:g} s and {self.start:g} s")

    def shows(self, start: float, end: float) -> bool:
        return end > self.start + _INSTANT and not self.is_over(start)

    def is_over(self, time: float) -> bool:
        return time >= self.end - _INSTANT

    def frame(self, image: Image.Image, start: float, end: float) -> Frame:
        """Timed from the excerpt's beginning."""
        return Frame(image, max(start, self.start) - self.start, min(end, self.end) - self.start)

    def advice(self, intact: float) -> str:
        """How to paint the first `intact` seconds of a damaged clip, if the excerpt has any of them."""
        end = math.floor(10 * intact) / 10
        return f"; --end {end:g} paints what is there" if end > self.start else ""

    def past_the_end(self, name: object, length: float) -> InputError:
        return InputError(f"{name}: ends at {length:.2f} s, before --start")


WHOLE = Excerpt()


@dataclass(frozen=True)
class Clip:
    """An excerpt that is ready to be read, once."""

    frames: Iterator[Frame]  # upright, in sRGB, and all of one size
    count: int
    rate: float  # the usual number of frames in a second
    excerpt: Excerpt
    transparent: bool  # whether any frame may be
    plays: int = 0  # how often it is played; 0 is for ever
    sound: Path | None = None  # the file that holds it
    tags: dict[str, str] = field(default_factory=dict)  # its date and copyright, by FFmpeg's names
