"""A style at one scale, laid out beside its mirror image and its turned ends, so that its marks face every way."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models.layers import resized

MULTIPLE = 32  # the encoder's largest stride at the smallest scale, so that all scales have one layout
_RIM = 0.025  # of the short side is never copied from: frames and the edges of the canvas lie there
_LEAST_RIM = 4  # pixels, which keeps a patch within one view


class Atlas(NamedTuple):
    picture: Tensor  # [1,3,H,W]
    usable: Tensor  # [1,1,H,W]: 1, or 0 on rims and where the style is transparent
    upright: tuple[int, int]  # the height and width of the part that is not turned


def build_atlas(style: Tensor, opacity: Tensor | None, scale: float, turned: bool) -> Atlas:
    visible = torch.ones_like(style[:, :1]) if opacity is None else opacity
    whole = torch.cat([style, visible / (visible.max() + 1e-9)], 1)
    for axis in (2, 3):  # cut, since resampling would soften the grain
        spare = whole.shape[axis] % MULTIPLE
        whole = whole.narrow(axis, spare // 2, whole.shape[axis] - spare)
    size = tuple(round(side * scale) for side in whole.shape[2:])
    whole = resized(whole, size)
    short, along = min(size), 3 if size[1] >= size[0] else 2
    views = [whole, whole.flip(3)]
    if turned:
        views += [whole[..., :short, :short].mT, whole[..., -short:, -short:].mT.flip(3)]
    upright = (size[0], 2 * size[1]) if along == 3 else (2 * size[0], size[1])
    rim = max(_LEAST_RIM, round(_RIM * short))
    usable = [F.pad(view[:, -1:, rim:-rim, rim:-rim], (rim,) * 4) for view in views]
    return Atlas(torch.cat([view[:, :-1] for view in views], along), torch.cat(usable, along), upright)


def spread(length: int, count: int) -> Tensor:
    """`count` indices below `length`, in order. The golden ratio spreads them evenly, but on no lattice."""
    if length <= count:
        return torch.arange(length)
    return (torch.arange(count, dtype=torch.float64) * (5**0.5 - 1) / 2 % 1 * length).long().sort().values


def spread_sample(usable: Tensor, count: int) -> Tensor:
    """At most `count` flat indices, spread over the usable places."""
    places = (usable.flatten() >= 0.9 * usable.max()).nonzero()[:, 0]
    return places[spread(len(places), count).to(places.device)]
