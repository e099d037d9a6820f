"""The decoder: a U-Net that sees the recoloured photo beside the collage of the style's patches.

It decides, place by place, how much of each to keep, and paints over the join. It works at half size and
below, and has no normalisation layers, so that a part of a picture does not depend on the rest.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.layers import channels_last

_GATES = (0.3, 0.7, 0.5)  # at the start: the collage's tones, the collage's marks, the photo's detail


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Conv2d:
    conv = nn.Conv2d(inputs, outputs, size, stride, dilation * ((size - 1) // 2), dilation)
    nn.init.kaiming_uniform_(conv.weight, a=0.5)
    return conv


def _doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="bilinear")


def tones(picture: Tensor) -> Tensor:
    """What is left of a picture without its marks, at half size."""
    small = F.pad(F.avg_pool2d(picture, 4), (1, 1, 1, 1), "replicate")
    return _doubled(F.avg_pool2d(small, 3, 1))


class StyledBlock(nn.Module):
    """A residual block whose hidden channels the style's code scales and shifts."""

    def __init__(self, width: int, code_width: int, dilation: int, second: int) -> None:
        super().__init__()
        self.first = _conv(width, width, dilation=dilation)
        self.second = nn.Conv2d(width, width, second, padding=second // 2)
        self.modulation = nn.Linear(code_width, 2 * width)

    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        gain, shift = self.modulation(code)[:, :, None, None].chunk(2, 1)
        return self.second(torch.addcmul(shift, self.first(x), 1 + gain).relu_()).add_(x)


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
        self.out = nn.Conv2d(widths[0], 15, 3, padding=1)  # 2 x 2 pixels of paint, and gates
        with torch.no_grad():
            self.out.weight.mul_(0.05)
            self.out.bias.copy_(torch.tensor([0.0] * 12 + list(_GATES)))

    def forward(self, photo: Tensor, collage: Tensor, guides: Sequence[Tensor], code: Tensor) -> Tensor:
        x = channels_last(torch.cat([photo, collage], 1).sub_(0.5).mul_(4))
        skips = []
        for level, down in enumerate(self.down, len(guides) - len(self.down)):
            x = down(x)
            x = (x if level < 0 else x + self.guides[level](guides[level])).relu_()
            skips.append(x)
        for block in self.bottom:
            x = block(x, code)
        for level in reversed(range(len(self.up))):
            x = self.up[level](_doubled(self.narrow[level](x)).add_(skips[level]), code)
        out = self.out(x).float().contiguous()
        tone_gate, gates = out[:, 12:13], out[:, 13:]
        photo_tones, collage_tones = tones(photo), tones(collage)
        # tones + gate x (picture - its tones), with every term in the tones gathered at half size.
        low = (
            torch.lerp(photo_tones, collage_tones, tone_gate)
            - gates[:, :1] * collage_tones
            - gates[:, 1:] * photo_tones
        )
        gates = _doubled(gates)
        picture = _doubled(low).addcmul_(gates[:, :1], collage).addcmul_(gates[:, 1:], photo)
        return picture.add_(F.pixel_shuffle(out[:, :12], 2), alpha=0.25)
