"""The last touch: each size of detail in a painting gets the contrast that it has in the style.

The decoder works place by place, and cannot know how much contrast the whole painting has come to.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.colour import Palette
from aesstyler_cli.models.layers import resized

_OCTAVES = 5
_FLOOR = 0.004**2  # so that a flat picture's noise is not magnified
_MOST = 2.0  # the largest gain, and the inverse of the smallest


class Spectrum(NamedTuple):
    axes: Tensor  # [3,3]: the rows are the style's principal colours
    energies: Tensor  # [octaves,3]: along them


def _pyramid(picture: Tensor) -> list[Tensor]:
    """Laplacian octaves, finest first, and then what is left."""
    octaves = []
    for _ in range(_OCTAVES):
        half = F.avg_pool2d(picture, 2, ceil_mode=True)
        octaves.append(picture - resized(half, picture.shape[2:]))
        picture = half
    return [*octaves, picture]


def _energies(octaves: list[Tensor], axes: Tensor) -> Tensor:
    samples = (octave[0].flatten(1)[:, :: 1 + 2 * (octave[0, 0].numel() // 32_768)] for octave in octaves)
    return torch.stack([(axes @ sample).square().mean(1) for sample in samples]) + _FLOOR


def spectrum(style: Tensor, colours: Palette) -> Spectrum:
    axes = torch.linalg.eigh(colours.covariance).eigenvectors.T.to(style)
    return Spectrum(axes, _energies(_pyramid(style)[:-1], axes))


class Equaliser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.reach = nn.Parameter(torch.full((_OCTAVES, 3), 0.2))  # a quarter of how far each octave is moved

    def forward(self, painting: Tensor, style: Spectrum) -> Tensor:
        """For one picture."""
        *octaves, painting = _pyramid(painting)
        gains = (style.energies / _energies(octaves, style.axes)).sqrt().clamp(1 / _MOST, _MOST) ** (4 * self.reach)
        for octave, matrix in zip(octaves[::-1], (style.axes.T * gains[:, None] @ style.axes).flip(0), strict=True):
            painting = resized(painting, octave.shape[2:])[0].flatten(1).addmm(matrix, octave[0].flatten(1))
            painting = painting.view(octave.shape)
        return painting
