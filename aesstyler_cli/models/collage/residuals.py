"""Low frequencies, which travel apart from the patches: laid out with them, they would show as blocks."""

import torch
from torch import Tensor

from aesstyler_cli.models.colour import PHOTO_FLOOR
from aesstyler_cli.models.layers import pooled, sampled, smoothed, to_tokens

_LIKENESS = 5.0  # how sharply a residual tells colours apart


def low_frequency(picture: Tensor) -> Tensor:
    """What is left of a picture without its marks, at 1/8 size."""
    return smoothed(pooled(picture, 8))


def colour_residuals(photo: Tensor, chosen: Tensor) -> Tensor:
    """A photo's tones, and two layers that lead from them to the tones of its chosen patches.

    The chosen tones jump from cell to cell, and would show as blocks. So the first layer moves all
    places of like colour alike, and the second holds what is left, blurred.
    """
    change, colours = chosen - photo, photo - photo.mean((2, 3), keepdim=True)
    colours = colours * (colours.square().mean() + PHOTO_FLOOR).rsqrt()
    samples = sampled(colours, 256)
    likeness = torch.baddbmm(-samples.square().sum(2)[:, None], to_tokens(colours), samples.mT, alpha=2)
    wash = ((_LIKENESS * likeness).softmax(2) @ sampled(smoothed(change), 256)).mT.reshape(photo.shape)
    return torch.cat([photo, wash, smoothed(smoothed(change - wash))], 1)
