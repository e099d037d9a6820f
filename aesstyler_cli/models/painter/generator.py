"""The painter: phases 1 and 2 for a style, and then passes of encoder, phase 3 and decoder from coarse to fine."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models.encoder import PyramidEncoder
from aesstyler_cli.models.layers import blurred, pooled, resized
from aesstyler_cli.models.painter.atlas import MULTIPLE
from aesstyler_cli.models.painter.conditioning import StyleConditioning
from aesstyler_cli.models.painter.decoder import Decoder
from aesstyler_cli.models.painter.descent import LossNetwork, descend
from aesstyler_cli.models.painter.features import CELL, StyleFeatures, content_features
from aesstyler_cli.models.painter.finishing import missing_contrast, partly_undone
from aesstyler_cli.models.painter.guidance import SHRINK, WIDTH, Guidance, Lighting, Phase2
from aesstyler_cli.models.painter.matching import Cells, Match, describe, inherit, match, match_stats
from aesstyler_cli.models.painter.objective import LossTargets
from aesstyler_cli.models.painter.passes import StyleScale, cell_colours, decode, enlarge, gather_evidence, gram_pulls
from aesstyler_cli.models.painter.plans import PLANS, Pass
from aesstyler_cli.models.painter.projection import project
from aesstyler_cli.models.painter.underpainting import (
    StyleColours,
    colour_shifts,
    fit_recolouring,
    lift_contrast,
    pooled_opacity,
    underpaint,
    with_skin,
)
from aesstyler_cli.models.painting import Content, Memo, Request
from aesstyler_cli.models.usaesa import AestheticGuidance, Taps, entry_similarity

_COARSEST = 4  # the shrink at which guidance sees a style
_FACE_WEIGHT = 1.7  # near the most that the decoder is trained on
_WEIGHT_RANGE = 4.0  # the content weight is divided by this at a strength of 2
_BOLDNESS = 0.25  # how far each unit of strength beyond 1 exaggerates what a pass changes
_BROAD = 12  # pixels, above which a pass's change is one of light and shade
_LAST_DETAIL = 0.65  # of the underpainting's, where no pass follows to paint over it: more looks like a photo's grain
_RECOLOURING = 0.75  # how far the decoder's colours are moved to the style's distribution
_LIGHTING = 2.0  # it is trained without the projection, which undoes much of it
_FACE_CONTRAST = 0.5  # the share of the restored contrast that faces get


class Ground(NamedTuple):
    """What the passes hold to, at one scale."""

    photo: Tensor  # [1,3,H,W]
    underpainting: Tensor  # [1,3,H,W]
    faces: Tensor  # [1,1,H,W]
    flat: Tensor  # [1,1,H/4,W/4]

    def shrunk(self, shrink: int) -> Ground:
        return Ground(*(pooled(part, shrink) for part in self)) if shrink > 1 else self


class Work(NamedTuple):
    """What one pass hands to the next."""

    picture: Tensor
    match: Match
    scale: StyleScale


class Painter(AestheticGuidance):
    name = "painter"

    @dataclass(frozen=True, kw_only=True)
    class Architecture:
        encoder: str = "pyramid"
        widths: tuple[int, ...] = (32, 64, 96)  # the decoder's, from half size down
        codebook: bool = True
        phase1: bool = True
        phase2: bool = True
        phase3: bool = True

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(WIDTH, architecture.phase1)
        self.architecture = architecture
        self.encoder = PyramidEncoder()
        fine, second, third, deep = self.encoder.widths
        self.phase2, self.lighting = Phase2(deep), Lighting()
        self.decoder = Decoder(architecture.widths, (2 * fine, fine + 4 * second, 4 * (third + deep)))

    def guide(self, enhanced: list[Tensor], style: StyleConditioning) -> Guidance:
        """Phase 2, from Fua."""
        return self.phase2(self.merged(enhanced), style.scale(_COARSEST).features.levels[-1], style.palette)

    def integrate(self, style: StyleScale, field: Tensor, in_piece: Tensor) -> tuple[list[Tensor], Tensor]:
        """Phase 3's values: the matched cells' features, and the collage of their marks."""
        matched, collage = style.features.matched(field), style.collage(field, in_piece)
        if self.architecture.phase3:
            return matched, collage
        return [0 * level for level in matched], 0 * collage  # the style then gives its colours alone

    def prepare(self, style: Tensor, opacity: Tensor | None, taps: Taps) -> StyleConditioning:
        if not self.architecture.phase2:
            return StyleConditioning(style, opacity, self.encoder, None)
        enhanced = self.enhanced(taps)
        conditioning = StyleConditioning(style, opacity, self.encoder, entry_similarity(enhanced[0], taps.universal[0]))
        conditioning.guidance = self.guide(enhanced, conditioning)
        return conditioning

    def paint(self, content: Content, style: StyleConditioning, request: Request, statistics: Memo) -> Tensor:
        """A photo of any size, as `[1,3,H,W]` from 0 to 1."""
        content, inside = _with_rim(content)
        plan, random = PLANS[request.quality], torch.Generator().manual_seed(request.seed)
        ground, work = _ground(content, style, statistics), None
        for step in plan.passes:
            own = request if step is plan.passes[-1] else replace(request, refine=0)  # only the last is refined
            work = self._pass(step, work, ground.shrunk(step.shrink), style, own, statistics, random)
        assert work is not None
        guidance = style.guidance if request.aesthetic else None
        small = pooled(work.picture, SHRINK // step.shrink)
        change = _recolouring(small, content.opacity, style.palette, statistics)
        if guidance:
            change += _LIGHTING * request.aesthetic * self.lighting(small + change, guidance)
        change *= 1 - pooled(ground.faces, SHRINK)
        picture = work.picture + resized(change, work.picture.shape[2:])
        picture = enlarge(picture, ground.underpainting, _LAST_DETAIL) if step.shrink > 1 else picture
        start = work.scale.in_blocks(work.match.field, step.shrink, style.atlas(1))
        projected = project(picture, style.patches(plan.projection), start, plan.projection.reaches, random)
        picture = partly_undone(projected, picture, ground.flat, ground.faces, request.strength)
        missing = missing_contrast(picture, content.opacity, style.contrasts, statistics)
        picture = picture.addcmul_(missing, 1 - (1 - _FACE_CONTRAST) * ground.faces)
        return (guidance.graded(picture, request.aesthetic) if guidance else picture)[inside].clamp(0, 1)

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
        scale = style.scale(step.shrink)
        start = enlarge(last.picture, ground.underpainting) if last else ground.underpainting
        levels = self.encoder(start)
        own = scale.features.stats.normalise(levels)

        free = (ground.flat * (1 - pooled(ground.faces, CELL)))[0, 0]
        cells = Cells(describe(own), cell_colours(ground.underpainting, style.palette), free)
        search = step.search.for_density(style.density)
        stats = statistics.once(step.shrink, match_stats, cells, scale.keys, search, request.aesthetic)
        inherited = inherit(last.match, last.scale.keys, scale.keys) if last else None
        field, in_piece = match(cells, scale.keys, stats, search, random, inherited)

        matched, collage = self.integrate(scale, field, in_piece)
        weight = _content_weight(ground, step, request.strength)
        pulls = statistics.once(("pulls", step.shrink), gram_pulls, own, scale.features.stats)
        photo = partial(lift_contrast, ground.photo, ground.faces, step.shrink)
        forms = content_features(self.encoder(photo()) if step.reads_photo else levels)
        seen = gather_evidence(start, weight, own, pulls, forms, matched, collage, style.palette)
        picture = decode(self.decoder, seen)
        if steps := step.steps + request.refine:
            network: LossNetwork = self.encoder
            features = scale.features
            if request.vgg:
                network = request.precision()(partial(PyramidEncoder.teacher, request.vgg))
                features = StyleFeatures(network(scale.atlas.picture), scale.atlas.usable)
            content = forms if step.reads_photo and not request.vgg else content_features(network(photo()))
            targets = LossTargets(
                features.stats, features.matched(field), content, style.palette.colours, start, weight
            )
            picture = descend(picture, network, targets, style.palette, steps, request.track)
        change = (picture - start).mul_(step.boldness + _BOLDNESS * max(0, request.strength - 1))
        picture = change.sub_(blurred(change, _BROAD), alpha=step.held_light).add_(start)
        held = step.held_faces * ground.faces
        if step.held_edges:
            held = torch.maximum(held, resized(step.held_edges * (1 - ground.flat), held.shape[2:]))
        return Work(torch.lerp(picture.clamp(0, 1), ground.underpainting, held), Match(field, in_piece), scale)


def _with_rim(content: Content) -> tuple[Content, tuple[slice, ...]]:
    """With sides that the coarsest pass can take, and the index that cuts the photo out again."""
    height, width = content.picture.shape[2:]
    down, across = (max(2 * MULTIPLE, side + -side % MULTIPLE) - side for side in (height, width))
    rims = (across // 2, across - across // 2, down // 2, down - down // 2)
    pad = partial(F.pad, pad=rims, mode="reflect" if max(rims) < min(height, width) else "replicate")
    inside = slice(None), slice(None), slice(rims[2], rims[2] + height), slice(rims[0], rims[0] + width)
    return Content(pad(content.picture), *(part if part is None else pad(part) for part in content[1:])), inside


def _ground(content: Content, style: StyleConditioning, statistics: Memo) -> Ground:
    photo, opacity, faces = content
    underpainting, flat, statistics["colours"] = underpaint(photo, opacity, style.palette, statistics.get("colours"))
    if faces is None:
        return Ground(photo, underpainting, torch.zeros_like(photo[:, :1]), flat)
    return Ground(
        photo,
        with_skin(underpainting, photo, faces, style.palette),
        faces,
        flat,
    )


def _content_weight(ground: Ground, step: Pass, strength: float) -> Tensor:
    weight = (step.weight + step.edge_weight * (1 - ground.flat)) * _WEIGHT_RANGE ** min(0, 1 - strength)
    weight = resized(weight, ground.faces.shape[2:])
    return weight + ground.faces * (_FACE_WEIGHT - weight)


def _recolouring(small: Tensor, opacity: Tensor | None, palette: StyleColours, statistics: Memo) -> Tensor:
    """What to add: the decoder works place by place, and cannot know what the whole picture's colours have come to."""
    recolouring = statistics.once("recolouring", fit_recolouring, small, pooled_opacity(opacity, SHRINK), palette)
    return _RECOLOURING * colour_shifts(small, recolouring, palette)
