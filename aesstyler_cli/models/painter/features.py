"""A style's features at one scale, cell by cell. A cell is 4 x 4 pixels."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models.fields import subdivided
from aesstyler_cli.models.painter.atlas import spread_sample

CELL = 4
_FLOOR = 0.02  # added to a level's variance, so that the noise of a blank style is not magnified
_SAMPLES = 2048  # cells that stand for the style, in its statistics and in exhaustive searches


def as_table(features: Tensor) -> Tensor:
    """`[1,C,h,w]` as `[hw,C]`."""
    return features[0].permute(1, 2, 0).flatten(0, 1)


def look_up(table: Tensor, field: Tensor) -> Tensor:
    """The rows of `[n,C]` that a field `[h,w]` names, as `[1,C,h,w]`."""
    return F.embedding(field[None], table).permute(0, 3, 1, 2)


def on_cells(levels: Sequence[Tensor]) -> list[Tensor]:
    """The four levels, each with one column for each cell."""
    fine, *middle, deep = levels
    return [F.avg_pool2d(fine, 2), *middle, F.interpolate(deep, scale_factor=2, mode="bilinear")]


class StyleFeatures:
    """Four levels at 1/2, 1/4, 1/4 and 1/8 size, each centred and scaled to a mean squared length of 1."""

    def __init__(self, levels: Sequence[Tensor], usable: Tensor) -> None:
        self.usable = -F.max_pool2d(-usable, CELL)  # [1,1,h,w]
        self.width = self.usable.shape[3]
        self.sample = spread_sample(self.usable, min(_SAMPLES, self.usable.numel() // 3))
        self.means, self.gains, self.variances = [], [], []
        for level, index in zip(levels, self._indices(self.sample), strict=True):
            cells = as_table(level)[index].float()
            variance, mean = torch.var_mean(cells, 0, correction=0)
            self.means.append(mean[:, None, None])
            self.gains.append((variance.sum() + _FLOOR * len(mean) / 16).rsqrt())
            self.variances.append(variance[:, None, None] * self.gains[-1] ** 2)
        self.levels = self.normalise(levels)

    def normalise(self, levels: Sequence[Tensor]) -> list[Tensor]:
        return [(one.float() - mean) * gain for one, mean, gain in zip(levels, self.means, self.gains, strict=True)]

    def _indices(self, field: Tensor) -> list[Tensor]:
        """Where the cells' top left corners lie at each level."""
        row, column = field // self.width, field % self.width
        return [4 * row * self.width + 2 * column, field, field, row // 2 * (self.width // 2) + column // 2]

    def matched(self, field: Tensor, deep: Tensor | None = None) -> list[Tensor]:
        """The features of the cells that a field names. `deep` stands in for the last level.

        That level comes at 1/4 size, because pooling it would weaken its statistics.
        """
        fine, *others = self._indices(field)

        fine = subdivided(fine, 2, 2 * self.width, 1)
        levels = self.levels if deep is None else [*self.levels[:-1], deep]
        return [look_up(as_table(level), index) for level, index in zip(levels, (fine, *others), strict=True)]
