"""Laying a finished painting over its photo: masks, opacity and the photo's own colours."""

import torch
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine.devices import to_image, to_tensor
from aesstyler_cli.engine.regions import Regions
from aesstyler_cli.engine.tiling import Box, assemble
from aesstyler_cli.models.layers import luminance

Relight = tuple[float, float]

_CPU = torch.device("cpu")
_GAINS = 0.7, 1.5  # further from the style's contrast, its marks would be lost or harsh


def relight(painting: Tensor, photo: Tensor) -> Relight:
    """The gain and shift that give the paint the photo's brightness, and roughly its contrast."""
    (ours, our_mean), (theirs, their_mean) = (torch.std_mean(luminance(x), correction=0) for x in (painting, photo))
    gain = (theirs / (ours + 1e-3)).clamp(*_GAINS)
    return gain.item(), (their_mean - gain * our_mean).item()


def composite(
    painting: Image.Image, photo: Image.Image, regions: Regions, opacity: float, light: Relight | None
) -> Image.Image:
    """With `light`, the paint changes the photo's light and shade alone."""

    def render(box: Box) -> Image.Image:
        paint, under = (to_tensor([image.crop(box)], _CPU)[:, :3] for image in (painting, photo))
        if light:
            change = luminance(paint) * light[0] + light[1] - luminance(under)
            # No further than the first channel can go: clipping one would shift the hue.
            paint = under + change.clamp(-under.amin(1, keepdim=True), 1 - under.amax(1, keepdim=True))
        return to_image(torch.lerp(under, paint, opacity * regions.coverage(photo.size, box)))

    result = assemble(photo.size, render) if light or opacity < 1 or not regions.cover_all else painting
    if photo.mode == "RGBA":
        result.putalpha(photo.getchannel("A"))
    return result
