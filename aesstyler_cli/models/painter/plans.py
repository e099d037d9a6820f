"""What each quality spends its time on."""

from typing import NamedTuple

from aesstyler_cli.models.painter.matching import Search


class Pass(NamedTuple):
    shrink: int  # it works at this fraction of the size
    search: Search
    weight: float  # of the content in flat areas; it is higher at the photo's edges
    held: float  # how much of a face is put back as the underpainting has it: marks of this size would be scars
    steps: int = 0  # of descent


class Plan(NamedTuple):
    passes: tuple[Pass, ...]
    rounds: int  # of projection


# The first pass chooses the pieces that fill flat areas, and the others inherit them. Choices made on the plain
# underpainting hardly change with the photo's noise, whereas each later pass would magnify the last one's changes.
_QUARTER = Pass(
    4, Search(balance=0.6, stride=1, noise=0.025, calm=0.4, continuity=0.4, piece=3, piece_noise=0.1), 0.7, 0.9
)
_HALF = Pass(2, Search(balance=0.7, stride=1, noise=0.015, calm=0.35, continuity=0.33), 0.45, 0.6)
_WHOLE = Pass(1, Search(balance=0.8, stride=2, noise=0.015, calm=0.25, continuity=0.4), 0.4, 0.05)

PLANS = {
    "fast": Plan((_QUARTER, _HALF._replace(search=_HALF.search._replace(stride=2), held=0.5)), rounds=1),
    "fine": Plan((_QUARTER, _HALF, _WHOLE), rounds=2),
    "best": Plan((_QUARTER._replace(steps=12), _HALF._replace(steps=12), _WHOLE._replace(steps=6)), rounds=3),
}
