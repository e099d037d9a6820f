"""Train the painter's decoder, and the two phases that guide it.

A step paints each crop at half size and then at full size, as two passes of a painting do. Content weights and the
matcher's settings are drawn at random, so the decoder renders whatever it is shown, and those stay free to be set.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine.backbones import load_vgg
from aesstyler_cli.engine.devices import to_device, to_tensor
from aesstyler_cli.engine.styles import fit_style
from aesstyler_cli.models import losses
from aesstyler_cli.models.colour import map_colours
from aesstyler_cli.models.encoder import PyramidEncoder
from aesstyler_cli.models.layers import pooled, resized
from aesstyler_cli.models.painter.atlas import build_atlas
from aesstyler_cli.models.painter.features import StyleFeatures
from aesstyler_cli.models.painter.generator import Painter
from aesstyler_cli.models.painter.matching import Search, describe, match, match_stats
from aesstyler_cli.models.painter.objective import LossTargets, loss_terms
from aesstyler_cli.models.painter.passes import Evidence, StyleScale, decode, enlarge
from aesstyler_cli.models.painter.underpainting import Palette, underpaint
from aesstyler_cli.models.painting import Content, Memo, Request
from aesstyler_cli.models.usaesa import Taps
from aesstyler_cli.training.augmentation import vary_medium
from aesstyler_cli.training.data import random_crop
from aesstyler_cli.training.generator import GeneratorJob
from aesstyler_cli.training.loop import Run
from aesstyler_cli.training.presets import PainterRecipe
from aesstyler_cli.training.sources import Sources

_POOL = 16  # batches' worth of styles that take turns
_STYLE_CROP = 1.5  # times the side of a photo's crop
_SHORT_SIDES = 190, 480  # to which a picture is scaled before it is cropped, since passes see it at several sizes
_WEIGHTS = 0.05, 1.8  # the range of the content weight
_RANGE = 10.0  # the weight on values beyond 0 to 1, to which clamping alone would give no gradient


class Lesson:
    """A crop of a style, with all that the frozen networks have to say of it."""

    def __init__(self, job: "PainterJob", picture: Tensor) -> None:
        self.job, self.picture = job, picture
        atlases = [build_atlas(picture, None, scale, turned=scale < 1) for scale in (0.5, 1)]
        encoded = [job.generator.encoder(atlas.picture) for atlas in atlases]
        with job.full_precision():
            self.palette, self.scales = Palette(picture, None), [*map(StyleScale, atlases, encoded)]

    @cached_property
    @torch.no_grad()
    def taps(self) -> Taps:
        return self.job.retriever.taps(self.picture, self.job.recipe.codebook)

    @cached_property
    @torch.no_grad()
    def on_vgg(self) -> list[StyleFeatures]:
        return [StyleFeatures(self.job.vgg_levels(one.atlas.picture), one.atlas.usable) for one in self.scales]


class Crop(NamedTuple):
    """One photo's side of a step, at full size."""

    underpainting: Tensor
    flat: Tensor
    weight: Tensor


