"""The way of one photo: prepared, painted at working size, and enlarged. Small faces take the same way, close up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine import closeups
from aesstyler_cli.engine.devices import to_image
from aesstyler_cli.engine.enlarging import enlarge
from aesstyler_cli.engine.faces import Face, protect
from aesstyler_cli.engine.grain import Grain
from aesstyler_cli.engine.loading import Generator
from aesstyler_cli.engine.regions import Regions
from aesstyler_cli.engine.styles import PreparedStyle, split_alpha
from aesstyler_cli.engine.tiling import Size
from aesstyler_cli.io.pictures import resize, scaled
from aesstyler_cli.models.layers import resized
from aesstyler_cli.models.painting import Content, Memo, Request

_AREA = 864 * 486  # about twice a style's, so that marks have the size that they would on its canvas
_LONG_SIDE, _SHORT_SIDE = 1024, 384
_FULL_GRAIN = 2.0  # the enlargement at which a painting has lost its own grain, and takes all of the style's


def _preview_size(size: Size) -> Size:
    return scaled(size, min(1, max(_LONG_SIDE / max(size), _SHORT_SIDE / min(size))))  # panoramas keep some height


def preview_of(photo: Image.Image) -> Image.Image:
    """A large photo is painted from this, so that a print has the very marks of its trial at `--size 1024`."""
    return resize(photo, _preview_size(photo.size))


def working_size(size: Size) -> Size:
    """The size at which a photo is painted."""
    width, height = _preview_size(size)
    return scaled((width, height), min(1, (_AREA / (width * height)) ** 0.5))


@dataclass(frozen=True)
class Canvas:
    generator: Generator
    styles: Sequence[PreparedStyle]
    regions: Regions
    request: Request
    device: torch.device

    def painted_size(self, size: Size, style: PreparedStyle | None = None) -> Size:
        """For one style, or the largest for any. Larger marks come from painting smaller, since enlarging blurs."""
        scale = style.scale if style else min(one.scale for one in self.styles)
        return scaled(working_size(size), min(1, 1 / scale))

    def content(self, small: Image.Image, faces: Sequence[Face]) -> Content:
        picture, opacity = split_alpha(small, self.device)
        picture, mask = protect(picture, faces)
        return Content(picture, opacity, mask)

    def paint(self, content: Content, size: Size, statistics: Sequence[Memo]) -> Tensor:
        """The blend of all styles for a photo of `size`, on the CPU. Each style has its own `statistics`."""
        height, width = content.picture.shape[2:]
        painting = torch.zeros(1, 3, height, width)
        shares = self.regions.shares((width, height))
        for style, share, own in zip(self.styles, shares, statistics, strict=True):
            if share.any():
                smaller = content.resized(self.painted_size(size, style)[::-1])
                paint = self.generator.paint(smaller, style.conditioning, self.request, own)
                painting.addcmul_(share, resized(paint, (height, width)).cpu())
        return painting

    def enlarge(
        self, painting: Tensor, small: Image.Image, photo: Image.Image, shares: Sequence[Tensor]
    ) -> Image.Image:
        ratio = max(photo.size) / max(small.size)
        amount = min(1, (ratio - 1) / (_FULL_GRAIN - 1))
        grains = [
            Grain(style.grain(ratio), painting, photo.size, amount * share, self.request.seed)
            for style, share in zip(self.styles, shares, strict=True)
            if amount > 0 and share.any()
        ]
        return enlarge(painting, small, photo, grains)

    def paint_closeups(
        self, painting: Image.Image, photo: Image.Image, faces: Sequence[Face], statistics: Sequence[Memo]
    ) -> None:
        """Repaint the small faces of a finished painting."""
        request, size = replace(self.request, refine=0), self.painted_size(photo.size)
        everywhere = self.regions.shares(size)
        for sheet in closeups.sheets(faces, max(size) / max(photo.size)):
            small = sheet.gather(photo)
            content = self.content(small, sheet.faces)
            assert content.faces is not None
            masks = to_image(content.faces.expand(1, 3, -1, -1)).getchannel(0)
            paints = [
                self.generator.paint(content, style.conditioning, request, own).cpu()
                for style, own in zip(self.styles, statistics, strict=True)
            ]
            for source, cell in zip(sheet.sources, sheet.cells, strict=True):
                shares = [closeups.crop_map(share, photo.size, source) for share in everywhere]
                parts = (
                    share * paint[..., cell[1] : cell[3], cell[0] : cell[2]]
                    for share, paint in zip(shares, paints, strict=True)
                )
                blend, around = torch.stack([*parts]).sum(0), closeups.crop(photo, source)
                if around.width > closeups.SIDE:
                    closeup = self.enlarge(blend, small.crop(cell), around, shares)
                else:
                    closeup = resize(to_image(blend), around.size)
                closeups.paste(painting, closeup, masks.crop(cell), source)
