"""The collage generator's losses that compare a result with its style and its photo."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from aesstyler_cli.models import losses
from aesstyler_cli.models.layers import resized
from aesstyler_cli.models.vgg import VGG
from aesstyler_cli.training.presets import CollageRecipe


class LossTargets(NamedTuple):
    """What those losses need of a style."""

    picture: Tensor
    grams: dict[str, Tensor]
    moments: dict[str, Tensor]
    features: dict[str, Tensor]


class Objective:
    def __init__(self, recipe: CollageRecipe, vgg: VGG) -> None:
        self.recipe, self.vgg = recipe, vgg
        self.moment_layers = recipe.moment_layers if recipe.moments else ()
        self.local_layers = recipe.local_layers if recipe.local else ()
        self.gram_layers = sorted({*recipe.style_layers, *self.moment_layers})
        self.layers = {*self.gram_layers, *self.local_layers, *recipe.content_layers}

    def targets(self, style: Tensor, scale: float) -> LossTargets:
        """Of a style `[1,3,H,W]`, shrunk by `scale` as the results will be."""
        style = resized(style, tuple(round(side * scale) for side in style.shape[2:]))
        features = self.vgg(style, list(self.layers))
        return LossTargets(style, *self._statistics(features), {layer: features[layer] for layer in self.local_layers})

    def _statistics(self, features: dict[str, Tensor]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        grams = {layer: losses.gram(features[layer]) for layer in self.gram_layers}
        return grams, {layer: losses.gram_moments(features[layer], grams[layer]) for layer in self.moment_layers}

    def terms(self, results: Tensor, photos: Tensor, styles: Sequence[LossTargets]) -> dict[str, Tensor]:
        """Each loss as `[B]`, unweighted and summed over its layers. `results` and `photos` are `[B,3,H,W]`."""
        recipe = self.recipe
        results, photos = (resized(x, (recipe.loss_size, recipe.loss_size)) for x in (results, photos))
        ours = self.vgg(results, list(self.layers))
        grams, our_moments = self._statistics(ours)
        with torch.no_grad():
            theirs = self.vgg(photos, (*self.local_layers, *recipe.content_layers))

        def style(layer: str) -> Tensor:
            wanted = torch.cat([one.grams[layer] for one in styles])
            if recipe.style_loss == "classic" and not recipe.classic_by_area:
                return losses.gram_loss(grams[layer], wanted)
            bounds = losses.style_loss_bounds(grams[layer], wanted, ours[layer][0, 0].numel())
            return bounds.balanced(recipe.detach) if recipe.style_loss == "balanced" else bounds.classic

        def moments(layer: str) -> Tensor:
            return losses.moment_loss(our_moments[layer], torch.cat([one.moments[layer] for one in styles]))

        def local(layer: str) -> Tensor:
            features = (one.features[layer] for one in styles)
            return torch.cat(
                [*map(losses.local_feature_loss, ours[layer].split(1), theirs[layer].split(1), features, strict=True)]
            )

        terms = {
            "style": [*map(style, recipe.style_layers)],
            "moments": [*map(moments, self.moment_layers)],
            "local": [*map(local, self.local_layers)],
            "content": [losses.content_loss(ours[layer], theirs[layer]) for layer in recipe.content_layers],
            "colour": [
                torch.cat([*map(losses.colour_loss, results.split(1), (one.picture for one in styles), strict=True)])
            ],
        }
        return {name: torch.stack(layers).sum(0) for name, layers in terms.items() if getattr(recipe, name)}
