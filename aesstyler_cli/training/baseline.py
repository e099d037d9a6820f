"""Train one of the four baselines, with the classic or the balanced style loss."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.engine.styles import fit_style
from aesstyler_cli.io.checkpoints import Checkpoint
from aesstyler_cli.models import losses
from aesstyler_cli.models.baselines.generator import LAYER, STRIDE, BaselineGenerator
from aesstyler_cli.models.baselines.transforms import TRANSFORMS
from aesstyler_cli.models.painting import Memo
from aesstyler_cli.training.baseline_presets import BaselineRecipe
from aesstyler_cli.training.data import random_crop
from aesstyler_cli.training.loop import Run
from aesstyler_cli.training.painting import PaintingJob
from aesstyler_cli.training.sources import Sources

_STYLE_LAYERS = losses.STYLE_LAYERS[16]
_SHORT_SIDES = (2.0, 3.2)  # of a picture, in crops: from the papers' half of the picture, to 256 px for crops of 80
_KEPT_CROPS = 2048  # 1024 of each kind take 2 GB at the presets' size
_PHOTO, _STYLE = 1, 2  # keys of the random streams, which a step's own key must not equal


class Crops(NamedTuple):
    pictures: Tensor  # [B,3,H,W]
    features: Tensor  # [B,256,H/4,W/4]
    targets: list[Tensor]  # a photo's features at the content layer, or a style's Gram matrix at each style layer


def _joined(crops: list[Crops]) -> Crops:
    pictures, features, targets = zip(*crops, strict=True)
    return Crops(torch.cat(pictures), torch.cat(features), [*map(torch.cat, zip(*targets, strict=True))])


class BaselineJob(PaintingJob):
    recipe: BaselineRecipe
    network = BaselineGenerator

    def __init__(self, recipe: BaselineRecipe, run: Run, contents: Path, styles: Path, sources: Sources) -> None:
        super().__init__(recipe, run, contents, styles, sources)
        self._pooled = lru_cache(_KEPT_CROPS)(self._drawn)

    def rules(self) -> dict[str, object]:
        recipe = self.recipe
        return {
            f"method must be one of {', '.join(TRANSFORMS)}": recipe.method in TRANSFORMS,
            "encoder must be vgg": recipe.encoder == "vgg",
            "widths must be 3 numbers above 0": len(recipe.widths) == 3 and all(recipe.widths),
            f"loss_size must be a multiple of {STRIDE}, from 32": recipe.loss_size >= 32
            and not recipe.loss_size % STRIDE,
        }

    def _start_from(self, model: Checkpoint, whole: bool) -> None:
        """Another method lends its encoder and its decoder."""
        if model.architecture.get("method", self.recipe.method) != self.recipe.method:
            lent = {name: tensor for name, tensor in model.tensors.items() if not name.startswith("transform.")}
            model = replace(model, tensors=lent | self.generator.transform.state_dict(prefix="transform."))
        super()._start_from(model, whole)

    def hidden_weights(self) -> Iterable[Tensor]:
        return self.generator.decoder[:-2].parameters()  # all but the last convolution and its sigmoid

    @torch.no_grad()
    def _analysed(self, kind: int, pictures: Tensor) -> Crops:
        layers = _STYLE_LAYERS if kind == _STYLE else (losses.CONTENT_LAYER,)
        found = self.generator.encoder.vgg(pictures, (LAYER, *layers))
        targets = [losses.gram(found[layer]) if kind == _STYLE else found[layer] for layer in layers]
        return Crops(pictures, found[LAYER], targets)

    def _drawn(self, kind: int, index: int) -> Crops:
        random, side = self.random(index, kind), self.recipe.loss_size
        image = (self.styles if kind == _STYLE else self.contents).pick(random)
        crop = random_crop(image, side, side * random.uniform(*_SHORT_SIDES), random)
        return self._analysed(kind, to_tensor([crop], self.run.device))

    def _batch(self, kind: int, indices: list[int]) -> Crops:
        return _joined([self._pooled(kind, index) for index in indices])

    def _paint(self, contents: Tensor, styles: Tensor) -> Tensor:
        return self.generator(contents, self.generator.condition(styles), Memo())

    def _terms(self, results: Tensor, photos: Crops, styles: Crops) -> dict[str, Tensor]:
        """Each picture's losses, unweighted. The style loss is summed over its layers."""
        ours = self.generator.encoder.vgg(results, (*_STYLE_LAYERS, losses.CONTENT_LAYER))
        grams = zip((losses.gram(ours[layer]) for layer in _STYLE_LAYERS), styles.targets, strict=True)
        if self.recipe.style_loss == "classic":
            style = [losses.gram_loss(*pair) for pair in grams]
        else:
            style = [losses.style_loss_bounds(*pair).balanced(self.recipe.detach) for pair in grams]
        return {
            self.recipe.style_loss: torch.stack(style).sum(0),
            "content": losses.content_loss(ours[losses.CONTENT_LAYER], *photos.targets),
            "colour": losses.colour_loss(results, styles.pictures),
        }

    def forward(self, step: int) -> dict[str, Tensor]:
        recipe = self.recipe
        indices = self.random(step).integers(recipe.crops, size=(2, recipe.batch)).tolist()
        if step < recipe.identity_steps:  # a picture in its own style is itself, as in SANet's identity loss
            crops = self._batch(_STYLE if step % 2 else _PHOTO, indices[0])
            return {"identity": F.l1_loss(self._paint(crops.features, crops.features), crops.pictures)}
        photos, styles = map(self._batch, (_PHOTO, _STYLE), indices, strict=True)
        terms = self._terms(self._paint(photos.features, styles.features), photos, styles)
        return {name: getattr(recipe, name) * term.mean() for name, term in terms.items()}

    def examine(self, photos: Tensor, style: Image.Image) -> tuple[Tensor, dict[str, Tensor]]:
        contents = self._analysed(_PHOTO, photos)
        styles = _joined([self._analysed(_STYLE, fit_style(style, self.run.device)[0])] * len(photos))
        results = self._paint(contents.features, styles.features)
        return results, self._terms(results, contents, styles)
