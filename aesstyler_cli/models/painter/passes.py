"""One pass of the generator at one scale: encoder, phase 3, decoder."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models import fields
from aesstyler_cli.models.colour import map_colours
from aesstyler_cli.models.layers import blurred, pooled, resized, smoothed
from aesstyler_cli.models.painter.atlas import Atlas
from aesstyler_cli.models.painter.decoder import Decoder
from aesstyler_cli.models.painter.features import CELL, StyleFeatures
from aesstyler_cli.models.painter.matching import Keys
from aesstyler_cli.models.painter.underpainting import Palette

_MARK = 8  # pixels: what is finer than this in the style goes into the collage
_QUIET = 0.01  # contrasts below this are all alike
_FEATURE_GAIN = 6.0  # brings features of unit length to about unit variance


class StyleScale:
    """What the frozen encoder makes of a style at one scale."""

    def __init__(self, atlas: Atlas, levels: Sequence[Tensor], aesthetic_bias: Tensor | None = None) -> None:
        self.atlas = atlas
        self.features = StyleFeatures(levels, atlas.usable)  # Fs
        marks = atlas.picture - blurred(atlas.picture, _MARK)
        contrast = (smoothed(pooled(marks.square().mean(1, keepdim=True), CELL)) + _QUIET**2).sqrt()
        self.keys = Keys(self.features, contrast.flatten(), atlas.upright, aesthetic_bias)
        self.high_frequency = fields.extract_blocks(marks)

    def in_blocks(self, field: Tensor, factor: int, atlas: Atlas) -> Tensor:
        """A field of cells as a field of blocks, whose places are the pixels of an atlas `factor` times the size."""
        height, width = atlas.picture.shape[2:]
        return fields.magnified(field, self.keys.width, factor * CELL, (height, width), fields.BLOCK)

    def collage(self, field: Tensor) -> Tensor:
        """The style's own marks, laid out as the field says."""
        return fields.overlap_add(
            self.high_frequency, self.in_blocks(field, 1, self.atlas), self.atlas.picture.shape[3], centre=1.5
        )


class Evidence(NamedTuple):
    """What the decoder is shown of one picture."""

    picture: Tensor
    underpainting: Tensor
    weight: Tensor  # of the content
    own: list[Tensor]  # Fc
    matched: list[Tensor]
    collage: Tensor
    palette: Palette

    def inputs(self) -> list[Tensor]:
        white = [map_colours(one, *self.palette.whitening) for one in (self.picture, self.underpainting)]
        marks = map_colours(self.collage, 2 * self.palette.whitening[0])
        own, matched = self.own, self.matched
        levels = [own[0], matched[0]], [*own[1:3], *matched[1:3]], [own[3], F.avg_pool2d(matched[3], 2)]
        planes = torch.cat([*white, marks, 2 * self.weight - 1], 1)
        return [planes, *(torch.cat(level, 1).mul_(_FEATURE_GAIN) for level in levels)]


def decode(decoder: Decoder, batch: Sequence[Evidence]) -> list[Tensor]:
    """The pictures after the pass. They change along the style's colour axes alone, so a grey style gives no tint."""
    inputs = [one.inputs() for one in batch]
    planes, *features = inputs[0] if len(batch) == 1 else map(torch.cat, zip(*inputs, strict=True))
    pictures = []
    for seen, output in zip(batch, decoder(planes, features).split(1), strict=True):
        change, marks, back = output.split([3, 1, 1], 1)
        picture = torch.lerp(seen.picture, seen.underpainting, back).addcmul(marks, seen.collage)
        pictures.append(picture + map_colours(change, seen.palette.colouring))
    return pictures


def enlarge(picture: Tensor, underpainting: Tensor) -> Tensor:
    """A pass's result at twice the size, with the detail that only the larger underpainting has."""
    return resized(picture - pooled(underpainting, 2), underpainting.shape[2:]).add_(underpainting)
