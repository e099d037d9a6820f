"""Train the collage generator."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine.backbones import load_vgg
from aesstyler_cli.engine.devices import to_device, to_tensor
from aesstyler_cli.engine.styles import fit_style
from aesstyler_cli.models.collage.generator import CollageGenerator, StyleFeatures, transfer_colour
from aesstyler_cli.models.colour import colour_stats
from aesstyler_cli.models.encoder import ENCODERS
from aesstyler_cli.models.layers import for_tanet, resized
from aesstyler_cli.training.collage_objective import LossTargets, Objective
from aesstyler_cli.training.data import random_crop
from aesstyler_cli.training.generator import GeneratorJob
from aesstyler_cli.training.loop import Run
from aesstyler_cli.training.presets import CollageRecipe
from aesstyler_cli.training.sources import Sources

_BOLDNESS_RANGE = 3.0  # the content loss's weight is divided by this at boldness 1, and multiplied at -1
_POOL = 4  # batches' worth of styles that take turns
_SHORT_SIDES = 288, 400  # to which a photo is scaled before it is cropped
_RANGE = 10  # the weight on values beyond 0 to 1, to which clamping alone would give no gradient


class Target(NamedTuple):
    """A style, with all that the frozen networks have to say of it."""

    picture: Tensor
    features: StyleFeatures
    loss_targets: LossTargets


class CollageJob(GeneratorJob):
    recipe: CollageRecipe
    network = CollageGenerator

    def __init__(self, recipe: CollageRecipe, run: Run, contents: Path, styles: Path, sources: Sources) -> None:
        vgg = to_device(load_vgg(16, sources.vgg), run.device)
        self.objective = Objective(recipe, vgg)
        super().__init__(recipe, run, contents, styles, sources)
        self._pooled = lru_cache(2 * _POOL * recipe.batch * len(recipe.scales) if recipe.reuse > 1 else 0)(self._drawn)

    def rules(self) -> dict[str, object]:
        recipe = self.recipe
        levels = len(ENCODERS[recipe.encoder].widths) if recipe.encoder in ("slim", "vgg") else 0
        return {
            "encoder must be slim or vgg": levels,
            "layers must be from relu1_1 to relu5_3": self.objective.layers <= {*self.objective.vgg.names},
            "scales must be from 0.25 to 1": all(0.25 <= scale <= 1 for scale in recipe.scales),
            "loss_size must be at least 32": recipe.loss_size >= 32,
            f"widths must be {levels + 1} numbers above 0": len(recipe.widths) == levels + 1 and all(recipe.widths),
            f"attended must be {levels - 1} or {levels}": recipe.attended in (levels - 1, levels),
        }

    def hidden_weights(self) -> Iterable[Tensor]:
        decoder = self.generator.decoder
        layers = (decoder.down[1:], decoder.guides, decoder.bottom, decoder.narrow, decoder.up)
        return [weight for layer in layers for weight in layer.parameters()]

    @torch.no_grad()
    def _target(self, image: Image.Image, scale: float) -> Target:
        picture, _ = fit_style(image, self.run.device)
        features = self.generator.analyse(picture, None, self.retriever.taps(picture, self.recipe.codebook))
        return Target(picture, features, self.objective.targets(picture, scale))

    def _drawn(self, scale: float, *key: int) -> Target:
        random = self.random(*key)
        image = self.styles.pick(random)
        return self._target(image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if random.random() < 0.5 else image, scale)

    def _paint(self, photos: Tensor, targets: list[Target], boldness: Tensor) -> Tensor:
        styles = [self.generator.condition(target.features) for target in targets]
        recoloured = [
            transfer_colour(p, colour_stats(p), style.colours) for p, style in zip(photos.split(1), styles, strict=True)
        ]
        return self.generator(torch.cat(recoloured), styles, boldness[:, None])

    def forward(self, step: int) -> dict[str, Tensor]:
        recipe, random, device = self.recipe, self.random(step), self.run.device
        visit, turn = divmod(step, len(recipe.scales))
        scale, (lap, group) = recipe.scales[turn], divmod(visit, _POOL)
        slots = range(group * recipe.batch, (group + 1) * recipe.batch)
        # Each slot gets a new style every `reuse` laps, and not all in the same lap.
        targets = [self._pooled(scale, 1 + turn, slot, (lap + slot) // recipe.reuse) for slot in slots]
        side = round(recipe.loss_size / scale)
        crops = [random_crop(self.contents.pick(random), side, random.uniform(*_SHORT_SIDES), random) for _ in slots]
        photos = to_tensor(crops, device)
        boldness = torch.tensor(random.triangular(-1, 0, 1, recipe.batch), dtype=torch.float32, device=device)

        raw = self._paint(photos, targets, boldness)
        results = raw.clamp(0, 1)
        terms = self.objective.terms(results, photos, [target.loss_targets for target in targets])
        if recipe.content:
            terms["content"] = terms["content"] * _BOLDNESS_RANGE**-boldness
        weighted = {name: getattr(recipe, name) * term.mean() for name, term in terms.items()}
        weighted["range"] = _RANGE * (raw - results).square().mean()
        if recipe.aesthetic and step % recipe.aesthetic_every == 0:
            # Shrunk at random: shown its exact pixels, the generator learns a fine pattern that fools TANet.
            shrunk = resized(results[: recipe.judged], tuple(round(side * random.uniform(0.45, 0.7)) for _ in range(2)))
            ugliness = 1 - self.tanet(for_tanet(shrunk)).mean()
            weighted["aesthetic"] = recipe.aesthetic * recipe.aesthetic_every * ugliness
        return weighted | self.adversarial_losses(step, results, [target.picture for target in targets], random)

    def examine(self, photos: Tensor, style: Image.Image) -> tuple[Tensor, dict[str, Tensor]]:
        targets = [self._target(style, self.recipe.scales[0])] * len(photos)
        results = self._paint(photos, targets, photos.new_zeros(len(photos))).clamp(0, 1)
        return results, self.objective.terms(results, photos, [target.loss_targets for target in targets])
