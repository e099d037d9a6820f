"""Aesthetic guidance: what phase 2 makes of Fua, and what that does to a painting.

Free to change any pixel, a network that follows a scorer paints rainbows, and free to change the light, it paints glow
and haze. So guidance has only two means: a slight grade of the palette's hues, and lighting, which makes forms richer
or more firmly modelled and leaves bare paper alone.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.colour import map_colours
from aesstyler_cli.models.layers import blurred, luminance, resized, smoothed, statistics
from aesstyler_cli.models.painter.underpainting import StyleColours
from aesstyler_cli.models.usaesa import ChannelAttention

WIDTH = 48  # of Fua
_LIGHTING_WIDTH = 32
SHRINK = 4  # lighting sees the painting this many times smaller, so it changes forms and never softens a mark
_FORMS, _MASSES = 10, 40  # in pixels of that: the two sizes of shape whose contrast it sets
_MOST_MATRIX, _MOST_SHIFT = 0.2, 0.04  # of the grade
_MOST_LIGHTING = 0.4, 0.4, 0.4  # gains less 1: on chroma, forms and masses
_BARE = 0.015  # the contrast below which a place counts as bare
_CODE = 2 * _LIGHTING_WIDTH + len(_MOST_LIGHTING)


class Guidance(NamedTuple):
    """For one style."""

    matrix: Tensor  # [3,3] and
    shift: Tensor  # [3]: what the grade adds to a colour
    code: Tensor  # [1,_CODE,1,1], which conditions the lighting

    def graded(self, picture: Tensor, amount: float) -> Tensor:
        return map_colours(picture, torch.eye(3).to(self.matrix) + amount * self.matrix, amount * self.shift)


class Phase2(nn.Module):
    """Fua steers the style's deepest features, which gives Fas. Its statistics give the guidance."""

    def __init__(self, style_width: int) -> None:
        super().__init__()
        self.attention = ChannelAttention(WIDTH, style_width, WIDTH)
        inputs = 2 * (style_width + WIDTH) + 3 + 9  # two sets of statistics, the mean colour and the colour axes
        self.hidden, self.out = nn.Linear(inputs, WIDTH), nn.Linear(WIDTH, 9 + 3 + _CODE)
        nn.init.zeros_(self.out.weight)  # guidance starts as none
        nn.init.zeros_(self.out.bias)

    def forward(self, enhanced: Tensor, style: Tensor, palette: StyleColours) -> Guidance:
        """`enhanced` is Fua, `[1,WIDTH,14,14]`, and `style` the deepest level of Fs."""
        mean = palette.stats.mean.float().to(style.device)
        guided = F.layer_norm(
            statistics([self.attention(enhanced, style), enhanced])[0], [self.hidden.in_features - 12]
        )
        summary = torch.cat([guided, 8 * (mean - 0.5), 8 * palette.colouring.flatten()])  # each of about unit size
        matrix, shift, code = self.out(F.leaky_relu(self.hidden(summary))).float().split([9, 3, _CODE])
        with torch.autocast(style.device.type, enabled=False):
            own_axes = palette.colouring @ palette.whitening[0]  # so a grey style stays grey
            own_axes = own_axes - luminance(own_axes[None])[0]
            matrix = own_axes @ (_MOST_MATRIX * matrix.view(3, 3).tanh())
            return Guidance(matrix, own_axes @ (_MOST_SHIFT * shift.tanh()) - matrix @ mean, code.view(1, -1, 1, 1))


class Lighting(nn.Module):
    """It knows no positions, so a crop or a moving shot is lit as the whole picture is."""

    def __init__(self) -> None:
        super().__init__()

        def conv(inputs: int, stride: int = 1, dilation: int = 1) -> nn.Conv2d:
            return nn.Conv2d(inputs, _LIGHTING_WIDTH, 3, stride, dilation, dilation, padding_mode="replicate")

        self.enter = nn.Sequential(conv(3, stride=2), nn.LeakyReLU(), conv(_LIGHTING_WIDTH, stride=2))
        self.blocks = nn.ModuleList(conv(_LIGHTING_WIDTH, dilation=dilation) for dilation in (1, 2, 4, 8))
        self.out = nn.Conv2d(_LIGHTING_WIDTH, len(_MOST_LIGHTING), 1, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, small: Tensor, guidance: Guidance, least: float = 0) -> Tensor:
        """What to add to a painting `[1,3,H,W]` that is at `1 / SHRINK` of its size.

        Gains below `least` are dropped. Training needs them all, but TANet likes weak forms, which people see as haze.
        """
        gain, bias, overall = guidance.code.split(_LIGHTING_WIDTH, 1)
        x = self.enter(6 * (small - 0.5)) * (1 + gain) + bias
        for block in self.blocks:
            x = x + block(F.leaky_relu(x))
        amounts = resized(
            smoothed((self.out(F.leaky_relu(x)).float() + overall).tanh().clamp(min=least)), small.shape[2:]
        )
        forms, masses = blurred(small, _FORMS), blurred(small, _MASSES)
        means = small - luminance(small), small - forms, forms - masses
        changes = zip(_MOST_LIGHTING, amounts.split(1, 1), means, strict=True)
        busy = smoothed(luminance(small - smoothed(small)).square())
        return (
            torch.stack([most * amount * change for most, amount, change in changes]).sum(0) * busy / (busy + _BARE**2)
        )
