"""Working through a large picture a tile at a time, which bounds memory and keeps the work in the processor's cache."""

import math
from collections.abc import Callable
from itertools import pairwise

import torch
from PIL import Image

from aesstyler_cli.io.streaming import prefetch

Size = tuple[int, int]
Box = tuple[int, int, int, int]

TILE = 768  # pixels: the longest side of a tile
GRID = 16  # tiles start on multiples of this, which the cells of grain divide


def boxes(size: Size, tile: int) -> list[Box]:
    """Tiles of nearly equal size, no side longer than `tile`, that cover a picture exactly once."""

    def spans(length: int) -> list[tuple[int, int]]:
        count = math.ceil(length / tile)
        step = math.ceil(length / (count * GRID)) * GRID
        return list(pairwise([*range(0, length, step), length]))

    return [(left, top, right, bottom) for top, bottom in spans(size[1]) for left, right in spans(size[0])]


def region(
    image: Image.Image, size: Size, box: Box, method: Image.Resampling = Image.Resampling.BICUBIC
) -> Image.Image:
    """A box of the picture as it would be if resized to `size`."""
    if image.size == size:
        return image.crop(box)
    (left, right), (top, bottom) = ([edge * image.size[axis] / size[axis] for edge in box[axis::2]] for axis in (0, 1))
    return image.resize((box[2] - box[0], box[3] - box[1]), method, (left, top, right, bottom))


def assemble(size: Size, render: Callable[[Box], Image.Image]) -> Image.Image:
    """Render every tile, on as many threads as torch may use: Pillow and NumPy each use one."""
    picture = Image.new("RGB", size)
    for box, tile in prefetch(render, boxes(size, TILE), torch.get_num_threads()):
        picture.paste(tile.result(), box)
    return picture
