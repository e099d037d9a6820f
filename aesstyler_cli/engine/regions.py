"""Which style paints where: weights and masks."""

from collections.abc import Sequence

import torch
from PIL import Image, ImageFilter
from torch import Tensor

from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.engine.tiling import Box, Size, region
from aesstyler_cli.errors import InputError, check_range
from aesstyler_cli.io.pictures import Source, read_picture

_SIDE = 1024
_FEATHER = 1 / 200  # of a mask's long side


def _soft_mask(source: Source) -> Image.Image:
    """White selects. In a mask with transparency, what is opaque selects, whatever its colour."""
    image = read_picture(source)
    mask = image.getchannel("A") if image.mode == "RGBA" else image.convert("L")
    mask.thumbnail((_SIDE, _SIDE), Image.Resampling.BOX)
    return mask.filter(ImageFilter.GaussianBlur(_FEATHER * max(mask.size)))


class Regions:
    """Styles without a mask share whatever the masks leave. If all have one, the rest stays a photo."""

    def __init__(self, count: int, weights: Sequence[float] | None, masks: Sequence[Source | None]) -> None:
        self.weights = [1.0] * count if weights is None else list(weights)
        if len(self.weights) != count or len(masks) > count:
            raise InputError(f"with {count} style(s), give {count} weight(s) and at most {count} mask(s)")
        for weight in self.weights:
            check_range("a weight", weight, 0, 1000)
        if not any(self.weights):
            raise InputError("at least one weight must be above 0")
        self.masks = [None if mask is None else _soft_mask(mask) for mask in (*masks, *[None] * (count - len(masks)))]

    def at(self, size: Size, box: Box, device: torch.device) -> tuple[list[Tensor], Tensor]:
        """In one box of a picture: each style's share of the paint, and how much paint there is."""
        one = torch.ones((), device=device)
        masks = [None if mask is None else to_tensor([region(mask, size, box)], device) for mask in self.masks]
        masked = [mask for mask, weight in zip(masks, self.weights, strict=True) if mask is not None and weight]
        claimed = sum(masked, 0 * one).clamp(max=1)
        rest = sum(weight for mask, weight in zip(masks, self.weights, strict=True) if mask is None)
        overlap = sum((m * w for m, w in zip(masks, self.weights, strict=True) if m is not None), 1e-12 * one)
        parts = [
            (1 - claimed) * weight / (rest or 1) if mask is None else claimed * mask * weight / overlap
            for mask, weight in zip(masks, self.weights, strict=True)
        ]
        if rest:
            return parts, one
        # Paint beyond the masks too, so that enlarging has no edge to blur; the coverage hides it.
        return [
            part + (1 - claimed) * w / sum(self.weights) for part, w in zip(parts, self.weights, strict=True)
        ], claimed
