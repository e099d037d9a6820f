"""Small faces are painted again, close up: at working size an eye would be smaller than a mark."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from PIL import Image, ImageChops
from torch import Tensor

from aesstyler_cli.engine.faces import Face
from aesstyler_cli.engine.tiling import Box, Size

SMALL = 72  # pixels high at working size
SIDE = 160  # of a close-up, in which the face is 100 px high
_REACH = 0.8  # from the face's middle to the close-up's edge, in heights of the face
_COLUMNS, _PER_SHEET = 4, 16  # which is about the working size
_MOST = 256  # in a crowd, the largest faces


def sheets(faces: Sequence[Face], shrink: float) -> Iterator[Sheet]:
    """Those of the faces that are small once the photo is scaled by `shrink`."""
    small = [face for face in faces if face.height * shrink < SMALL][:_MOST]
    return (Sheet(small[start : start + _PER_SHEET]) for start in range(0, len(small), _PER_SHEET))


class Sheet:
    """Close-ups side by side, so that one painting serves them all."""

    def __init__(self, faces: Sequence[Face]) -> None:
        self.sources = [face.surroundings(_REACH) for face in faces]
        corners = [(index % _COLUMNS * SIDE, index // _COLUMNS * SIDE) for index in range(len(faces))]
        self.cells = [(x, y, x + SIDE, y + SIDE) for x, y in corners]
        self.size = min(len(faces), _COLUMNS) * SIDE, self.cells[-1][3]
        self.faces = [
            face.scaled(SIDE / (2 * _REACH * face.height))._replace(x=x + SIDE / 2, y=y + SIDE / 2)
            for face, (x, y) in zip(faces, corners, strict=True)
        ]

    def gather(self, picture: Image.Image) -> Image.Image:
        """The close-ups of a picture that has the photo's size."""
        sheet = Image.new(picture.mode, self.size, "grey")
        for source, cell in zip(self.sources, self.cells, strict=True):
            sheet.paste(crop(picture, source).resize((SIDE, SIDE), Image.Resampling.BICUBIC), cell)
        return sheet


def crop(picture: Image.Image, box: Box) -> Image.Image:
    """Beyond the picture's edges, its outermost pixels repeat."""
    inside = (max(0, box[0]), max(0, box[1]), min(picture.width, box[2]), min(picture.height, box[3]))
    if inside == box:
        return picture.crop(box)
    pixels = np.asarray(picture.crop(inside))
    spare = [(inside[1] - box[1], box[3] - inside[3]), (inside[0] - box[0], box[2] - inside[2]), (0, 0)]
    return Image.fromarray(np.pad(pixels, spare[: pixels.ndim], "edge"))


def crop_map(values: Tensor, size: Size, box: Box) -> Tensor:
    """The close-up of a coarse map `[1,1,h,w]` that covers a picture of `size`."""

    def indices(first: int, last: int, pixels: int, cells: int) -> Tensor:
        return (torch.linspace(first, last, SIDE) / pixels * cells).long().clamp(0, cells - 1)

    left, top, right, bottom = box
    rows, columns = indices(top, bottom, size[1], values.shape[2]), indices(left, right, size[0], values.shape[3])
    return values[..., rows[:, None], columns]


def paste(painting: Image.Image, closeup: Image.Image, mask: Image.Image, box: Box) -> None:
    """Lay a close-up in its place, through its face's mask, which is faded out before the close-up's edge."""
    distance = np.abs(np.linspace(-1, 1, SIDE))
    fade = (4 * (1 - np.hypot(distance, distance[:, None]))).clip(0, 1)
    mask = ImageChops.multiply(mask, Image.fromarray((255 * fade).astype(np.uint8)))
    painting.paste(closeup, box[:2], mask.resize(closeup.size, Image.Resampling.BILINEAR))
