"""Fine marks for an enlarged painting, borrowed from the style.

The style is blurred as enlarging blurs the painting. Each cell of the painting finds its match in the
blurred style, and takes what the blur removed there (after Freeman et al. 2002).
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.engine.tiling import Box, Size, region
from aesstyler_cli.models import patches
from aesstyler_cli.models.layers import resized

HALO = 128  # pixels around a tile that can change its marks
_SAMPLE = 128
_STEP = 3  # fine marks are alike enough that a third of the style is worth searching


class Marks(NamedTuple):
    """Everything that must be the same in all tiles."""

    patches: patches.Patches
    scales: tuple[Tensor, Tensor]
    bias: Tensor


def sample(painting: Image.Image, size: Size, device: torch.device) -> Tensor:
    """Nine pieces from all over the enlarged painting, which stand for the whole."""
    width, height = (min(_SAMPLE, side) for side in size)
    lefts, tops = (
        [(side - piece) * i // 6 for i in (1, 3, 5)] for side, piece in zip(size, (width, height), strict=True)
    )
    return to_tensor([region(painting, size, (x, y, x + width, y + height)) for y in tops for x in lefts], device)


def _describe(picture: Tensor) -> list[patches.Group]:
    height, width = picture.shape[2:]
    return patches.describe_closely(F.pad(picture, (0, -width % patches.CELL, 0, -height % patches.CELL), "replicate"))


def survey(style: Tensor, opacity: Tensor | None, pieces: Tensor, ratio: float) -> Marks:
    """Prepare a style's marks for a painting that is enlarged by `ratio`, of which `pieces` are a sample."""
    small = resized(style, tuple(round(side / ratio) for side in style.shape[2:]))
    blurred = F.interpolate(small, style.shape[2:], mode="bicubic")
    groups = _describe(blurred)
    cut = patches.cut(style - blurred, patches.keys(groups, *patches.scales(groups)), opacity, _STEP)
    groups = [group._replace(channels=torch.cat(group.channels.split(1), 3)) for group in _describe(pieces)]
    scales = patches.scales(groups)
    return Marks(cut, scales, patches.popularity(patches.keys(groups, *scales), cut))


def marks_for(marks: Marks, tile: Tensor, box: Box) -> Tensor:
    """What to add to the tile of the enlarged painting that lies at `box`."""
    cells = patches.keys(_describe(tile), *marks.scales)
    choice, _ = patches.match(cells, marks.patches, marks.bias, (box[1] // patches.CELL, box[0] // patches.CELL))
    return patches.lay_out(choice, marks.patches)[..., : tile.shape[2], : tile.shape[3]]
