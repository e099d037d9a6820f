"""Bringing an artwork to the size and shape at which its marks are read."""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.models.layers import resized

_AREA = 384 * 480  # pixels of a style at its usual scale, whatever its file has
_MOST_ENLARGED = 2.0  # beyond this a tiny style's marks would be mere blur
_MULTIPLE = 16
_LEAST_SIDE = 96
_TANET_SIDE = 224


def split_alpha(image: Image.Image, device: torch.device) -> tuple[Tensor, Tensor | None]:
    """A picture and its opacity. Colours that transparency hides are replaced by those around them."""
    picture = to_tensor([image], device)
    if image.mode != "RGBA":
        return picture, None
    return _filled(picture[:, :3] * picture[:, 3:], picture[:, 3:]), picture[:, 3:]


def _filled(premultiplied: Tensor, opacity: Tensor) -> Tensor:
    if opacity.numel() == 1:
        return (premultiplied + 0.5e-9) / (opacity + 1e-9)
    half = [(side + 1) // 2 for side in opacity.shape[2:]]
    around = _filled(*(F.interpolate(x, half, mode="bilinear", antialias=True) for x in (premultiplied, opacity)))
    trust = (4 * opacity).clamp(max=1)
    return torch.lerp(resized(around, opacity.shape[2:]), premultiplied / opacity.clamp(min=1e-6), trust)


def _without_margins(image: Image.Image) -> tuple[float, float, float, float]:
    """The box inside a scan's blank margins. At most a sixth goes from each side."""
    small = np.asarray(image.resize((96, 96), Image.Resampling.NEAREST).convert("L"), dtype=np.float32)
    box = []
    for lines, length in ((small.T, image.width), (small, image.height)):
        blank = lines.std(1) < 2
        first, last = (int(np.cumprod(end[:16]).sum()) for end in (blank, blank[::-1]))
        box.append((first * length / 96, length - last * length / 96))
    return box[0][0], box[1][0], box[0][1], box[1][1]


def fit_style(image: Image.Image, device: torch.device, scale: float = 1.0) -> tuple[Tensor, Tensor | None]:
    """A style and its opacity, with sides that the networks can take. A `scale` below 1 shrinks its marks."""
    if image.mode == "RGBA":
        image = image.crop(image.getbbox())
    left, top, right, bottom = box = _without_margins(image)
    spans = (right - left, bottom - top)
    factor = scale * min(_MOST_ENLARGED, (_AREA / (spans[0] * spans[1])) ** 0.5)
    width, height = (min(256, max(1, round(span * factor / _MULTIPLE))) * _MULTIPLE for span in spans)
    image = image.resize((width, height), Image.Resampling.BICUBIC, box, reducing_gap=3)
    if min(width, height) < _LEAST_SIDE:
        spare = [(0, max(0, _LEAST_SIDE - side)) for side in (height, width)]
        image = Image.fromarray(np.pad(np.asarray(image), [*spare, (0, 0)], "symmetric"))
    return split_alpha(image, device)


def for_tanet(picture: Tensor) -> Tensor:
    return F.interpolate(picture, (_TANET_SIDE, _TANET_SIDE), mode="bilinear", antialias=True)
