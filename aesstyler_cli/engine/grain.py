"""The grain of a print: paper, canvas and bristle marks, read from the style's file at its real resolution.

Each 16 px cell of the print takes the grain of a place in the style that has its colour and its direction of strokes.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.engine.tiling import GRID, Box, Size
from aesstyler_cli.models.fields import nearest
from aesstyler_cli.models.layers import blurred, luminance, resized, smoothed
from aesstyler_cli.models.painter.atlas import spread_sample
from aesstyler_cli.models.painter.features import as_table

_SAMPLES = 1024  # places in the style
_LIMIT = 1.6  # times the usual grain nearby: anything stronger is an edge, and would be copied as a scratch
_NEARBY = 24  # pixels over which the usual grain is taken
_RIM = 8  # pixels of a style's edge that lend no grain: frames live there
_STROKES = 2.0  # how much the direction and contrast of strokes count, beside colour
_VARIETY = 0.03  # noise in a cell's description, or a flat area would repeat one place


class GrainBank(NamedTuple):
    keys: Tensor  # [n,6]
    windows: Tensor  # [n,2,2,16,16]: the quarters of each place's 32 px window, in levels of 255


def _describe(picture: Tensor) -> Tensor:
    """`[1,6,h,w]`: the colour, and the structure tensor of the light as a contrast and a direction."""
    light = F.pad(luminance(picture), (1, 1, 1, 1), "replicate")
    across, down = light[..., 1:-1, 2:] - light[..., 1:-1, :-2], light[..., 2:, 1:-1] - light[..., :-2, 1:-1]
    tensor = smoothed(torch.cat([across**2 + down**2, across**2 - down**2, 2 * across * down], 1))
    return torch.cat([picture, _STROKES * tensor * (tensor[:, :1] + 1e-5).rsqrt()], 1)


def build_grain_bank(style: Tensor, opacity: Tensor | None, native: Tensor, ratio: float) -> GrainBank:
    """`native` is `style`, `[1,3,H,W]`, with more pixels, if its file has them. The painting is enlarged by `ratio`."""
    light = luminance(native)
    grain = light - blurred(light, max(2.0, 0.7 * ratio))
    limit = _LIMIT * blurred(grain.abs().sqrt(), _NEARBY).square() + 1e-4
    grain = F.pad(255 * limit * (grain / limit).tanh(), (GRID,) * 4, "reflect")[0, 0]
    height, width = style.shape[2:]
    usable = torch.ones_like(style[:, :1]) if opacity is None else blurred(opacity, GRID)
    places = spread_sample(F.pad(usable[..., _RIM:-_RIM, _RIM:-_RIM], (_RIM,) * 4), _SAMPLES)
    rows, columns = places // width, places % width
    rows, columns = rows * light.shape[2] // height, columns * light.shape[3] // width  # in the native picture
    ramp = torch.sin((torch.arange(2 * GRID) + 0.5) * torch.pi / (2 * GRID))  # their squares sum to 1, as noise needs
    windows = grain.unfold(0, 2 * GRID, 1).unfold(1, 2 * GRID, 1)[rows, columns] * torch.outer(ramp, ramp)
    return GrainBank(
        as_table(_describe(style))[places], windows.view(-1, 2, GRID, 2, GRID).transpose(2, 3).contiguous()
    )


class Grain:
    """One style's grain over a whole print. `share` is how much of it each place takes, at any size."""

    def __init__(self, bank: GrainBank, painting: Tensor, size: Size, share: Tensor, seed: int) -> None:
        corners = (math.ceil(size[1] / GRID) + 1, math.ceil(size[0] / GRID) + 1)
        queries = as_table(resized(_describe(painting), corners))
        queries = queries + _VARIETY * torch.randn(queries.shape, generator=torch.Generator().manual_seed(seed))
        self.field = nearest(queries, 2 * bank.keys, -bank.keys.square().sum(1)).view(corners).numpy()
        self.windows, self.share = bank.windows.numpy(), resized(share, corners)[0, 0].numpy()

    def at(self, box: Box) -> np.ndarray:
        """`[H,W]`, in levels of 255. A cell is the sum of the windows at its four corners."""
        left, top, right, bottom = (math.ceil(edge / GRID) for edge in box)
        cells = np.zeros((bottom - top, right - left, GRID, GRID), np.float32)
        for y, x in ((0, 0), (0, 1), (1, 0), (1, 1)):
            corner = slice(top + y, bottom + y), slice(left + x, right + x)
            cells += self.windows[self.field[corner], 1 - y, 1 - x] * self.share[corner][..., None, None]
        return cells.transpose(0, 2, 1, 3).reshape(len(cells) * GRID, -1)[: box[3] - box[1], : box[2] - box[0]]
