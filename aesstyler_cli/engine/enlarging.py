"""From a painting at working size to the photo's size. Nothing is painted anew, so a print is its preview.

Each place is taken as a mixture of the darker and the lighter paint around it. The two paints and their proportion are
enlarged apart, and the proportion is then steepened, which makes edges crisp without halos. The photo's fine detail
returns where the painting follows the photo, and the style's grain lies over all. It is done in 8 bits on the CPU,
where the picture must end anyway.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageChops
from torch import Tensor

from aesstyler_cli.engine.devices import to_image, to_tensor
from aesstyler_cli.engine.grain import Grain
from aesstyler_cli.engine.tiling import Box, assemble, region
from aesstyler_cli.models.layers import luminance

_STEEPNESS = 1.3  # the slope that edges gain for each doubling of size
_ROUNDING = 0.6  # the blur on the proportion at four times the size, or outlines would be stairs of pixels
_LEAST_STEP = 0.015  # of light between the two paints; fainter steps are left soft
_RAGGED = 1.5  # how far the grain moves edges, as paper does a brush's, in levels of the proportion for each of its own
_MOST_PHOTO_GAIN = 1.5  # on the photo's fine detail, whose noise grows with it
_PHOTO_FLOOR = 0.035**2  # the photo's detail must be stronger than this to be followed
_GAIN_LEVELS = 128  # a gain of 1, in the 8-bit map of gains
_BILINEAR = Image.Resampling.BILINEAR


def _binomial(x: Tensor, times: int) -> Tensor:
    """A Gaussian blur with a variance of `times / 2`."""
    x = F.pad(x, (times,) * 4, "replicate")
    for _ in range(2 * times):
        x = x[..., 1:, :] + x[..., :-1, :]
        x = x[..., 1:] + x[..., :-1]
    return x.div_(16**times)


def _two_paints(painting: Tensor, rounding: float) -> tuple[Tensor, Tensor, Tensor]:
    """The darker and the lighter paint, `[1,3,h,w]`, and the lighter one's proportion, `[1,1,h,w]`."""
    light = luminance(painting)
    detail = light - _binomial(light, 2)
    weights = ((sign * detail).relu().square() + 1e-6 for sign in (-1, 1))
    dark, bright = (_binomial(weight * painting, 2) / _binomial(weight, 2) for weight in weights)
    step = luminance(bright - dark).relu()
    proportion = ((light - luminance(dark) + _LEAST_STEP / 2) / (step + _LEAST_STEP)).clamp(0, 1)
    rest = painting - torch.lerp(dark, bright, proportion)  # hue, and what lies beyond both
    rest = torch.lerp(rest, _binomial(rest, 1), rounding)
    return dark + rest, bright + rest, torch.lerp(proportion, _binomial(proportion, 1), rounding)


def _photo_gain(painting: Tensor, photo: Tensor) -> Tensor:
    """How strongly the painting's detail follows the photo's, place by place: a guided filter (He et al. 2010)."""
    ours, theirs = (light - _binomial(light, 2) for light in (luminance(painting), photo[:, :1]))
    gain = _binomial(ours * theirs, 3) / (_binomial(theirs.square(), 3) + _PHOTO_FLOOR)
    return gain.clamp(0, _MOST_PHOTO_GAIN) * (photo[:, 1:] if photo.shape[1] == 2 else 1)


def _grey(levels: np.ndarray) -> Image.Image:
    return Image.fromarray((levels + 0.5).clip(0, 255).astype(np.uint8))


def enlarge(painting: Tensor, small_photo: Image.Image, photo: Image.Image, grains: Sequence[Grain]) -> Image.Image:
    """`painting` is `[1,3,h,w]` on the CPU, of the size of `small_photo`."""
    size, grey = photo.size, "LA" if photo.mode == "RGBA" else "L"
    if size == small_photo.size:
        return to_image(painting)
    doublings = math.log2(max(size) / max(small_photo.size))
    *paints, proportion = _two_paints(painting, _ROUNDING * min(1, doublings / 2))
    dark, bright = map(to_image, paints)
    proportions = _grey(255 * proportion[0, 0].numpy())
    levels, slope = np.arange(256) / 255, 1 + _STEEPNESS * doublings
    steepened = (255 * levels**slope / (levels**slope + (1 - levels) ** slope)).round().astype(int).tolist()
    soft = small_photo.convert(grey)
    gains = _grey(_GAIN_LEVELS * _photo_gain(painting, to_tensor([soft], painting.device))[0, 0].numpy())
    soft = soft.getchannel("L")

    def render(box: Box) -> Image.Image:
        sharp = photo.crop(box).convert(grey)
        detail = np.asarray(sharp.getchannel("L"), np.float32) - np.asarray(region(soft, size, box))
        detail *= np.asarray(region(gains, size, box, _BILINEAR))
        detail *= (np.asarray(sharp.getchannel("A")) / 255 if grey == "LA" else 1) / _GAIN_LEVELS
        grain = sum((one.at(box) for one in grains), np.float32(0))
        mixture = _grey(np.asarray(region(proportions, size, box)) + np.float32(_RAGGED) * grain).point(steepened)
        tile = Image.composite(region(bright, size, box), region(dark, size, box), mixture)
        return ImageChops.add(tile, _grey(detail + grain + 128).convert("RGB"), offset=-128)

    return assemble(size, render)
