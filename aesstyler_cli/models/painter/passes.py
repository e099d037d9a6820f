"""One pass of the generator at one scale: encoder, phase 3, decoder."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from aesstyler_cli.models import fields
from aesstyler_cli.models.colour import map_colours
from aesstyler_cli.models.layers import blurred, channels_last, pooled, resized, sampled, smoothed, to_tokens
from aesstyler_cli.models.losses import gram
from aesstyler_cli.models.painter.atlas import Atlas
from aesstyler_cli.models.painter.decoder import Decoder
from aesstyler_cli.models.painter.features import CELL, FeatureStats, StyleFeatures
from aesstyler_cli.models.painter.matching import Keys, Look
from aesstyler_cli.models.painter.underpainting import StyleColours

_DETAIL = 0.85  # how much of the underpainting's finer detail joins at each size
_MARK = 8  # pixels: what is finer than this in the style goes into the collage
_QUIET = 0.01  # contrasts below this are all alike
_PULL_GAIN = 3.0  # a pull is smaller than the features that it acts on
_PULL_SAMPLES = 4096  # about so many positions of a level stand for it


def cell_colours(picture: Tensor, palette: StyleColours) -> Tensor:
    """`[h,w,3]`: the whitened colour around each cell."""
    return smoothed(map_colours(pooled(picture, CELL), *palette.whitening))[0].permute(1, 2, 0)


class StyleScale:
    """What the frozen encoder makes of a style at one scale."""

    def __init__(
        self, atlas: Atlas, levels: Sequence[Tensor], palette: StyleColours, aesthetic_bias: Tensor | None = None
    ) -> None:
        self.atlas = atlas
        self.features = StyleFeatures(levels, atlas.usable)  # Fs
        high_frequency = atlas.picture - blurred(atlas.picture, _MARK)
        contrast = (smoothed(pooled(high_frequency.square().mean(1, keepdim=True), CELL)) + _QUIET**2).sqrt()
        upright = atlas.upright[0] // CELL, atlas.upright[1] // CELL
        self.keys = Keys(
            self.features, Look(contrast[0, 0], cell_colours(atlas.picture, palette), upright), aesthetic_bias
        )
        self.high_frequency = fields.pixel_table(high_frequency)

    def in_blocks(self, field: Tensor, factor: int, atlas: Atlas) -> Tensor:
        """A field of cells as a field of blocks, whose places are the pixels of an atlas `factor` times the size."""
        height, width = atlas.picture.shape[2:]
        return fields.magnified(field, self.keys.width, factor * CELL, (height, width), fields.BLOCK)

    def collage(self, field: Tensor, in_piece: Tensor) -> Tensor:
        """The style's own marks, where the field copies whole pieces.

        Elsewhere they would be scraps that miss the photo's outlines by a pixel or two, so there the decoder draws.
        """
        collage = fields.overlap_add(
            self.high_frequency, self.in_blocks(field, 1, self.atlas), self.atlas.picture.shape[3]
        )
        return collage.mul_(resized(smoothed(in_piece[None, None]), collage.shape[2:]))


def gram_pulls(own: Sequence[Tensor], stats: FeatureStats) -> list[Tensor]:
    """For each level, the `[B,C,C]` matrix that turns a feature into the direction in which the balanced loss falls.

    The decoder sees only a neighbourhood, and this is how it learns what the whole picture lacks.
    """
    pulls = []
    for level, wanted in zip(own, stats.grams, strict=True):
        found = gram(sampled(level, _PULL_SAMPLES).mT[..., None])
        bound = (wanted.square() + found.square()).sum((1, 2), keepdim=True)
        pulls.append(_PULL_GAIN * (wanted - found) * (bound + 1e-12).rsqrt())
    return pulls


class Evidence(NamedTuple):
    """What the decoder is shown of a batch of pictures, and what its answer acts on."""

    planes: Tensor  # [B,7,H,W]
    features: list[Tensor]  # at 1/2, 1/4 and 1/8 size
    picture: Tensor
    collage: Tensor
    colouring: Tensor  # [B,3,3]: from whitened colours to the style's


def _side_by_side(maps: Sequence[Tensor]) -> Tensor:
    """Concatenated, with channels last. `cat` alone would choose the other layout, which convolutions copy back."""
    return torch.cat([one.permute(0, 2, 3, 1) for one in maps], 3).permute(0, 3, 1, 2)


def gather_evidence(
    picture: Tensor,
    weight: Tensor,
    own: Sequence[Tensor],
    pulls: Sequence[Tensor],
    content: Sequence[Tensor],
    matched: Sequence[Tensor],
    collage: Tensor,
    palette: StyleColours,
) -> Evidence:
    """For one picture. `own` are its features, normalised by the style's statistics.

    `content` are the `content_features` of the photo, or of the picture itself, and count by `weight`, `[1,1,H,W]`.
    """
    white = map_colours(picture, *palette.whitening)
    planes = channels_last(torch.cat([white, map_colours(collage, 2 * palette.whitening[0]), 2 * weight - 1], 1))
    pulled = [(to_tokens(level) @ pull).mT.view(level.shape) for level, pull in zip(own, pulls, strict=True)]
    content = [level * pooled(weight, weight.shape[2] // level.shape[2]) for level in content]
    levels = (
        [own[0], pulled[0]],
        [own[1], pulled[1], *matched[:2], content[0]],
        [*own[2:], *pulled[2:], *matched[2:], *content[1:]],
    )
    features = [*map(_side_by_side, levels)]
    return Evidence(planes, features, picture, collage, palette.colouring[None])


def decode(decoder: Decoder, seen: Evidence) -> Tensor:
    """The pictures after the pass. They change along the style's colour axes alone, so a grey style gives no tint."""
    change, gate = decoder(seen.planes, seen.features).split([3, 1], 1)
    return seen.picture.addcmul(gate, seen.collage) + map_colours(change, seen.colouring)


def enlarge(picture: Tensor, underpainting: Tensor, detail: float = _DETAIL) -> Tensor:
    """A pass's result at twice the size, with that share of the `detail` that only the larger underpainting has."""
    return resized(picture - detail * pooled(underpainting, 2), underpainting.shape[2:]).add_(
        underpainting, alpha=detail
    )
