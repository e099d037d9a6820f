"""Working through a large picture a tile at a time."""

from collections.abc import Callable
from itertools import pairwise

import torch
from PIL import Image

Size = tuple[int, int]
Box = tuple[int, int, int, int]

TILE = 1280
GRID = 64  # tiles start on multiples of this, so that each sees the same cells and anchors as the whole


def boxes(size: Size, tile: int) -> list[Box]:
    """Tiles of nearly equal size, no side longer than `tile`, that cover a picture exactly once."""

    def spans(length: int) -> list[tuple[int, int]]:
        step = -(-length // (-(-length // tile) * GRID)) * GRID
        return list(pairwise([*range(0, length, step), length]))

    return [(left, top, right, bottom) for top, bottom in spans(size[1]) for left, right in spans(size[0])]


def grown(box: Box, halo: int, size: Size) -> Box:
    return (
        max(0, box[0] - halo),
        max(0, box[1] - halo),
        min(size[0], box[2] + halo),
        min(size[1], box[3] + halo),
    )


def region(image: Image.Image, size: Size, box: Box) -> Image.Image:
    """A box of the picture as it would be if resized to `size`."""
    if image.size == size:
        return image.crop(box)
    (left, right), (top, bottom) = ([edge * image.size[axis] / size[axis] for edge in box[axis::2]] for axis in (0, 1))
    return image.resize((box[2] - box[0], box[3] - box[1]), Image.Resampling.BICUBIC, (left, top, right, bottom))


def assemble(size: Size, render: Callable[[Box], Image.Image], tile: int = TILE) -> Image.Image:
    """Render every tile. A device that runs out of memory starts again with smaller ones."""
    while True:
        picture = Image.new("RGB", size)
        try:
            for box in boxes(size, tile):
                picture.paste(render(box), box)
        except RuntimeError as error:  # MPS has no exception class for this
            if tile == GRID or not (isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)):
                raise
            tile = max(1, tile // GRID // 2) * GRID
        else:
            return picture
