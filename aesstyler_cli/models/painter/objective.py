"""The losses that the decoder is trained on, and that descent lowers for a single picture."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models import losses
from aesstyler_cli.models.layers import pooled, resized, smoothed, statistics
from aesstyler_cli.models.painter.features import StyleFeatures

_LIKENESS_FROM = 0.6  # the content weight above which the underpainting's own pixels count, as on a face
_VARIANCE_FLOOR = 0.1  # of the style's, added to a picture's, so that a flat one's noise is not taken for content
_LENGTH_FLOOR = 0.1  # added to squared lengths in cosines, which are otherwise all noise near the mean


class LossWeights(NamedTuple):
    local: float = 1.5
    style: float = 0.9
    moments: float = 0.5
    content: float = 1.9
    colour: float = 0.1
    likeness: float = 1.0


class LossTargets(NamedTuple):
    """For one pass over one picture. Features are normalised by the style's statistics."""

    style: StyleFeatures
    matched: list[Tensor]
    content: list[Tensor]  # the underpainting's features
    underpainting: Tensor  # [1,3,H,W], whitened
    weight: Tensor  # [1,1,H,W], of the content


def _cosine_distance(a: Tensor, b: Tensor, floor: float) -> Tensor:
    """`[1,1,h,w]`. Half the squared distance between the two, each scaled to nearly unit length."""
    a, b = (x * (x.square().sum(1, keepdim=True) + floor).rsqrt() for x in (a, b))
    return (a - b).square().sum(1, keepdim=True) / 2


def _instance_norm(level: Tensor, style_variance: Tensor) -> Tensor:
    centred = level - level.mean((2, 3), keepdim=True)
    variance = centred.square().mean((2, 3), keepdim=True) + _VARIANCE_FLOOR * style_variance
    return centred * ((variance + 0.02 * variance.mean() + 1e-5) * level.shape[1]).rsqrt()


def _moment_distance(a: Tensor, b: Tensor) -> Tensor:
    """AdaAttN's global loss: the distance between the channels' means and deviations."""
    return (statistics([a]) - statistics([b])).norm()


def loss_terms(
    levels: Sequence[Tensor], picture: Tensor, targets: LossTargets, style_loss: str = "balanced", detach: bool = False
) -> dict[str, Tensor]:
    """The unweighted losses of a whitened picture `[1,3,H,W]`, whose features `levels` are.

    The style loss compares it with its matched cells, not with the whole style. Those follow the style's statistics
    over the whole picture, and so a crop of sky is not asked to hold all of the style's motifs.
    """
    levels, matched = targets.style.normalise(levels), targets.matched
    aligned = [(F.avg_pool2d(levels[0], 2), F.avg_pool2d(matched[0], 2)), *zip(levels[1:3], matched[1:3], strict=True)]
    aligned.append((levels[3], F.avg_pool2d(matched[3], 2)))
    grams = [(losses.gram(ours), losses.gram(theirs)) for ours, theirs in zip(levels, matched, strict=True)]
    if style_loss == "balanced":
        style = [losses.style_loss_bounds(*pair).balanced(detach) for pair in grams]
    else:  # on the features as they were, since scaling them by the style's would be a balance of its own
        style = [losses.gram_loss(*pair) / gain**4 for pair, gain in zip(grams, targets.style.gains, strict=True)]
    content = [
        _cosine_distance(_instance_norm(ours, variance), _instance_norm(theirs, variance), _LENGTH_FLOOR)
        * resized(targets.weight, ours.shape[2:])
        for ours, theirs, variance in list(zip(levels, targets.content, targets.style.variances, strict=True))[1:]
    ]
    change = picture - targets.underpainting
    colour = smoothed(pooled(change, 8)).square() * pooled(targets.weight + 0.3, 8)
    likeness = smoothed(pooled(change, 2)).square() * pooled((targets.weight - _LIKENESS_FROM).relu(), 2)
    return {
        "local": torch.stack([_cosine_distance(*pair, _LENGTH_FLOOR).mean() for pair in aligned]).mean(),
        "style": torch.cat(style).sum(),
        "moments": torch.stack([*map(_moment_distance, levels, matched)]).sum(),
        "content": torch.stack([one.mean() for one in content]).mean(),
        "colour": colour.mean(),
        "likeness": likeness.mean(),
    }
