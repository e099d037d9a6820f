"""Bringing an artwork to the size and shape at which its marks are read."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import takewhile
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.engine.grain import GrainBank, build_grain_bank
from aesstyler_cli.io.pictures import flatten
from aesstyler_cli.models.layers import resized

_AREA = 384 * 480  # pixels of a style at its usual scale, whatever its file has
_MOST_ENLARGED = 2.0  # beyond this a tiny style's marks would be mere blur
_MULTIPLE = 16  # the stride of the deepest encoder
_LEAST_SIDE, _MOST_SIDE = 96, 4096  # a thinner style is mirrored until patches can be cut from it; a longer is squeezed
_PROBE = 96  # pixels a side, at which margins are looked for
_BLANK = 2  # levels: a line that deviates less is margin
_MOST_GRAIN_SCALE = 5.0  # times its usual size: a finer grain than that is too fine to print
_GRAIN_BANKS = 4  # kept with a style, each for one enlargement


@dataclass(frozen=True, eq=False, repr=False)
class PreparedStyle:
    """A style whose work is done. Pass it as `style`, to the `Stylizer` that made it."""

    image: Image.Image  # as it was read, for another scale and for the grain of prints
    scale: float
    picture: Tensor
    opacity: Tensor | None
    conditioning: Any  # the generator's own

    @cached_property
    def _grain(self) -> Callable[[float], GrainBank]:
        return lru_cache(_GRAIN_BANKS)(partial(_grain_bank, self.image, min(1, self.scale)))

    def grain(self, ratio: float) -> GrainBank:
        """For a painting that is enlarged by `ratio`. Ratios within a fifth of each other share one."""
        return self._grain(2 ** (round(3 * math.log2(ratio)) / 3))


def _grain_bank(image: Image.Image, scale: float, ratio: float) -> GrainBank:
    cpu = torch.device("cpu")
    in_file = (image.width * image.height / _AREA) ** 0.5
    finer = max(1, min(ratio, in_file / scale, _MOST_GRAIN_SCALE))
    return build_grain_bank(*fit_style(image, cpu, scale), fit_style(image, cpu, scale * finer)[0], ratio)


def split_alpha(image: Image.Image, device: torch.device) -> tuple[Tensor, Tensor | None]:
    """A picture `[1,3,H,W]` and its opacity `[1,1,H,W]`. Hidden colours are replaced by those around them."""
    picture = to_tensor([image], device)
    if image.mode != "RGBA":
        return picture, None
    return _filled(picture[:, :3] * picture[:, 3:], picture[:, 3:]), picture[:, 3:]


def _filled(premultiplied: Tensor, opacity: Tensor) -> Tensor:
    """Push-pull filling: what is hidden takes its colour from the same picture at half the size."""
    if opacity.numel() == 1:
        return (premultiplied + 0.5e-9) / (opacity + 1e-9)
    half = [(side + 1) // 2 for side in opacity.shape[2:]]
    around = _filled(*(F.interpolate(x, half, mode="bilinear", antialias=True) for x in (premultiplied, opacity)))
    trust = (4 * opacity).clamp(max=1)
    return torch.lerp(resized(around, opacity.shape[2:]), premultiplied / opacity.clamp(min=1e-6), trust)


def _without_margins(image: Image.Image) -> tuple[float, float, float, float]:
    """The box inside a scan's blank margins. At most a sixth goes from each side."""
    probe = image.resize((_PROBE, _PROBE), Image.Resampling.NEAREST)
    light = np.asarray(flatten(probe).convert("L"), dtype=np.float32)

    def span(lines: np.ndarray, length: int) -> tuple[float, float]:
        blank = lines.std(1) < _BLANK
        before, after = (sum(takewhile(bool, end[: _PROBE // 6].tolist())) for end in (blank, blank[::-1]))
        return before * length / _PROBE, length - after * length / _PROBE

    (left, right), (top, bottom) = span(light.T, image.width), span(light, image.height)
    return left, top, right, bottom


def fit_style(image: Image.Image, device: torch.device, scale: float = 1.0) -> tuple[Tensor, Tensor | None]:
    """A style and its opacity, with sides that the networks can take. A `scale` below 1 shrinks its marks."""
    if image.mode == "RGBA":
        image = image.crop(image.getbbox())
    left, top, right, bottom = box = _without_margins(image)
    spans = (right - left, bottom - top)
    factor = scale * min(_MOST_ENLARGED, (_AREA / (spans[0] * spans[1])) ** 0.5)
    width, height = (min(_MOST_SIDE, max(1, round(span * factor / _MULTIPLE)) * _MULTIPLE) for span in spans)
    image = image.resize((width, height), Image.Resampling.BICUBIC, box, reducing_gap=3)
    if min(width, height) < _LEAST_SIDE:
        spare = [(0, max(0, _LEAST_SIDE - side)) for side in (height, width)]
        image = Image.fromarray(np.pad(np.asarray(image), [*spare, (0, 0)], "symmetric"))
    return split_alpha(image, device)
