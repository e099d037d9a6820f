"""The decoder: one learned step in place of many steps of descent. The same weights serve every scale.

It has no normalisation layers, so what it paints in one place depends on that neighbourhood alone.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.layers import channels_last

_PLANES = 7  # the picture, the collage, and the content weight
_LEAK = 0.1  # plain ReLUs die here, under so noisy a loss
_FIRST_GATE = 0.5  # before training: how much of the collage is taken


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2)


def _activate(x: Tensor) -> Tensor:
    return F.leaky_relu(x, _LEAK)


class UpBlock(nn.Module):
    """Residual blocks, and then a step up to twice the size."""

    def __init__(self, width: int, outputs: int, blocks: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LeakyReLU(_LEAK), _conv(width, width), nn.LeakyReLU(_LEAK, True), _conv(width, width))
            for _ in range(blocks)
        )
        self.narrow = _conv(width, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        for block in self.blocks:
            x = block(x).add_(x)
        return F.interpolate(self.narrow(_activate(x)), scale_factor=2, mode="bilinear")


class Decoder(nn.Module):
    def __init__(self, widths: Sequence[int], feature_widths: Sequence[int]) -> None:
        """`widths` are its own from full size down to 1/8, and `feature_widths` those that join at 1/2, 1/4 and 1/8."""
        super().__init__()
        full, half, quarter, eighth = widths
        self.join = nn.ModuleList(_conv(a, b, 1) for a, b in zip(feature_widths, widths[1:], strict=True))
        self.up = nn.ModuleList([UpBlock(eighth, quarter, 1), UpBlock(quarter, half, 1), UpBlock(half, full, 1)])
        self.enter_half, self.enter = _conv(_PLANES, half, 2, 2), _conv(_PLANES, full)
        self.middle, self.out = _conv(full, full), _conv(full, 4)
        with torch.no_grad():
            self.out.weight.mul_(0.3)
            self.out.bias = nn.Parameter(torch.tensor([0, 0, 0, _FIRST_GATE]))

    def forward(self, planes: Tensor, features: Sequence[Tensor]) -> Tensor:
        """`[B,7,H,W]` to `[B,4,H,W]`: a change along the style's colour axes, and a gate on the collage."""
        planes = channels_last(planes)
        half, quarter, x = (join(level) for join, level in zip(self.join, features, strict=True))
        for up, skip in zip(self.up, (quarter, half.add_(self.enter_half(planes)), self.enter(planes)), strict=True):
            x = up(x).add_(skip)
        return self.out(F.leaky_relu_(self.middle(F.leaky_relu_(x, _LEAK)), _LEAK)).float().contiguous()
