"""The decoder: one learned step in place of many steps of descent. The same weights serve every scale.

It has no normalisation layers, so what it paints in one place depends on that neighbourhood alone. Its finest layers
work at half size and give four pixels each (Shi et al. 2016): layers at full size would take half of its time.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_PLANES = 7  # the picture, the collage, and the content weight
_LEAK = 0.1  # plain ReLUs die here, under so noisy a loss
_SQUARE = 4  # pixels that each place of the last layer gives
_FEATURE_GAIN = 6.0  # brings features of unit length to about unit variance
_FIRST_SCALE, _FIRST_GATE = 0.3, 0.5  # before training: small changes, and half of the collage


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2)


class UpBlock(nn.Module):
    """A residual block, and then a step up to twice the size."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second, self.narrow = _conv(width, width), _conv(width, width), _conv(width, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        x = self.second(F.leaky_relu_(self.first(F.leaky_relu(x, _LEAK)), _LEAK)).add_(x)
        return F.interpolate(self.narrow(F.leaky_relu_(x, _LEAK)), scale_factor=2, mode="bilinear")


class Decoder(nn.Module):
    def __init__(self, widths: Sequence[int], feature_widths: Sequence[int]) -> None:
        """`widths` are its own at 1/2, 1/4 and 1/8 size, and `feature_widths` those that join there."""
        super().__init__()
        half, quarter, eighth = widths
        self.join = nn.ModuleList(_conv(a, b, 1) for a, b in zip(feature_widths, widths, strict=True))
        self.up = nn.ModuleList([UpBlock(eighth, quarter), UpBlock(quarter, half)])
        self.enter, self.middle, self.out = _conv(_PLANES, half, 4, 2), _conv(half, half), _conv(half, 4 * _SQUARE)
        # A square's pixels start alike, or there would be a checkerboard to unlearn (Aitken et al. 2017).
        squares = self.out.weight.data.mul_(_FIRST_SCALE).unflatten(0, (-1, _SQUARE))
        squares[:, 1:] = squares[:, :1]
        self.out.bias = nn.Parameter(torch.tensor([0.0] * 3 * _SQUARE + [_FIRST_GATE] * _SQUARE))

    def forward(self, planes: Tensor, features: Sequence[Tensor]) -> Tensor:
        """`[B,7,H,W]` to `[B,4,H,W]`: a change along the style's colour axes, and a gate on the collage."""
        half, quarter, eighth = (join(level) for join, level in zip(self.join, features, strict=True))
        x = self.up[0](_FEATURE_GAIN * eighth).add_(quarter, alpha=_FEATURE_GAIN)
        x = self.up[1](x).add_(half, alpha=_FEATURE_GAIN).add_(self.enter(planes))
        x = self.out(F.leaky_relu_(self.middle(F.leaky_relu_(x, _LEAK)), _LEAK))
        return F.pixel_shuffle(x.float().contiguous(), 2)
