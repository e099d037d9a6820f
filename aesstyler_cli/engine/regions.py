"""Which style paints where: weights and masks."""

from collections.abc import Callable, Sequence
from copy import copy

import torch
from PIL import Image, ImageFilter
from torch import Tensor

from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.engine.tiling import Box, Size, region
from aesstyler_cli.errors import InputError, check_range

_SIDE = 1024  # a feathered mask has no finer detail than this holds
_FEATHER = 1 / 200  # of a mask's long side


def _feathered(mask: Image.Image) -> Image.Image:
    mask.thumbnail((_SIDE, _SIDE), Image.Resampling.BOX)
    return mask.filter(ImageFilter.GaussianBlur(_FEATHER * max(mask.size)))


class Regions:
    """Styles without a mask share whatever the masks leave. If all have one, the rest stays a photo."""

    def __init__(self, count: int, weights: Sequence[float] | None, masks: Sequence[Image.Image | None]) -> None:
        self.weights = [1.0] * count if weights is None else list(weights)
        if len(self.weights) != count or len(masks) > count:
            raise InputError(f"with {count} style(s), give {count} weight(s) and at most {count} mask(s)")
        for weight in self.weights:
            check_range("a weight", weight, 0, 1000)
        if not any(self.weights):
            raise InputError("at least one weight must be above 0")
        self._masks = {index: _feathered(mask) for index, mask in enumerate(masks) if mask and self.weights[index]}
        self._free = [0 if index in self._masks else weight for index, weight in enumerate(self.weights)]
        self.cover_all = any(self._free)

    def cropped(self, box: Callable[[Size], Box]) -> Regions:
        """Those of a part of the picture. `box` gives its place in a picture of any size."""
        part = copy(self)
        part._masks = {index: mask.crop(box(mask.size)) for index, mask in self._masks.items()}
        return part

    def _masked(self, size: Size, box: Box) -> tuple[dict[int, Tensor], Tensor]:
        """The masks in one box of a picture, and how much of each place they claim between them."""
        masks = {
            index: to_tensor([region(mask, size, box)], torch.device("cpu")) for index, mask in self._masks.items()
        }
        return masks, sum(masks.values(), torch.zeros(1, 1, 1, 1)).clamp(max=1)

    def coverage(self, size: Size, box: Box) -> Tensor:
        """How much paint there is."""
        return torch.ones(1, 1, 1, 1) if self.cover_all else self._masked(size, box)[1]

    def shares(self, size: Size) -> list[Tensor]:
        """Each style's share of the paint, as `[1,1,h,w]` or `[1,1,1,1]`. They sum to 1 everywhere.

        They do so beyond the masks too, so that enlarging has no edge to blur; the coverage hides that part.
        """
        masks, claimed = self._masked(size, (0, 0, *size))
        rest = self._free if self.cover_all else self.weights
        shares = [(1 - claimed) * weight / sum(rest) for weight in rest]
        overlap = sum(mask * self.weights[index] for index, mask in masks.items()) + 1e-12
        for index, mask in masks.items():
            shares[index] = shares[index] + claimed * mask * self.weights[index] / overlap
        return shares
