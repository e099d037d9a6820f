"""What every architecture of generator is given. Each has two methods:

conditioning = prepare(style, opacity, taps)  # once for a style
picture = paint(content, conditioning, request, statistics)

`statistics` is a `Memo` of what is taken from the whole picture. The first painting fills it, and close-ups and later
frames share it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from aesstyler_cli.models.layers import resized
from aesstyler_cli.models.tanet import TANet
from aesstyler_cli.models.vgg import VGG

_FULL_PRECISION = partial(torch.autocast, "cpu", enabled=False)


class Memo(dict[object, Any]):
    """Values that are computed when they are first asked for."""

    def once[T](self, name: object, measure: Callable[..., T], *arguments: Any) -> T:
        if name not in self:
            self[name] = measure(*arguments)
        return self[name]


class Content(NamedTuple):
    """A photo at its working size."""

    picture: Tensor  # [1,3,H,W]
    opacity: Tensor | None = None  # [1,1,H,W]
    faces: Tensor | None = None  # [1,1,H,W], from 0 to 1

    def resized(self, size: tuple[int, int]) -> Content:
        return Content(
            resized(self.picture, size), *(part if part is None else resized(part, size) for part in self[1:])
        )


@dataclass(frozen=True, kw_only=True)
class Request:
    quality: str = "fine"
    strength: float = 1.0
    aesthetic: float = 1.0
    seed: int = 0
    refine: int = 0
    vgg: VGG | None = None  # to refine on
    tanet: TANet | None = None  # the collage generator refines on both
    precision: Callable[[], torch.autocast] = _FULL_PRECISION  # in which those two run
    track: Callable[[range], Iterable[int]] = iter  # shows the progress of refining
