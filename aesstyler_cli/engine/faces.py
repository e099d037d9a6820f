"""Finding faces, and the soft mask within which the painter holds to the photo."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor

from aesstyler_cli.io.pictures import flatten, scaled
from aesstyler_cli.models.layers import blurred, luminance, resized
from aesstyler_cli.models.mtcnn import MTCNN

LEAST = 32  # pixels: a face 40 px high is about this wide
_MOST_PIXELS = 13_000_000  # are searched; in a larger picture the smallest face that is found grows with it
_REACH = 1.1  # how far a face's mask can go from its middle, in heights of the face
_FADE = 2.5  # the slope at which it fades, which leaves it whole over the first three fifths of that reach
_CORE = 0.75, 1.15  # in half-sides of its box: within the first all is face, and beyond the second only skin is
_SKIN = 0.11  # how far a colour may lie from the skin's, in ratios of the channels
_MASK_SIDE = 48  # pixels, at which a mask is worked out: it is soft anyway
_BLACK = 0.05  # added to colours before their ratios are taken, which near black would be noise
_EVENING = 0.6  # how much of the skin's variation in hue is removed, which a style's colours would magnify


class Face(NamedTuple):
    """Its middle and its sides, in pixels."""

    x: float
    y: float
    width: float
    height: float

    def scaled(self, factor: float) -> Face:
        return Face(*(value * factor for value in self))

    def surroundings(self, reach: float = _REACH) -> tuple[int, int, int, int]:
        """A square box, which may pass the picture's edges."""
        left, top, side = (
            round(self.x - reach * self.height),
            round(self.y - reach * self.height),
            round(2 * reach * self.height),
        )
        return left, top, left + max(1, side), top + max(1, side)


def find_faces(detector: MTCNN, picture: Image.Image, tallest: float = math.inf) -> list[Face]:
    """Those up to about `tallest` pixels high, from the largest to the smallest."""
    shrink = min(1, (_MOST_PIXELS / (picture.width * picture.height)) ** 0.5)
    seen = flatten(picture if shrink == 1 else picture.resize(scaled(picture.size, shrink), Image.Resampling.BOX))
    boxes = (detector(seen, LEAST, tallest * shrink) / shrink).tolist()
    faces = (Face((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0) for x0, y0, x1, y1 in boxes)
    return sorted((face for face in faces if min(face.width, face.height) > 0), key=lambda face: -face.height)


def with_smaller_faces(detector: MTCNN, photo: Image.Image, found: Sequence[Face], ratio: float) -> list[Face]:
    """All faces of a photo, of which a preview `ratio` times smaller has shown those `found`."""
    faces = [face.scaled(ratio) for face in found]
    for new in find_faces(detector, photo, LEAST * ratio) if ratio > 1 else ():
        if all(math.hypot(new.x - face.x, new.y - face.y) > face.height / 2 for face in faces):
            faces.append(new)
    return faces


def _hues(picture: Tensor) -> Tensor:
    return (picture + _BLACK) / (luminance(picture) + _BLACK)


def _likeness(picture: Tensor, skin: Tensor) -> Tensor:
    """`[1,1,H,W]`, from 0 to 1: how nearly each pixel has the colour `skin`, `[1,3,1,1]`."""
    distance = (_hues(picture) - _hues(skin)).square().sum(1, keepdim=True)
    # Dark hair can have the skin's hue. This rises from a fifth of the skin's light to about half of it.
    light_enough = (3 * (luminance(picture) + 0.02) / (luminance(skin) + 0.02) - 0.6).clamp(0, 1)
    return (-distance / (2 * _SKIN**2) / 3).exp() * light_enough


def protect(picture: Tensor, faces: Sequence[Face]) -> tuple[Tensor, Tensor | None]:
    """A picture `[1,3,H,W]` with even skin, and its faces' mask.

    The mask spreads from the features over whatever has the same skin, so it ends at real edges and not in an oval.
    """
    if not faces:
        return picture, None
    height, width = picture.shape[2:]
    picture, masks = picture.clone(), torch.zeros_like(picture[:, :1])
    for face in faces:
        left, top, right, bottom = face.surroundings()
        left, top, right, bottom = max(0, left), max(0, top), min(width, right), min(height, bottom)
        if min(right - left, bottom - top) < 2:
            continue
        window = (..., slice(top, bottom), slice(left, right))
        small = resized(picture[window], (_MASK_SIDE, _MASK_SIDE))
        steps = (torch.arange(_MASK_SIDE, device=picture.device) + 0.5) / _MASK_SIDE
        across, down = left + steps * (right - left) - face.x, (top + steps * (bottom - top) - face.y)[:, None]
        radius = torch.hypot(2 * across / face.width, 2 * down / face.height)
        middle = (-4 * radius.square()).exp()  # where the skin's colour is read
        skin = (small * middle).sum((2, 3), keepdim=True) / middle.sum()
        core = ((_CORE[1] - radius) / (_CORE[1] - _CORE[0])).clamp(0, 1)
        near = (_FADE - _FADE * torch.hypot(across, down) / (_REACH * face.height)).clamp(0, 1)
        mask = resized(blurred(torch.maximum(core, _likeness(small, skin) * near), 3), (bottom - top, right - left))
        even = _hues(skin) * (luminance(picture[window]) + _BLACK) - _BLACK
        picture[window] = torch.lerp(picture[window], even, _EVENING * mask)
        masks[window] = torch.maximum(masks[window], mask)
    return picture, masks
