"""A style's features at one scale, cell by cell. A cell is 4 x 4 pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models.layers import pooled
from aesstyler_cli.models.losses import gram
from aesstyler_cli.models.painter.atlas import spread_sample

CELL = 4
_FLOOR = 0.05 / 32  # added to each channel's variance, so that the noise of a blank style is not magnified
_SAMPLES = 1024  # cells that stand for the style, in its statistics and in exhaustive searches
_WEAK_CHANNEL = 0.02  # of the mean variance, added to each channel's, so that a silent one is not taken for content


def as_table(features: Tensor) -> Tensor:
    """`[1,C,h,w]` as `[hw,C]`."""
    return features[0].permute(1, 2, 0).flatten(0, 1)


def look_up(table: Tensor, field: Tensor) -> Tensor:
    """The rows of `[n,C]` that a field `[h,w]` names, as `[1,C,h,w]`."""
    return F.embedding(field[None], table).permute(0, 3, 1, 2)


def on_cells(levels: Sequence[Tensor]) -> list[Tensor]:
    """The four levels, each with one column for each cell."""
    fine, second, *deep = levels
    return [F.avg_pool2d(fine, 2), second, *(F.interpolate(one, scale_factor=2, mode="bilinear") for one in deep)]


def content_features(levels: Sequence[Tensor]) -> list[Tensor]:
    """Fc: the three deeper levels, instance-normalised to a mean squared length of about 1."""
    content = []
    for level in levels[1:]:
        centred = level.float() - level.float().mean((2, 3), keepdim=True)
        variance = centred.square().mean((2, 3), keepdim=True)
        variance = variance + _WEAK_CHANNEL * variance.mean(1, keepdim=True) + _FLOOR / 4
        content.append(centred * (variance * level.shape[1]).rsqrt())
    return content


class FeatureStats(NamedTuple):
    """Of a style's four levels, or of a batch of styles."""

    means: list[Tensor]  # [B,C,1,1]
    gains: list[Tensor]  # [B,1,1,1], which bring a centred level to a mean squared length of 1
    grams: list[Tensor]  # [B,C,C], after both

    def normalise(self, levels: Sequence[Tensor]) -> list[Tensor]:
        return [(one - mean).mul_(gain) for one, mean, gain in zip(levels, self.means, self.gains, strict=True)]


class StyleFeatures:
    """Fs: four normalised levels, at 1/2, 1/4, 1/8 and 1/8 size."""

    def __init__(self, levels: Sequence[Tensor], usable: Tensor) -> None:
        self.usable = (pooled(usable, CELL) > 0.9 * usable.max()).float()  # [1,1,h,w]
        self.width = self.usable.shape[3]
        self.sample = spread_sample(self.usable, min(_SAMPLES, self.usable.numel() // 2))
        self.stats = FeatureStats([], [], [])
        for level, index in zip(levels, self._indices(self.sample), strict=True):
            cells = look_up(as_table(level), index[None]).float()
            mean = cells.mean((2, 3), keepdim=True)
            covariance = gram(cells - mean)
            variance = covariance[0].trace() + _FLOOR * level.shape[1]
            self.stats.means.append(mean)
            self.stats.gains.append(variance.rsqrt().view(1, 1, 1, 1))
            self.stats.grams.append(covariance / variance)
        self.levels = self.stats.normalise(levels)
        self._fine = as_table(F.avg_pool2d(self.levels[0], 2))

    def _indices(self, field: Tensor) -> list[Tensor]:
        """Where the cells' top left corners lie at each level."""
        row, column = field // self.width, field % self.width
        deep = row // 2 * (self.width // 2) + column // 2
        return [4 * row * self.width + 2 * column, field, deep, deep]

    def matched(self, field: Tensor) -> list[Tensor]:
        """The four levels of the cells that a field names.

        The finest comes pooled to the cells. Where neighbours match one cell, its pattern would repeat as stripes.
        """
        deep = self._indices(field)[-1]
        fours = F.pixel_unshuffle(deep[None], 2).permute(1, 2, 0)  # the four cells that share a deep column
        return [
            look_up(self._fine, field),
            look_up(as_table(self.levels[1]), field),
            *(
                F.embedding_bag(fours.flatten(0, 1), as_table(level)).view(1, *fours.shape[:2], -1).permute(0, 3, 1, 2)
                for level in self.levels[2:]
            ),
        ]
