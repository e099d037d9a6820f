"""Small tensor operations that several networks share."""

import math
from functools import reduce

import torch
import torch.nn.functional as F
from torch import Tensor

Moments = tuple[Tensor, Tensor]


def imagenet_normalise(picture: Tensor) -> Tensor:
    mean = picture.new_tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
    deviation = picture.new_tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
    return channels_last((picture - mean).div_(deviation))


def channels_last(x: Tensor) -> Tensor:
    """The layout in which convolutions are quickest, on processors and GPUs alike."""
    return x.contiguous(memory_format=torch.channels_last)


def moments(features: Tensor, eps: float = 1e-5) -> Moments:
    """Each channel's mean and deviation, as `[B,C,1,1]`."""
    features = features.float()
    mean = features.mean((2, 3), keepdim=True)
    return mean, ((features - mean).square().mean((2, 3), keepdim=True) + eps).sqrt()


def instance_norm(features: Tensor, by: Moments | None = None) -> Tensor:
    mean, deviation = by or moments(features)
    return (features - mean) / deviation


def statistics(levels: list[Tensor]) -> Tensor:
    """All means and deviations of some feature maps, as one row a picture."""
    return torch.cat([moment.flatten(1) for level in levels for moment in moments(level)], 1)


def to_tokens(features: Tensor) -> Tensor:
    """`[B,C,H,W]` as `[B,HW,C]`."""
    return features.flatten(2).mT


def sampled(features: Tensor, most: int) -> Tensor:
    """At most about `most` positions, evenly spread, as rows."""
    step = math.ceil((features[0, 0].numel() / most) ** 0.5)
    return to_tokens(features[:, :, ::step, ::step])


def pooled(picture: Tensor, side: int) -> Tensor:
    """The mean of each square. For the few planes of a picture, this is three times as quick as `avg_pool2d`."""
    height, width = (length // side * side for length in picture.shape[2:])
    strips = reduce(torch.add, picture[..., :height, :width].unflatten(2, (-1, side)).unbind(3))
    return reduce(torch.add, strips.unflatten(3, (-1, side)).unbind(4)) / side**2


def smoothed(x: Tensor) -> Tensor:
    return F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)


def resized(x: Tensor, size: tuple[int, ...]) -> Tensor:
    if x.shape[2:] == size:
        return x
    if x.shape[1] == 3 and x.is_contiguous():  # torch takes twice as long over a picture as over its three planes
        return resized(x.flatten(0, 1)[:, None], size).view(len(x), 3, *size)
    return F.interpolate(x, size, mode="bilinear", antialias=size[0] < x.shape[2])


def luminance(picture: Tensor) -> Tensor:
    return (0.299 * picture[:, :1]).add_(picture[:, 1:2], alpha=0.587).add_(picture[:, 2:], alpha=0.114)


def for_tanet(picture: Tensor) -> Tensor:
    """Squashed to 224 x 224."""
    return F.interpolate(picture, (224, 224), mode="bilinear", antialias=True)


def rescaled(x: Tensor, factor: float) -> Tensor:
    return resized(x, tuple(max(1, round(side * factor)) for side in x.shape[2:]))


def blurred(x: Tensor, side: float) -> Tensor:
    """Without detail finer than about `side` pixels."""
    return resized(smoothed(rescaled(x, 2 / side)), x.shape[2:])
