"""The decoder: a U-Net that sees the recoloured photo beside a collage of the style's high frequencies.

It decides, place by place, how much of each to keep, and paints over the join. It works at half size and
below. It has no normalisation layers, which measured no better.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.layers import channels_last, luminance, pooled, smoothed

_GATES = (0.7, 0.4, 0.95, 0.25)  # at the start: the two colour residuals, the collage, the photo's detail
_AT_EDGES = (-0.4, 0.6)  # added to the last two, which keeps outlines crisp and free of halos
_LEAK = 0.1  # plain ReLUs die here, under so noisy a loss


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Conv2d:
    conv = nn.Conv2d(inputs, outputs, size, stride, dilation * ((size - 1) // 2), dilation)
    nn.init.kaiming_uniform_(conv.weight, a=0.5)
    return conv


def _doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="bilinear")


def _edges(photo: Tensor) -> Tensor:
    """At half size: near 1 where light and dark meet, and 0 in flat or finely textured places."""
    light = luminance(pooled(photo, 4))
    variance = (smoothed(light.square()) - smoothed(light).square()).clamp(min=0)
    return _doubled(smoothed(variance / (variance + variance.mean((2, 3), keepdim=True) + 1e-4)))


class StyledBlock(nn.Module):
    """A residual block whose hidden channels the style's code scales and shifts."""

    def __init__(self, width: int, code_width: int, dilation: int, second: int) -> None:
        super().__init__()
        self.first = _conv(width, width, dilation=dilation)
        self.second = nn.Conv2d(width, width, second, padding=second // 2)
        self.modulation = nn.Linear(code_width, 2 * width)

    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        gain, shift = (0.1 * self.modulation(code))[:, :, None, None].chunk(2, 1)
        return self.second(F.leaky_relu_(self.first(x).mul_(1 + gain).add_(shift), _LEAK)).add_(x)


class Decoder(nn.Module):
    def __init__(self, widths: Sequence[int], guide_widths: Sequence[int], code_width: int) -> None:
        """`widths` are those at 1/2 size, 1/4 and so on. The deepest levels each take one guide."""
        super().__init__()
        self.down = nn.ModuleList(_conv(a, b, 4, 2) for a, b in zip((6, *widths), widths, strict=False))
        guided = widths[-len(guide_widths) :]
        self.guides = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in zip(guide_widths, guided, strict=True))
        self.bottom = nn.ModuleList(StyledBlock(widths[-1], code_width, dilation, 3) for dilation in (2, 1))
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in zip(widths[1:], widths, strict=False))
        self.up = nn.ModuleList(
            StyledBlock(width, code_width, 1, 3 if level else 1) for level, width in enumerate(widths[:-1])
        )
        self.out = nn.Conv2d(widths[0], 7, 3, padding=1)  # paint and gates; a pixel shuffle would leave a checkerboard
        self.at_edges = nn.Parameter(torch.tensor(_AT_EDGES).view(2, 1, 1))
        with torch.no_grad():
            self.out.weight.mul_(0.05)
            self.out.bias = nn.Parameter(torch.tensor([0.0] * 3 + list(_GATES)))

    def forward(
        self, photo: Tensor, high_frequency: Tensor, residuals: Tensor, guides: Sequence[Tensor], code: Tensor
    ) -> Tensor:
        """`photo`, the collage's `high_frequency` and the result are `[B,3,H,W]`. `code` is `[B,code_width]`.

        `residuals` are `[B,9,H/8,W/8]`, from `colour_residuals`. Each guide has the size of the level that takes it.
        """
        x = channels_last(torch.cat([(photo - 0.5).mul_(4), 8 * high_frequency], 1))  # both at about unit scale
        skips = []
        for level, down in enumerate(self.down, len(guides) - len(self.down)):
            x = down(x)
            x = F.leaky_relu_(x if level < 0 else x + self.guides[level](guides[level]), _LEAK)
            skips.append(x)
        for block in self.bottom:
            x = block(x, code)
        for level in reversed(range(len(self.up))):
            x = self.up[level](_doubled(self.narrow[level](x)).add_(skips[level]), code)
        paint, residual_gates, gates = self.out(x).float().contiguous().split([3, 2, 2], 1)
        gates = gates + self.at_edges * _edges(photo)
        low, by_colour, rest = F.interpolate(residuals, paint.shape[2:], mode="bilinear").chunk(3, 1)
        # low + gate x (photo - low) + gate x high_frequency + ..., with all that is coarse gathered at half size.
        coarse = (1 - gates[:, 1:]) * low
        coarse.addcmul_(residual_gates[:, :1], by_colour).addcmul_(residual_gates[:, 1:], rest).add_(paint, alpha=0.25)
        collage_gate, photo_gate = _doubled(gates).split(1, 1)
        return _doubled(coarse).addcmul_(collage_gate, high_frequency).addcmul_(photo_gate, photo)
