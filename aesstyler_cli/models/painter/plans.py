"""What each quality spends its time on."""

from typing import NamedTuple

from aesstyler_cli.models.painter.matching import Search
from aesstyler_cli.models.painter.projection import Projection


class Pass(NamedTuple):
    shrink: int  # it works at this fraction of the size
    search: Search
    weight: float  # of the content, in flat areas
    held_faces: float  # how much of a face is put back as the underpainting has it: marks of this size would be scars
    held_edges: float = 0  # the same at the photo's edges, which such marks would bend
    held_light: float = 0.35  # how much of its change to broad light and shade is undone, since it flattens them
    edge_weight: float = 0.45  # added to the content's weight at the photo's edges
    boldness: float = 1.0  # the factor on what the decoder changes
    reads_photo: bool = False  # encoding it as well costs a fifth more, and brings back what earlier passes lost
    steps: int = 0  # of descent


class Plan(NamedTuple):
    passes: tuple[Pass, ...]
    projection: Projection


# The first pass chooses the pieces that fill flat areas, and the others inherit them. Choices made on the plain
# underpainting hardly change with the photo's noise, whereas each later pass would magnify the last one's changes.
_FIRST = Search(balance=0.8, stride=1, noise=0.008, calm=0.25, continuity=0.6, piece=3, piece_noise=0.06)
_LATER = _FIRST._replace(piece=0, calm=0.12)
_QUARTER = Pass(4, _FIRST, weight=0.42, held_faces=0.9, held_edges=0.4)
_HALF = Pass(2, _LATER, weight=0.42, held_faces=0.7, held_edges=0.15)
_WHOLE = Pass(1, _LATER._replace(stride=2), weight=0.42, held_faces=0.15, reads_photo=True)
# A pass that has all the work to do is bolder. With no coarser one to vary them, smooth areas need more noise and
# larger pieces, or they would repeat one cell as a mesh.
_VARIED = _FIRST._replace(noise=0.025, continuity=1.2, piece=8, piece_noise=0.08)
_ALONE = Pass(2, _VARIED, weight=0.1, held_faces=0.5, held_light=0.2, edge_weight=0.15, boldness=1.2)

PLANS = {
    "fast": Plan((_ALONE,), Projection(components=15, samples=768, reaches=(0,))),
    "fine": Plan((_QUARTER, _HALF, _WHOLE), Projection(components=15, samples=1024, reaches=(1,))),
    # Descent holds the forms better than the decoder does, which leaves room for a lower weight.
    "best": Plan(
        (_QUARTER, _HALF._replace(steps=4), _WHOLE._replace(search=_LATER, weight=0.3, steps=8)),
        Projection(components=31, samples=4096, reaches=(2, 3, 1)),
    ),
}
