"""The losses that the decoder is trained on, and that descent lowers for a single picture."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models import losses
from aesstyler_cli.models.layers import pooled, smoothed
from aesstyler_cli.models.painter.features import FeatureStats, content_features

_LIKENESS_FROM = 1.2  # the content weight above which a pass is held to the pixels that it starts from, as on a face
_LENGTH_FLOOR = 0.02  # added to squared lengths in cosines, which are otherwise all noise near the mean
_COLOUR_STRIDE = 3  # pixels between those that stand for a picture's colours
_COLOUR_FLOOR = 0.15  # added to the style's deviation along each direction, so that faint tints count for little


class LossTargets(NamedTuple):
    """For one pass over a batch of pictures. Features are normalised by the style's statistics."""

    stats: FeatureStats
    matched: list[Tensor]
    content: list[Tensor]  # from `content_features`
    colours: Tensor  # [B,3,n,1]: a sample of the style's
    start: Tensor  # [B,3,H,W]: the pictures before the pass
    weight: Tensor  # [B,1,H,W], of the content


def _cosine_distance(a: Tensor, b: Tensor) -> Tensor:
    """`[B,1,h,w]`. Half the squared distance between the two, each scaled to nearly unit length."""
    a, b = (x * (x.square().sum(1, keepdim=True) + _LENGTH_FLOOR).rsqrt() for x in (a, b))
    return (a - b).square().sum(1, keepdim=True) / 2


def _moment_distance(level: Tensor, own_gram: Tensor, style_gram: Tensor) -> Tensor:
    """AdaAttN's global loss, `[B]`: the distance between the channels' means and deviations. The style's mean is 0."""
    wanted = torch.cat([torch.zeros_like(style_gram[:, 0]), style_gram.diagonal(0, 1, 2).sqrt()], 1)
    return (losses.gram_moments(level, own_gram) - wanted).norm(dim=1)


def loss_terms(
    levels: Sequence[Tensor], picture: Tensor, targets: LossTargets, style_loss: str = "balanced", detach: bool = False
) -> dict[str, Tensor]:
    """The unweighted losses of pictures `[B,3,H,W]`, whose features `levels` are."""
    stats, weight = targets.stats, targets.weight
    content = [
        (_cosine_distance(ours, theirs) * pooled(weight, weight.shape[2] // ours.shape[2])).mean()
        for ours, theirs in zip(content_features(levels), targets.content, strict=True)
    ]
    levels = stats.normalise(levels)
    local = map(_cosine_distance, [F.avg_pool2d(levels[0], 2), *levels[1:]], targets.matched, strict=True)
    grams = [*map(losses.gram, levels)]
    pairs = zip(grams, stats.grams, strict=True)
    if style_loss == "balanced":
        style = [losses.style_loss_bounds(*pair).balanced(detach) for pair in pairs]
    else:  # on the features as they were, since scaling them by the style's would be a balance of its own
        style = [losses.gram_loss(*pair) / gain.flatten() ** 4 for pair, gain in zip(pairs, stats.gains, strict=True)]
    sample = picture[..., ::_COLOUR_STRIDE, ::_COLOUR_STRIDE]
    likeness = smoothed(pooled(picture - targets.start, 2)).square()
    return {
        "local": torch.stack([one.mean() for one in local]).mean(),
        "style": torch.stack(style).sum(0).mean(),
        "moments": torch.stack([*map(_moment_distance, levels, grams, stats.grams, strict=True)]).sum(0).mean(),
        "content": torch.stack(content).mean(),
        "colour": losses.sliced_distance(sample, targets.colours, _COLOUR_FLOOR).mean(),
        "likeness": (likeness * pooled((weight - _LIKENESS_FROM).relu(), 2)).mean(),
    }