class PainterJob(GeneratorJob):
    recipe: PainterRecipe
    network = Painter

    def __init__(self, recipe: PainterRecipe, run: Run, contents: Path, styles: Path, sources: Sources) -> None:
        super().__init__(recipe, run, contents, styles, sources)
        self.full_precision = partial(torch.autocast, run.device.type, enabled=False)
        if recipe.vgg_from < 1:
            self.vgg_levels = partial(PyramidEncoder.teacher, to_device(load_vgg(16, sources.vgg), run.device))
        self._pooled = lru_cache(int(1.2 * _POOL * recipe.batch) if recipe.reuse > 1 else 0)(self._lesson)

    def rules(self) -> dict[str, object]:
        recipe = self.recipe
        return {
            "encoder must be pyramid; the collage and full presets take the others": recipe.encoder == "pyramid",
            "loss_size must be a multiple of 16, from 48": recipe.loss_size % 16 == 0 and recipe.loss_size >= 48,
            "widths must be 4 numbers above 0": len(recipe.widths) == 4 and all(recipe.widths),
        }

    def hidden_weights(self) -> Iterable[Tensor]:
        decoder = self.generator.decoder
        return [
            weight for part in (decoder.down, decoder.join, decoder.up, decoder.middle) for weight in part.parameters()
        ]

    @torch.no_grad()
    def _lesson(self, *key: int) -> Lesson:
        random, side = self.random(*key), round(_STYLE_CROP * self.recipe.loss_size)
        crop = random_crop(self.styles.pick(random), side, random.uniform(*_SHORT_SIDES), random)
        return Lesson(self, to_tensor([vary_medium(crop, random)], self.run.device))

    def _crop(self, lesson: Lesson, random: np.random.Generator) -> Crop:
        side, device = self.recipe.loss_size, self.run.device
        short_side = random.uniform(_SHORT_SIDES[0] / _STYLE_CROP, _SHORT_SIDES[1])
        photo = to_tensor([random_crop(self.contents.pick(random), side, short_side, random)], device)
        with self.full_precision():
            underpainting, flat, _ = underpaint(photo, None, lesson.palette)
        low, high = _WEIGHTS
        weight = torch.full_like(flat, random.uniform(low, high / 2)) + random.uniform(0, high / 2) * (1 - flat)
        if random.random() < 0.3:  # a blot that is held closely, as a face is
            blot = (4 * resized(torch.randn(1, 1, 3, 3).to(device), flat.shape[2:])).sigmoid()
            weight = torch.lerp(weight, torch.full_like(flat, random.uniform(1, high)), blot)
        return Crop(underpainting, flat, resized(weight, (side, side)))

    def _pass(
        self, pictures: list[Tensor], crops: list[Crop], lessons: list[Lesson], scale: int, on_vgg: bool
    ) -> tuple[list[Tensor], list[dict[str, Tensor]]]:
        """The pictures after a pass at `lesson.scales[scale]`, and each one's losses."""
        recipe, generator = self.recipe, self.generator
        network = self.vgg_levels if on_vgg else generator.encoder
        with torch.no_grad():
            encoded = generator.encoder(torch.cat(pictures))
            contents = network(torch.cat([crop.underpainting for crop in crops])) if scale or on_vgg else encoded
        batch, targets = [], []
        for index, (picture, crop, lesson) in enumerate(zip(pictures, crops, lessons, strict=True)):
            style, palette = lesson.scales[scale], lesson.palette
            own = style.features.normalise([level[index : index + 1] for level in encoded])
            with self.full_precision():
                search, cells = _random_search(scale), describe(own)
                stats = match_stats(cells, style.keys, crop.flat[0, 0], search)
                field = match(cells, style.keys, stats, crop.flat[0, 0], search, torch.default_generator)
            guided = None
            if scale and index < recipe.judged and recipe.phase2:
                guided = generator.guide(generator.guidance(lesson.taps)[0], style)
            matched, collage = generator.integrate(style, field, guided)
            batch.append(Evidence(picture, crop.underpainting, crop.weight, own, matched, collage, palette))
            features = lesson.on_vgg[scale] if on_vgg else style.features
            content = features.normalise([level[index : index + 1] for level in contents])
            white = map_colours(crop.underpainting, *palette.whitening)
            targets.append(LossTargets(features, features.matched(field), content, white, crop.weight))
        results = decode(generator.decoder, batch)
        levels = zip(*(level.split(1) for level in network(torch.cat(results))), strict=True)
        with self.full_precision():
            return results, [
                loss_terms(
                    own, map_colours(result, *lesson.palette.whitening), target, recipe.style_loss, recipe.detach
                )
                for own, result, target, lesson in zip(levels, results, targets, lessons, strict=True)
            ]

    def forward(self, step: int) -> dict[str, Tensor]:
        recipe, random = self.recipe, self.random(step)
        lap, group = divmod(step, _POOL)
        slots = range(group * recipe.batch, (group + 1) * recipe.batch)
        lessons = [self._pooled(1, slot, (lap + slot) // recipe.reuse) for slot in slots]
        crops = [self._crop(lesson, random) for lesson in lessons]
        on_vgg = step >= recipe.vgg_from * recipe.steps
        halves = [Crop(*(pooled(part, 2) for part in crop)) for crop in crops]
        coarse, coarse_terms = self._pass([half.underpainting for half in halves], halves, lessons, 0, on_vgg)
        starts = []
        for result, half, crop in zip(coarse, halves, crops, strict=True):
            held = torch.lerp(half.underpainting, result.detach().clamp(0, 1), random.uniform(0.5, 1))
            starts.append(enlarge(held, crop.underpainting))
        fine, terms = self._pass(starts, crops, lessons, 1, on_vgg)

        weighted: dict[str, Tensor] = defaultdict(lambda: torch.zeros((), device=self.run.device))
        for share, rows in ((0.3, coarse_terms), (0.7, terms)):  # the small crops are mostly border
            for name in filter(partial(getattr, recipe), rows[0]):
                weighted[name] += share * getattr(recipe, name) * torch.stack([row[name] for row in rows]).mean()
        raw = torch.cat(fine)
        results = raw.clamp(0, 1)
        weighted["range"] = _RANGE * (raw - results).square().mean()
        return {**weighted, **self.judged_losses(step, results, [lesson.picture for lesson in lessons], random)}

    def examine(self, photos: Tensor, style: Image.Image) -> tuple[Tensor, dict[str, Tensor]]:
        picture, _ = fit_style(style, self.run.device)
        conditioning = self.generator.prepare(picture, None, self.retriever.taps(picture, self.recipe.codebook))
        paint = partial(self.generator.paint, style=conditioning, request=Request())
        results = torch.cat([paint(Content(photo), statistics=Memo()) for photo in photos.split(1)])
        ours, photo, wanted = (self.generator.encoder(one) for one in (results, photos, picture))
        style_loss = torch.stack([*map(losses.balanced_style_loss, ours, wanted)]).sum(0)
        return results, {"style": style_loss, "content": losses.content_loss(ours[-1], photo[-1])}


def _random_search(scale: int) -> Search:
    """Settings from all over the useful range. The larger pass searches sparsely, as a painting's last does."""
    balance, noise, piece_noise, calm, continuity, piece = torch.rand(6).tolist()
    return Search(
        balance=0.3 + 0.7 * balance,
        stride=1 + scale,
        noise=0.025 * noise,
        piece=4 + int(6 * piece),
        piece_noise=0.06 * piece_noise,
        calm=0.4 * calm,
        continuity=0.7 * continuity,
    )
