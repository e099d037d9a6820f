"""Low frequencies, which travel apart from the patches: laid out with them, they would show as blocks."""

import torch
from torch import Tensor

from aesstyler_cli.models.colour import PHOTO_FLOOR
from aesstyler_cli.models.layers import pooled, sampled, smoothed, to_tokens

_LIKENESS = 5.0  # how sharply a residual tells colours apart
_SAMPLES = 256  # cells that each cell's colour is compared with


def low_frequency(picture: Tensor) -> Tensor:
    """`[B,3,H,W]` as `[B,3,H/8,W/8]`, without its brushwork."""
    return smoothed(pooled(picture, 8))


def colour_residuals(photo: Tensor, chosen: Tensor) -> Tensor:
    """`[B,9,h,w]`: a photo's low frequencies `[B,3,h,w]`, and two residuals that lead to its chosen patches'.

    The chosen ones jump from cell to cell, and would show as blocks. So the first residual moves all
    places of like colour alike, and the second holds what is left, blurred.
    """
    change, colours = chosen - photo, photo - photo.mean((2, 3), keepdim=True)
    colours = colours * (colours.square().mean() + PHOTO_FLOOR).rsqrt()
    samples = sampled(colours, _SAMPLES)
    likeness = torch.baddbmm(-samples.square().sum(2)[:, None], to_tokens(colours), samples.mT, alpha=2)
    by_colour = ((_LIKENESS * likeness).softmax(2) @ sampled(smoothed(change), _SAMPLES)).mT.reshape(photo.shape)
    return torch.cat([photo, by_colour, smoothed(smoothed(change - by_colour))], 1)
