"""The painter: phases 1 and 2 for a style, and then passes of encoder, phase 3 and decoder from coarse to fine."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models.colour import map_colours
from aesstyler_cli.models.encoder import PyramidEncoder
from aesstyler_cli.models.layers import blurred, luminance, pooled, resized
from aesstyler_cli.models.painter.atlas import MULTIPLE
from aesstyler_cli.models.painter.conditioning import Guidance, StyleConditioning
from aesstyler_cli.models.painter.decoder import Decoder
from aesstyler_cli.models.painter.descent import LossNetwork, descend
from aesstyler_cli.models.painter.features import CELL, StyleFeatures
from aesstyler_cli.models.painter.finishing import missing_contrast
from aesstyler_cli.models.painter.matching import describe, inherit, match, match_stats
from aesstyler_cli.models.painter.objective import LossTargets
from aesstyler_cli.models.painter.passes import Evidence, StyleScale, decode, enlarge
from aesstyler_cli.models.painter.plans import PLANS, Pass
from aesstyler_cli.models.painter.projection import project
from aesstyler_cli.models.painter.underpainting import (
    Palette,
    colour_shifts,
    fit_recolouring,
    pooled_opacity,
    underpaint,
    with_skin,
)
from aesstyler_cli.models.painting import Content, Memo, Request
from aesstyler_cli.models.usaesa import AestheticGuidance, ChannelAttention, Taps

_GUIDANCE_WIDTH = 48
_RIM = 8  # pixels, at least, are mirrored around a photo and cut off again, which hides the convolutions' padding
_EDGE_WEIGHT = 0.8  # added to the content weight at the photo's edges
_FACE_WEIGHT = 1.7  # near the most that the decoder is trained on
_WEIGHT_RANGE = 4.0  # the content weight is divided by this at a strength of 2
_BOLDNESS = 0.25  # how far each unit of strength beyond 1 exaggerates what a pass changes
_HOLD = 0.3  # how much of the first pass's broadest change is undone: it would be a blot in a sky
_LEAST_CONTINUITY = 0.15  # the share of it that a style of lines keeps
_RECOLOURING = 0.8  # how far the decoder's colours are moved to the style's distribution
_KEPT = 0.2, 0.5, 0.75  # of what projection changes, how much is undone: in flat areas, at edges, and on faces
_KEPT_HUE = 0.4  # and of that, how much is more than light and shade
_FACE_CONTRAST = 0.5  # the share of the restored contrast that faces get


class Ground(NamedTuple):
    """What the passes hold to, at one scale."""

    underpainting: Tensor  # [1,3,H,W]
    faces: Tensor  # [1,1,H,W]
    flat: Tensor  # [1,1,H/4,W/4]

    def shrunk(self, shrink: int) -> "Ground":
        return Ground(*(pooled(part, shrink) for part in self)) if shrink > 1 else self


class Work(NamedTuple):
    """What one pass hands to the next."""

    picture: Tensor
    field: Tensor
    scale: StyleScale


class Painter(AestheticGuidance):
    name = "painter"

    @dataclass(frozen=True, kw_only=True)
    class Architecture:
        encoder: str = "pyramid"
        widths: tuple[int, ...] = (16, 32, 64, 96)  # the decoder's, from full size down
        codebook: bool = True
        phase1: bool = True
        phase2: bool = True
        phase3: bool = True

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(_GUIDANCE_WIDTH, architecture.phase1)
        self.architecture = architecture
        self.encoder = PyramidEncoder()
        fine, second, third, deep = self.encoder.widths
        self.phase2 = ChannelAttention(_GUIDANCE_WIDTH, deep, _GUIDANCE_WIDTH)
        with torch.no_grad():  # guidance starts as almost none
            self.phase2.out.weight.mul_(0.05)
            self.phase2.out.bias.zero_()
        self.decoder = Decoder(architecture.widths, (2 * fine, 2 * (second + third), 2 * deep))

    def guide(self, enhanced: Tensor, style: StyleScale) -> Tensor:
        """Phase 2: Fua steers the style's deepest features, which gives Fas."""
        return self.phase2(enhanced, style.features.levels[-1]).float()

    def integrate(self, style: StyleScale, field: Tensor, guided: Tensor | None) -> tuple[list[Tensor], Tensor]:
        """Phase 3's values: the matched cells' features, and the collage of their marks."""
        matched, collage = style.features.matched(field, guided), style.collage(field)
        if self.architecture.phase3:
            return matched, collage
        return [0 * level for level in matched], 0 * collage  # the style then gives its colours alone

    def prepare(self, style: Tensor, opacity: Tensor | None, taps: Taps) -> StyleConditioning:
        if not self.architecture.phase2:
            return StyleConditioning(style, opacity, self.encoder, None)
        enhanced, similarity = self.guidance(taps)
        return StyleConditioning(style, opacity, self.encoder, Guidance(similarity, partial(self.guide, enhanced)))

    def paint(self, content: Content, style: StyleConditioning, request: Request, statistics: Memo) -> Tensor:
        """A photo of any size, as `[1,3,H,W]` from 0 to 1."""
        content, inside = _with_rim(content)
        plan, random = PLANS[request.quality], torch.Generator().manual_seed(request.seed)
        ground, work = _ground(content, style, statistics), None
        for step in plan.passes:
            own = request if step is plan.passes[-1] else Request(strength=request.strength)  # only the last is refined
            work = self._pass(step, work, ground.shrunk(step.shrink), style, own, statistics, random)
        assert work is not None
        picture = enlarge(work.picture, ground.underpainting) if step.shrink > 1 else work.picture
        picture = _recoloured(picture, content.opacity, ground, style.palette, statistics)
        start = work.scale.in_blocks(work.field, step.shrink, style.atlas(1))
        projected = project(picture, style.patches(), start, plan.rounds, random)
        picture = _partly_undone(projected, picture, ground, request.strength)
        missing = missing_contrast(picture, content.opacity, style.contrasts, statistics)
        return picture.addcmul_(missing, 1 - (1 - _FACE_CONTRAST) * ground.faces)[inside].clamp(0, 1)

    def _pass(
        self,
        step: Pass,
        last: Work | None,
        ground: Ground,
        style: StyleConditioning,
        request: Request,
        statistics: Memo,
        random: torch.Generator,
    ) -> Work:
        scale, guided = style.scale(step.shrink)
        start = enlarge(last.picture, ground.underpainting) if last else ground.underpainting
        own = scale.features.normalise(self.encoder(start))  # Fc

        cells, free = describe(own), (ground.flat * (1 - pooled(ground.faces, CELL)))[0, 0]
        search = step.search._replace(continuity=step.search.continuity * max(_LEAST_CONTINUITY, style.density))
        stats = statistics.once(step.shrink, match_stats, cells, scale.keys, free, search)
        inherited = inherit(last.field, last.scale.keys, scale.keys) if last else None
        field = match(cells, scale.keys, stats, free, search, random, inherited)

        matched, collage = self.integrate(scale, field, guided)
        weight = _content_weight(ground, step, request.strength)
        seen = Evidence(start, ground.underpainting, weight, own, matched, collage, style.palette)
        (picture,) = decode(self.decoder, [seen])
        if steps := step.steps + request.refine:
            picture = self._descend(picture, seen, scale, field, steps, request)
        if request.strength > 1:
            picture = torch.lerp(start, picture, 1 + _BOLDNESS * (request.strength - 1))
        if not last:
            picture = picture + _HOLD * blurred(ground.underpainting - picture, 8)
        return Work(torch.lerp(picture.clamp(0, 1), ground.underpainting, step.held * ground.faces), field, scale)

    def _descend(
        self, picture: Tensor, seen: Evidence, scale: StyleScale, field: Tensor, steps: int, request: Request
    ) -> Tensor:
        network: LossNetwork = self.encoder
        features = scale.features
        if vgg := request.vgg:
            network = request.precision()(partial(PyramidEncoder.teacher, vgg))
            features = StyleFeatures(network(scale.atlas.picture), scale.atlas.usable)
        content = features.normalise(network(seen.underpainting))
        white = map_colours(seen.underpainting, *seen.palette.whitening)
        targets = LossTargets(features, features.matched(field), content, white, seen.weight)
        return descend(picture, network, targets, seen.palette, steps, request.track)


