"""The Universal Aesthetic Codebook: a style finds its nearest entry, and gets that entry's aesthetic features."""

import torch
from torch import Tensor, nn

from aesstyler_cli.models.tanet import TAP_WIDTHS

_TAP_SIDES = (28, 14, 14, 7, 7)  # of APNet's taps, for a picture of 224 x 224


class Codebook(nn.Module):
    keys: Tensor
    spread: Tensor
    scores: Tensor

    def __init__(self, names: list[str], key_width: int, id: str) -> None:
        """`names` are the entries' pictures, relative to the collection that they came from."""
        super().__init__()
        self.names, self.id = names, id
        self.register_buffer("keys", torch.empty(len(names), key_width))  # the style table
        self.register_buffer("spread", torch.empty(key_width))  # the unit of distance along each statistic
        self.register_buffer("scores", torch.empty(len(names)))
        for index, (width, side) in enumerate(zip(TAP_WIDTHS, _TAP_SIDES, strict=True)):  # the aesthetic table
            self.register_buffer(f"tap{index}", torch.empty(len(names), width, side, side))

    def nearest(self, statistics: Tensor) -> Tensor:
        """The entries, `[B]`, for styles' `statistics`, `[B,key_width]`."""
        return ((statistics[:, None] - self.keys) / self.spread).square().sum(2).argmin(1)

    def taps(self, entries: Tensor) -> list[Tensor]:
        """The five taps, each `[B,width,side,side]`, of the entries `[B]`."""
        return [self.get_buffer(f"tap{index}")[entries] for index in range(len(TAP_WIDTHS))]
