"""Examples for the painter's decoder: a crop of a photo, matched with a crop of a style.

Content weights and the matcher's settings are drawn at random, so the decoder renders whatever it is shown, and those
stay free to be set.
"""

from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.models.layers import pooled, resized
from aesstyler_cli.models.painter.atlas import build_atlas
from aesstyler_cli.models.painter.features import content_features
from aesstyler_cli.models.painter.generator import Painter
from aesstyler_cli.models.painter.matching import Cells, Search, describe, match, match_stats
from aesstyler_cli.models.painter.objective import LossTargets
from aesstyler_cli.models.painter.passes import (
    Evidence,
    StyleScale,
    cell_colours,
    decode,
    enlarge,
    gather_evidence,
    gram_pulls,
)
from aesstyler_cli.models.painter.underpainting import StyleColours, lift_contrast, underpaint
from aesstyler_cli.training.augmentation import redraw, vary_medium
from aesstyler_cli.training.data import random_crop

_STYLE_CROP = 4 / 3  # times the side of a photo's crop
_SHORT_SIDES = 128, 420  # to which a style is scaled before it is cropped, since passes see it at several sizes
_LATER_PASS = 0.65  # the share of examples that start from the decoder's own work at half size
_READS_PHOTO = 0.4  # and the share in which it is shown the photo's features
_LEAST_WEIGHT = 0.1  # of the content
_FACES, _FACE_WEIGHTS = 0.2, (1.3, 1.8)  # the share of examples with a blot that is held as a face is, and its weight


def _full_precision(like: Tensor) -> torch.autocast:
    return torch.autocast(like.device.type, enabled=False)


class StyleCrop:
    """With all that the frozen encoder has to say of it, at full and at half size."""

    def __init__(self, painter: Painter, image: Image.Image, side: int, random: np.random.Generator) -> None:
        crop = random_crop(image, round(_STYLE_CROP * side), random.uniform(*_SHORT_SIDES), random)
        self.picture = to_tensor([vary_medium(redraw(crop, random), random)], painter.merge.weight.device)
        atlases = {shrink: build_atlas(self.picture, None, 1 / shrink, turned=shrink > 1) for shrink in (1, 2)}
        levels = {shrink: painter.encoder(atlas.picture) for shrink, atlas in atlases.items()}
        with _full_precision(self.picture):
            self.palette = StyleColours(self.picture, None)
            self.scales = {shrink: StyleScale(atlases[shrink], levels[shrink], self.palette) for shrink in atlases}


class PhotoCrop(NamedTuple):
    photo: Tensor  # [1,3,H,W]
    underpainting: Tensor  # [1,3,H,W]
    flat: Tensor  # [1,1,H/4,W/4]
    weight: Tensor  # [1,1,H,W], of the content


class Example(NamedTuple):
    evidence: Evidence
    targets: LossTargets
    style: Tensor  # for the discriminator


def _photo_crop(image: Image.Image, side: int, style: StyleCrop, random: np.random.Generator) -> PhotoCrop:
    short_side = random.uniform(_SHORT_SIDES[0] / _STYLE_CROP, _SHORT_SIDES[1])
    photo = to_tensor([random_crop(image, side, short_side, random)], style.picture.device)
    with _full_precision(photo):
        underpainting, flat, _ = underpaint(photo, None, style.palette)
    everywhere, at_edges = random.random(2) ** 2  # mostly low, as in painting
    weight = _LEAST_WEIGHT + everywhere + at_edges * (1 - flat) / 2
    if random.random() < _FACES:
        blot = resized(flat.new_tensor(random.normal(0, 4, (1, 1, 3, 3))), flat.shape[2:]).sigmoid()
        weight = weight + blot * (random.uniform(*_FACE_WEIGHTS) - weight)
    return PhotoCrop(lift_contrast(photo), underpainting, flat, resized(weight, (side, side)))


def _random_search(shrink: int, random: np.random.Generator) -> Search:
    """Settings from all over the useful range."""
    return Search(
        balance=random.uniform(0.3, 0.9),
        stride=2 if shrink == 1 and random.random() < 0.7 else 1,
        noise=random.uniform(0, 0.008),
        calm=random.uniform(0, 0.2),
        continuity=0.7 * random.random() ** 2,
        piece=int(random.integers(4, 10)),
        piece_noise=random.uniform(0, 0.06),
    )


def _matched(
    painter: Painter, start: Tensor, crop: PhotoCrop, style: StyleCrop, shrink: int, random: np.random.Generator
) -> Example:
    """For a pass from `start`."""
    scale, palette, search = style.scales[shrink], style.palette, _random_search(shrink, random)
    noise, stats = torch.Generator().manual_seed(int(random.integers(2**32))), scale.features.stats
    levels = painter.encoder(torch.cat([start, crop.photo]))
    with _full_precision(start):
        own, content = stats.normalise([one[:1] for one in levels]), content_features([one[1:] for one in levels])
        forms = content if random.random() < _READS_PHOTO else content_features([one[:1] for one in levels])
        cells = Cells(describe(own), cell_colours(crop.underpainting, palette), crop.flat[0, 0])
        field, in_piece = match(cells, scale.keys, match_stats(cells, scale.keys, search), search, noise)
        matched, collage = painter.integrate(scale, field, in_piece)
        seen = gather_evidence(start, crop.weight, own, gram_pulls(own, stats), forms, matched, collage, palette)
    targets = LossTargets(stats, scale.features.matched(field), content, palette.colours, start, crop.weight)
    return Example(seen, targets, style.picture)


def make_example(
    painter: Painter, photo: Image.Image, side: int, style: StyleCrop, random: np.random.Generator
) -> Example:
    """A first pass, or one that follows a pass of `painter` at half size."""
    crop = _photo_crop(photo, side, style, random)
    start = crop.underpainting
    if random.random() < _LATER_PASS:
        half = PhotoCrop(*(pooled(part, 2) for part in crop))
        coarse = decode(painter.decoder, _matched(painter, half.underpainting, half, style, 2, random).evidence)
        start = enlarge(torch.lerp(half.underpainting, coarse.clamp(0, 1), random.uniform(0.6, 1)), start)
    return _matched(painter, start, crop, style, 1, random)