def _with_rim(content: Content) -> tuple[Content, tuple[slice, ...]]:
    """With sides that the coarsest pass can take, and the index that cuts the photo out again."""
    height, width = content.picture.shape[2:]
    down, across = (
        max(2 * MULTIPLE, side + 2 * _RIM + -(side + 2 * _RIM) % MULTIPLE) - side for side in (height, width)
    )
    rims = (across // 2, across - across // 2, down // 2, down - down // 2)
    pad = partial(F.pad, pad=rims, mode="reflect" if max(rims) < min(height, width) else "replicate")
    inside = slice(None), slice(None), slice(rims[2], rims[2] + height), slice(rims[0], rims[0] + width)
    return Content(pad(content.picture), *(part if part is None else pad(part) for part in content[1:])), inside


def _ground(content: Content, style: StyleConditioning, statistics: Memo) -> Ground:
    photo, opacity, faces = content
    underpainting, flat, statistics["colours"] = underpaint(photo, opacity, style.palette, statistics.get("colours"))
    if faces is None:
        return Ground(underpainting, torch.zeros_like(photo[:, :1]), flat)
    return Ground(with_skin(underpainting, photo, faces, style.palette), faces, flat)


def _content_weight(ground: Ground, step: Pass, strength: float) -> Tensor:
    weight = (step.weight + _EDGE_WEIGHT * (1 - ground.flat)) * _WEIGHT_RANGE ** min(0, 1 - strength)
    weight = resized(weight, ground.faces.shape[2:])
    return weight + ground.faces * (_FACE_WEIGHT - weight)


def _recoloured(picture: Tensor, opacity: Tensor | None, ground: Ground, palette: Palette, statistics: Memo) -> Tensor:
    """The decoder works place by place, and cannot know what the whole picture's colours have come to."""
    small = pooled(picture, CELL)
    recolouring = statistics.once("recolouring", fit_recolouring, small, pooled_opacity(opacity, CELL), palette)
    shifts = _RECOLOURING * (1 - pooled(ground.faces, CELL)) * colour_shifts(small, recolouring, palette)
    return resized(shifts, picture.shape[2:]).add_(picture)


def _partly_undone(projected: Tensor, picture: Tensor, ground: Ground, strength: float) -> Tensor:
    """Projection alone would lose thin lines, and the shading that models a form."""
    in_flat, at_edges, on_faces = _KEPT
    kept = (at_edges + (in_flat - at_edges) * ground.flat) * min(1, 2 - strength)
    kept, lost = torch.maximum(resized(kept, picture.shape[2:]), on_faces * ground.faces), picture - projected
    return projected.addcmul_(kept, torch.lerp(luminance(lost), lost, _KEPT_HUE))
