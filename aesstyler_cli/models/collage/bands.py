"""The last touch: each size of detail in a painting gets the contrast that it has in the style.

The decoder works place by place, and cannot know how much contrast the whole painting has come to.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.colour import ColourStats
from aesstyler_cli.models.layers import resized

_OCTAVES = 5  # detail of up to 32 px; anything larger is composition
_SAMPLES = 32_768  # from this many pixels on, an octave's energy is estimated on some of them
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


def _sample(plane: Tensor) -> Tensor:
    """`[1,C,H,W]` as `[C,n]`. An odd step meets both even and odd columns."""
    step = 1 + 2 * (plane[0, 0].numel() // _SAMPLES)
    return plane[0].flatten(1)[:, ::step]


def _energies(octaves: list[Tensor], axes: Tensor, opacity: Tensor | None) -> Tensor:
    """Of what is visible: hidden places are filled in smoothly, and would count as flat."""
    energies = []
    for octave in octaves:
        squares = (axes @ _sample(octave)).square()
        if opacity is not None:
            weights = _sample(resized(opacity, octave.shape[2:])) + 1e-6
            squares = squares * weights / weights.mean()
        energies.append(squares.mean(1))
    return torch.stack(energies) + _FLOOR


def spectrum(style: Tensor, colours: ColourStats, opacity: Tensor | None) -> Spectrum:
    axes = torch.linalg.eigh(colours.covariance).eigenvectors.T.to(style)
    return Spectrum(axes, _energies(_pyramid(style)[:-1], axes, opacity))


class Equaliser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.reach = nn.Parameter(torch.full((_OCTAVES, 3), 0.2))  # a quarter of how far each octave is moved

    def forward(self, painting: Tensor, style: Spectrum, opacity: Tensor | None) -> Tensor:
        """For one picture, `[1,3,H,W]`."""
        *octaves, painting = _pyramid(painting)
        wanted = (style.energies / _energies(octaves, style.axes, opacity)).sqrt()
        gains = wanted.clamp(1 / _MOST, _MOST) ** (4 * self.reach)
        for octave, matrix in zip(octaves[::-1], (style.axes.T * gains[:, None] @ style.axes).flip(0), strict=True):
            painting = resized(painting, octave.shape[2:])[0].flatten(1).addmm(matrix, octave[0].flatten(1))
            painting = painting.view(octave.shape)
        return painting
