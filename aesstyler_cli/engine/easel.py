"""The steps from a photo to its result, in order. Stills and the keyframes of a video both take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine.canvas import Canvas, preview_of, working_size
from aesstyler_cli.engine.compositing import Relight, composite, relight
from aesstyler_cli.engine.faces import Face, find_faces, with_smaller_faces
from aesstyler_cli.engine.options import PaintOptions
from aesstyler_cli.engine.tiling import Box, Size
from aesstyler_cli.io.pictures import resize, scaled
from aesstyler_cli.models.mtcnn import MTCNN
from aesstyler_cli.models.painting import Content, Memo


class Part(NamedTuple):
    """A box, in fractions of a picture's sides."""

    left: float
    top: float
    right: float
    bottom: float

    def box(self, size: Size) -> Box:
        """In pixels, and never empty."""
        left, top = int(self.left * size[0]), int(self.top * size[1])
        return left, top, max(left + 1, round(self.right * size[0])), max(top + 1, round(self.bottom * size[1]))

    def touches(self, face: Face, size: Size) -> bool:
        ours, theirs = self.box(size), face.surroundings()
        return all(ours[axis] < theirs[axis + 2] and theirs[axis] < ours[axis + 2] for axis in (0, 1))


@dataclass(frozen=True)
class Easel:
    canvas: Canvas
    detector: MTCNN | None
    options: PaintOptions

    def new_statistics(self) -> list[Memo]:
        return [Memo() for _ in self.canvas.styles]

    def paint(
        self, photo: Image.Image, statistics: Sequence[Memo], parts: Sequence[Part] = ()
    ) -> tuple[Image.Image, Relight | None]:
        """The painting at the photo's size, and its light if the photo's colours are kept.

        With `parts`, only they are painted, which needs `statistics` that a whole photo has filled.
        """
        canvas, preview = self.canvas, preview_of(photo)
        small = resize(preview, canvas.painted_size(photo.size))
        faces = find_faces(self.detector, preview) if self.detector else []
        content = canvas.content(small, [face.scaled(max(small.size) / max(preview.size)) for face in faces])
        if parts:
            painting = self._paint_parts(content, photo.size, statistics, parts)
        else:
            painting = canvas.paint(content, photo.size, statistics)
        result = canvas.enlarge(painting, small, photo, canvas.regions.shares(small.size))
        if self.detector:
            faces = with_smaller_faces(self.detector, photo, faces, max(photo.size) / max(preview.size))
            faces = [face for face in faces if not parts or any(part.touches(face, photo.size) for part in parts)]
            canvas.paint_closeups(result, photo, faces, statistics)
        return result, relight(painting, content.picture.cpu()) if self.options.keep_color else None

    def composite(self, painting: Image.Image, photo: Image.Image, light: Relight | None) -> Image.Image:
        return composite(painting, photo, self.canvas.regions, min(1, self.options.strength), light)

    def _paint_parts(self, content: Content, size: Size, statistics: Sequence[Memo], parts: Sequence[Part]) -> Tensor:
        height, width = content.picture.shape[2:]
        painting, weights = torch.zeros(1, 3, height, width), torch.full((1, 1, height, width), 1e-6)
        shrink = max(working_size(size)) / max(width, height)
        for part in parts:
            left, top, right, bottom = part.box((width, height))
            place = (..., slice(top, bottom), slice(left, right))
            crop = Content(content.picture[place], *(one if one is None else one[place] for one in content[1:]))
            canvas = replace(self.canvas, regions=self.canvas.regions.cropped(part.box))
            paint = canvas.paint(crop, scaled((right - left, bottom - top), shrink), statistics)
            weight = torch.outer(_from_the_ends(bottom - top), _from_the_ends(right - left))  # so overlaps cross-fade
            painting[place] += weight * paint
            weights[place] += weight
        return painting / weights


def _from_the_ends(length: int) -> Tensor:
    steps = torch.arange(1.0, length + 1)
    return torch.minimum(steps, steps.flip(0))
