"""Moving a photo's colours to a style's: first by one linear map, then by washes."""

from typing import NamedTuple

import torch
from torch import Tensor

from aesstyler_cli.models.layers import pooled, rows, sampled, smoothed

_SAMPLES = 16_384
_LIKENESS = 5.0  # how sharply a wash tells colours apart
_FLOOR = 0.02**2  # added to a photo's variances, so that grey and flat ones are not stretched into noise
_STYLE_FLOOR = 0.005**2  # less, or a grey style would leave the photo a tint of its colours


class Palette(NamedTuple):
    mean: Tensor
    covariance: Tensor


def palette(picture: Tensor, opacity: Tensor | None = None) -> Palette:
    """The colours of one picture's visible pixels. The algebra is small, and MPS lacks it: it is on the CPU."""
    step = max(1, int((picture[0, 0].numel() / _SAMPLES) ** 0.5))
    pixels = picture[0, :, ::step, ::step].flatten(1).cpu().double()
    weights = torch.ones_like(pixels[0]) if opacity is None else opacity[0, 0, ::step, ::step].flatten().cpu() + 1e-6
    weights = weights.double() / weights.double().sum()
    mean = pixels @ weights
    centred = pixels - mean[:, None]
    return Palette(mean, (centred * weights) @ centred.T)


def _power(matrix: Tensor, exponent: float) -> Tensor:
    values, vectors = torch.linalg.eigh(matrix)
    return vectors * values**exponent @ vectors.T


def recolour(picture: Tensor, source: Palette, target: Palette) -> Tensor:
    """The linear map from one palette to the other that moves colours least (Pitié and Kokaram 2007)."""
    ours, theirs = source.covariance + _FLOOR * torch.eye(3), target.covariance + _STYLE_FLOOR * torch.eye(3)
    root, inverse = _power(ours, 0.5), _power(ours, -0.5)
    matrix = inverse @ _power(root @ theirs @ root, 0.5) @ inverse
    shift = (target.mean - matrix @ source.mean)[:, None]
    with torch.autocast(picture.device.type, enabled=False):
        moved = torch.addmm(shift.to(picture), matrix.to(picture), picture[0].flatten(1))
    return moved.view(picture.shape).clamp_(0, 1)


def tones(picture: Tensor) -> Tensor:
    """What is left of a picture without its marks, at 1/8 size."""
    return smoothed(pooled(picture, 8))


def washes(photo: Tensor, chosen: Tensor) -> Tensor:
    """A photo's tones, and two layers that lead from them to the tones of its chosen patches.

    The chosen tones jump from cell to cell, and would show as blocks. So the first layer moves all
    places of like colour alike, and the second holds what is left, blurred.
    """
    change, colours = chosen - photo, photo - photo.mean((2, 3), keepdim=True)
    colours = colours * (colours.square().mean() + _FLOOR).rsqrt()
    samples = sampled(colours, 256)
    likeness = torch.baddbmm(-samples.square().sum(2)[:, None], rows(colours), samples.mT, alpha=2)
    wash = ((_LIKENESS * likeness).softmax(2) @ sampled(smoothed(change), 256)).mT.reshape(photo.shape)
    return torch.cat([photo, wash, smoothed(smoothed(change - wash))], 1)
