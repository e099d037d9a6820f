"""After projection: what it lost is partly put back, and each octave regains the contrast that voting averaged away."""

import torch
from torch import Tensor

from aesstyler_cli.models.layers import blurred, luminance, pooled, resized
from aesstyler_cli.models.painting import Memo

_MOTTLE_SIDE = 8  # pixels: blotches of hue up to this size come from patches that disagree
_MOTTLE_LIGHT = 0.5  # the share of their light and shade that stays, since it is also the style's grain
_KEPT = 0.1, 0.5, 0.75  # of what else projection changes, how much is undone: in flat areas, at edges, and on faces
_KEPT_HUE = 0.4  # and of that, how much is more than light and shade; on faces all is, or skin could turn green
_OCTAVES = 4
# For each octave, finest first, and then for chroma. More is harsh under a style of high contrast.
_LEAST_GAIN, _MOST_GAIN = (1.2, 1.0, 1.0, 1.03, 1.08), (1.5, 1.5, 1.3, 1.2, 1.2)
_HEADROOM = 1.06  # a picture has flat areas where a style has none, so its marks must be this much bolder
_FLOOR = 0.002**2  # so that a flat picture's noise is not magnified


def partly_undone(projected: Tensor, picture: Tensor, flat: Tensor, faces: Tensor, strength: float) -> Tensor:
    """Projection alone would mottle even colours, and lose thin lines and the shading that models a form."""
    lost = picture - projected
    half = pooled(lost, 2)
    mottle = half - blurred(half, _MOTTLE_SIDE / 2)
    mottle = resized(mottle.sub_(luminance(mottle), alpha=_MOTTLE_LIGHT), lost.shape[2:])
    lost -= mottle
    in_flat, at_edges, on_faces = _KEPT
    kept = (at_edges + (in_flat - at_edges) * flat) * min(1, 2 - strength)
    kept = torch.maximum(resized(kept, picture.shape[2:]), on_faces * faces)
    return projected.add_(mottle).addcmul_(kept, lost.lerp_(luminance(lost), (1 - _KEPT_HUE) * (1 - faces)))


def _octaves(picture: Tensor) -> tuple[Tensor, list[Tensor]]:
    """The picture at half size, and a Laplacian pyramid of that, finest first, with the chroma of its remainder."""
    half = picture = pooled(picture, 2)
    octaves = []
    for _ in range(_OCTAVES - 1):
        smaller = pooled(picture, 2)
        octaves.append(picture - resized(smaller, picture.shape[2:]))
        picture = smaller
    return half, [*octaves, picture - luminance(picture)]


def _contrasts(picture: Tensor, half: Tensor, octaves: list[Tensor], opacity: Tensor | None) -> Tensor:
    """Of what is visible: hidden places are filled in smoothly, and would count as flat."""
    energies, finest = [], picture[..., ::2, ::2] - half
    for octave in (finest, *octaves):
        weights = 1 if opacity is None else (visible := resized(opacity, octave.shape[2:]) + 1e-6) / visible.mean()
        energies.append((octave.square() * weights).mean())
    return (torch.stack(energies) + _FLOOR).sqrt()


def octave_contrasts(style: Tensor, opacity: Tensor | None) -> Tensor:
    return _contrasts(style, *_octaves(style), opacity)


def missing_contrast(picture: Tensor, opacity: Tensor | None, wanted: Tensor, statistics: Memo) -> Tensor:
    """What to add to a picture `[1,3,H,W]`, to bring it towards the `wanted` contrasts."""
    half, octaves = _octaves(picture)

    def measure() -> list[float]:
        gains = _HEADROOM * wanted / _contrasts(picture, half, octaves, opacity)
        return (gains.clamp(*map(wanted.new_tensor, (_LEAST_GAIN, _MOST_GAIN))) - 1).tolist()

    finest, *others = statistics.once("gains", measure)
    missing = torch.zeros_like(octaves[-1])
    for octave, more in zip(octaves[::-1], others[::-1], strict=True):
        missing = resized(missing, octave.shape[2:]).add_(octave, alpha=more)
    return resized(missing.sub_(half, alpha=finest), picture.shape[2:]).add_(picture, alpha=finest)
