"""Colour statistics, and the linear map from a photo's colours to a style's.

The algebra is small, and MPS lacks it, so it is done on the CPU in double precision.
"""

from typing import NamedTuple

import torch
from torch import Tensor

PHOTO_FLOOR = 0.02**2  # added to a photo's variances, so that grey and flat ones are not stretched into noise
_SAMPLES = 16_384  # pixels, which fix a mean to within half a level


class ColourStats(NamedTuple):
    mean: Tensor  # [3]
    covariance: Tensor  # [3,3]


def colour_stats(picture: Tensor, opacity: Tensor | None = None) -> ColourStats:
    """Of the visible pixels of one picture, `[1,3,H,W]`."""
    step = max(1, int((picture[0, 0].numel() / _SAMPLES) ** 0.5))
    pixels = picture[0, :, ::step, ::step].flatten(1).cpu().double()
    weights = torch.ones_like(pixels[0]) if opacity is None else opacity[0, 0, ::step, ::step].flatten().cpu() + 1e-6
    weights = weights.double() / weights.double().sum()
    mean = pixels @ weights
    centred = pixels - mean[:, None]
    return ColourStats(mean, (centred * weights) @ centred.T)


def matrix_power(matrix: Tensor, exponent: float) -> Tensor:
    """Of a symmetric matrix whose eigenvalues are not negative, but for rounding."""
    values, vectors = torch.linalg.eigh(matrix)
    return vectors * values.clamp(min=0) ** exponent @ vectors.T


def linear_transport(source: ColourStats, target: ColourStats, target_floor: float = 0) -> tuple[Tensor, Tensor]:
    """The matrix and shift from one distribution to the other that move colours least (Pitié and Kokaram 2007)."""
    ours, theirs = source.covariance + PHOTO_FLOOR * torch.eye(3), target.covariance + target_floor * torch.eye(3)
    root, inverse = matrix_power(ours, 0.5), matrix_power(ours, -0.5)
    matrix = inverse @ matrix_power(root @ theirs @ root, 0.5) @ inverse
    return matrix, target.mean - matrix @ source.mean


def map_colours(picture: Tensor, matrix: Tensor, shift: Tensor | None = None) -> Tensor:
    """`matrix @ colour + shift` at each pixel of `[B,3,H,W]`, never in a lower precision. Pictures may share them."""
    matrix, pixels = matrix.to(picture.dtype).to(picture.device).expand(len(picture), 3, 3), picture.flatten(2)
    with torch.autocast(picture.device.type, enabled=False):
        if shift is None:
            return torch.bmm(matrix, pixels).view(picture.shape)
        return torch.baddbmm(shift.to(picture.dtype).to(picture.device)[..., None], matrix, pixels).view(picture.shape)
