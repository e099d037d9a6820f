"""The controls of a painting, checked once."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import index
from typing import Any

from aesstyler_cli.errors import InputError, check_range

QUALITIES = ("fast", "fine", "best")


def check_style_scale(scale: float | None) -> None:
    check_range("the style scale", 1 if scale is None else scale, 0.25, 4)


@dataclass(frozen=True, kw_only=True)
class PaintOptions:
    """`Stylizer.stylize` takes these as keywords."""

    quality: str = "fine"  # fast, fine or best
    strength: float = 1.0  # 0 is the photo, and 2 the boldest
    aesthetic: float = 1.0  # how far aesthetic guidance goes: 0 leaves the style as it is, and 2 is the most
    keep_color: bool = False  # keep the photo's colours
    style_scale: float | None = None  # the size of marks; by default 1, or that of a prepared style
    size: int | None = None  # the result's long side
    weights: Sequence[float] | None = None  # one for each style
    invert_mask: bool = False  # paint where the masks are black
    refine: int = 0  # further steps of descent
    seed: int = 0  # another seed gives another arrangement of the marks
    faces: bool = True  # find faces, and keep their features

    @classmethod
    def for_frames(cls, **controls: Any) -> PaintOptions:
        """A clip's defaults differ from a still's in quality alone."""
        return cls(**{"quality": "fast", **controls})

    def __post_init__(self) -> None:
        if self.quality not in QUALITIES:
            raise InputError(f"the quality must be fast, fine or best, not {self.quality!r}")
        check_style_scale(self.style_scale)
        check_range("the strength", self.strength, 0, 2)
        check_range("the aesthetic guidance", self.aesthetic, 0, 2)
        check_range("the size", 1 if self.size is None else self.size, 1, 65_500)
        check_range("the number of refining steps", self.refine, 0, 10_000)
        if not 0 <= index(self.seed) < 2**32:  # torch's generator reads no more bits
            raise InputError(f"the seed must be from 0 to {2**32 - 1}, not {self.seed}")
