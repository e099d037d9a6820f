"""The last touch: each octave of detail gets back the contrast that voting averaged away, and colours their chroma."""

import torch
from torch import Tensor

from aesstyler_cli.models.layers import luminance, pooled, resized

_OCTAVES = 4
# For each octave, finest first, and then for chroma. More is harsh under a style of high contrast.
_LEAST_GAIN, _MOST_GAIN = (1.0, 1.1, 1.15, 1.1, 1.0), (1.5, 1.5, 1.3, 1.2, 1.2)
_HEADROOM = 1.1  # a picture has flat areas where a style has none, so its marks must be this much bolder
_FLOOR = 0.002**2  # so that a flat picture's noise is not magnified


def _octaves(picture: Tensor) -> list[Tensor]:
    """A Laplacian pyramid, finest first, and then the chroma of its remainder."""
    octaves = []
    for _ in range(_OCTAVES):
        half = pooled(picture, 2)
        octaves.append(picture - resized(half, picture.shape[2:]))
        picture = half
    return [*octaves, picture - luminance(picture)]


def _contrasts(octaves: list[Tensor], opacity: Tensor | None) -> Tensor:
    """Of what is visible: hidden places are filled in smoothly, and would count as flat."""
    energies = []
    for octave in octaves:
        weights = 1 if opacity is None else (visible := resized(opacity, octave.shape[2:]) + 1e-6) / visible.mean()
        energies.append((octave.square() * weights).mean())
    return (torch.stack(energies) + _FLOOR).sqrt()


def octave_contrasts(style: Tensor, opacity: Tensor | None) -> Tensor:
    return _contrasts(_octaves(style), opacity)


def missing_contrast(
    picture: Tensor, opacity: Tensor | None, wanted: Tensor, gains: Tensor | None
) -> tuple[Tensor, Tensor]:
    """What to add to a picture, and the octaves' gains, which are measured on it unless they are given."""
    octaves = _octaves(picture)
    if gains is None:
        gains = (_HEADROOM * wanted / _contrasts(octaves, opacity)).clamp(*map(wanted.new_tensor, (_LEAST_GAIN, _MOST_GAIN)))
    missing = torch.zeros_like(octaves[-1])
    for octave, gain in zip(octaves[::-1], gains.flip(0).tolist(), strict=True):
        missing = resized(missing, octave.shape[2:]).add_(octave, alpha=gain - 1)
    return missing, gains
