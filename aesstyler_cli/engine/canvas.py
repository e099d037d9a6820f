"""From a painting at working size to the finished picture at the photo's size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine import detail
from aesstyler_cli.engine.devices import to_image, to_tensor
from aesstyler_cli.engine.regions import Regions
from aesstyler_cli.engine.tiling import TILE, Box, Size, assemble, grown, region
from aesstyler_cli.io.pictures import scaled
from aesstyler_cli.models.layers import luminance

_AREA = 864 * 486
_LONG_SIDE, _SHORT_SIDE = 1024, 384
_STRIDE = 5.0  # the most that one round enlarges by, so that no size of mark is missing
_PHOTO_DETAIL = 0.6  # how much of the photo's fine light and shade keeps the enlarged edges crisp


def working_size(size: Size) -> Size:
    """The size at which a photo is painted. It is the same for a large photo and for its preview."""
    by_side = max(_LONG_SIDE / max(size), _SHORT_SIDE / min(size))  # panoramas keep some height
    by_area = (_AREA / (size[0] * size[1])) ** 0.5
    return scaled(size, min(1, by_side, by_area))


@dataclass(frozen=True)
class Canvas:
    photo: Image.Image
    styles: Sequence[tuple[Tensor, Tensor | None]]  # each with its opacity
    regions: Regions
    opacity: float  # of the paint over the photo
    relight: tuple[float, float] | None  # to keep the photo's colours: a gain and a shift for the paint's light
    device: torch.device

    def finish(self, painting: Tensor, small_photo: Image.Image, tile: int = TILE) -> Image.Image:
        if small_photo.size == self.photo.size:
            return to_image(self._over_photo(painting, (0, 0, *self.photo.size)))
        picture, grey = to_image(painting), "LA" if self.photo.mode == "RGBA" else "L"
        light, coarse = self.photo.convert(grey), small_photo.convert(grey)
        ratio = max(self.photo.size) / max(picture.size)
        rounds = max(1, math.ceil(math.log(ratio, _STRIDE)))
        for left in reversed(range(rounds)):
            size = scaled(self.photo.size, ratio ** (-left / rounds))
            fine = light.resize(size, Image.Resampling.LANCZOS) if left else light
            pieces = detail.sample(picture, size, self.device)
            marks = [detail.survey(*style, pieces, ratio ** (1 / rounds)) for style in self.styles]
            picture = assemble(size, partial(self._enlarged, picture, coarse, fine, marks), tile)
            coarse = fine
        return picture

    def _enlarged(
        self,
        painting: Image.Image,
        coarse: Image.Image,
        fine: Image.Image,
        marks: list[detail.Marks],
        box: Box,
    ) -> Image.Image:
        size = fine.size
        around = grown(box, detail.HALO, size)
        tile, blurred, sharp = (
            to_tensor([region(image, size, around)], self.device) for image in (painting, coarse, fine)
        )
        edges = sharp[:, :1] - blurred[:, :1]
        tile.add_(edges * sharp[:, 1:] if fine.mode == "LA" else edges, alpha=_PHOTO_DETAIL)
        inside = (
            ...,
            slice(box[1] - around[1], box[3] - around[1]),
            slice(box[0] - around[0], box[2] - around[0]),
        )
        result = tile[inside].clone()
        for share, own in zip(self.regions.at(size, box, self.device)[0], marks, strict=True):
            if share.any():
                result.addcmul_(share, detail.marks_for(own, tile, around)[inside])
        return to_image(self._over_photo(result, box) if size == self.photo.size else result)

    def _over_photo(self, paint: Tensor, box: Box) -> Tensor:
        coverage = self.opacity * self.regions.at(self.photo.size, box, self.device)[1]
        if self.relight is None and coverage.min() == 1:
            return paint
        photo, paint = to_tensor([self.photo.crop(box)], self.device)[:, :3], paint.clamp(0, 1)
        if self.relight:
            change = luminance(paint) * self.relight[0] + self.relight[1] - luminance(photo)
            # No further than the first channel can go: clipping one would shift the hue.
            paint = photo + change.clamp(-photo.amin(1, keepdim=True), 1 - photo.amax(1, keepdim=True))
        return torch.lerp(photo, paint, coverage)
