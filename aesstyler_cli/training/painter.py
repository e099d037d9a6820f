"""Train the painter's decoder, and the two phases that guide it.

Matching takes no gradient and costs more than a step, so each batch serves several steps of a round.
"""

from collections.abc import Iterable
from copy import deepcopy
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor
from torch.utils._pytree import tree_map

from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.engine.styles import fit_style
from aesstyler_cli.io.pictures import resize, scaled
from aesstyler_cli.models import losses
from aesstyler_cli.models.layers import for_tanet, pooled
from aesstyler_cli.models.painter.conditioning import StyleConditioning
from aesstyler_cli.models.painter.generator import Painter
from aesstyler_cli.models.painter.objective import loss_terms
from aesstyler_cli.models.painter.passes import (
    decode,
)
from aesstyler_cli.models.painting import Content, Memo, Request
from aesstyler_cli.models.tanet import TAPS
from aesstyler_cli.training.augmentation import vary_medium
from aesstyler_cli.training.examples import Example, StyleCrop, make_example
from aesstyler_cli.training.generator import GeneratorJob
from aesstyler_cli.training.guidance import STUDY_SHRINK, Study, guidance_losses
from aesstyler_cli.training.loop import Run
from aesstyler_cli.training.presets import PainterRecipe
from aesstyler_cli.training.sources import Sources

_ROUND = 40  # batches: enough that the decoder cannot learn them by heart
_STUDIES = 20  # whole paintings in a round, from which guidance learns
_STUDY_SIDES = 224, 352  # their long sides
_GUIDANCE_RATE = 1.5  # its learning rate, in the decoder's
_STYLES = 64  # crops that take turns, since preparing one costs more than using it
_RANGE = 10.0  # the weight on values beyond 0 to 1, to which clamping alone would give no gradient
_CHECKER, _CHECKER_SIDE = 200.0, 8  # the weight on a checkerboard, and the squares over which it must hold to be one


def _checkerboard(change: Tensor) -> Tensor:
    """How far the four pixels of the decoder's squares differ on average. The encoder cannot see it, but people can."""
    pixels = pooled(F.pixel_unshuffle(change, 2), _CHECKER_SIDE).unflatten(1, (3, 4))
    return pixels.var(2).mean()


class PainterJob(GeneratorJob):
    recipe: PainterRecipe
    network = Painter

    def __init__(self, recipe: PainterRecipe, run: Run, contents: Path, styles: Path, sources: Sources) -> None:
        super().__init__(recipe, run, contents, styles, sources)
        self.full_precision = partial(torch.autocast, run.device.type, enabled=False)
        # The generator as it was when the round began. The run's state holds it, so a round can be made again.
        self.former = deepcopy(self.generator)
        self.has_idle_parameters = True
        self._style_at, self._batch_at = lru_cache(2 * _STYLES)(self._style), lru_cache(_ROUND)(self._batch)
        self._study_at = lru_cache(_ROUND)(self._study)

    def rules(self) -> dict[str, object]:
        recipe = self.recipe
        return {
            "encoder must be pyramid; the collage and full presets take the others": recipe.encoder == "pyramid",
            "loss_size must be a multiple of 16, from 48": recipe.loss_size % 16 == 0 and recipe.loss_size >= 48,
            "widths must be 3 numbers above 0": len(recipe.widths) == 3 and all(recipe.widths),
        }

    def hidden_weights(self) -> Iterable[Tensor]:
        decoder = self.generator.decoder
        return [weight for part in (decoder.join, decoder.up, decoder.middle) for weight in part.parameters()]

    def groups(self) -> list[dict[str, Any]]:
        """Guidance has fewer steps to learn in than the decoder, so it takes larger ones."""
        shared, *others = super().groups()
        decoder = set(self.generator.decoder.parameters())
        guidance = [weight for weight in shared["params"] if weight not in decoder]
        shared["params"] = [weight for weight in shared["params"] if weight in decoder]
        return [shared, {"params": guidance, "lr": _GUIDANCE_RATE * self.recipe.learning_rate}, *others]

    @torch.no_grad()
    def _style(self, *key: int) -> StyleCrop:
        random = self.random(*key)
        return StyleCrop(self.former, self.styles.pick(random), self.recipe.loss_size, random)

    @torch.no_grad()
    def _batch(self, number: int) -> Example:
        """It follows from its number and from `former`."""
        recipe, random, examples = self.recipe, self.random(2, number), []
        for count in range(number * recipe.batch, (number + 1) * recipe.batch):
            lap, slot = divmod(count, _STYLES)
            style = self._style_at(1, slot, (lap + slot) // recipe.reuse)
            examples.append(make_example(self.former, self.contents.pick(random), recipe.loss_size, style, random))
        return tree_map(lambda *parts: torch.cat(parts), *examples)

    @torch.no_grad()
    def _study(self, *key: int) -> Study:
        random, device = self.random(5, *key), self.run.device
        with self.full_precision():
            picture, _ = fit_style(vary_medium(self.styles.pick(random), random), device, 1 / STUDY_SHRINK)
            image = self.contents.pick(random)
            photo = to_tensor(
                [resize(image, scaled(image.size, random.uniform(*_STUDY_SIDES) / max(image.size)))], device
            )
            taps = self.retriever.taps(picture, self.recipe.codebook)
            style = StyleConditioning(picture, None, self.former.encoder, None)
            painting = self.former.paint(Content(photo), style, Request(quality="fast"), Memo())
        return Study(painting, style, taps, self.tanet.trunk(for_tanet(picture), TAPS[0]))

    def forward(self, step: int) -> dict[str, Tensor]:
        recipe = self.recipe
        round_, turn = divmod(step, _ROUND * recipe.repeats)
        if turn == 0:
            self.former.load_state_dict(self.generator.state_dict())
        seen, targets, styles = self._batch_at(round_ * _ROUND + turn % _ROUND)
        raw = decode(self.generator.decoder, seen)
        levels = self.generator.encoder(raw)
        with self.full_precision():
            terms = loss_terms(levels, raw, targets, recipe.style_loss, recipe.detach)
        weighted = {name: getattr(recipe, name) * term for name, term in terms.items() if getattr(recipe, name)}
        results = raw.clamp(0, 1)
        weighted["range"] = _RANGE * (raw - results).square().mean()
        weighted["checker"] = _CHECKER * _checkerboard(raw - seen.picture)
        guided = recipe.aesthetic and recipe.phase2 and step >= recipe.aesthetic_from * recipe.steps
        if guided and turn % recipe.aesthetic_every == 0:
            count = turn // recipe.aesthetic_every
            study = self._study_at(round_, count % _STUDIES)
            study = study._replace(painting=study.painting.flip(3)) if count // _STUDIES % 2 else study
            guiding = guidance_losses(self.generator, self.tanet, study, int(self.random(4, step).integers(len(TAPS))))
            weighted |= {name: recipe.aesthetic * loss for name, loss in guiding.items()}
        return weighted | self.adversarial_losses(step, results, styles.split(1), self.random(3, step))

    def examine(self, photos: Tensor, style: Image.Image) -> tuple[Tensor, dict[str, Tensor]]:
        picture, _ = fit_style(style, self.run.device)
        conditioning = self.generator.prepare(picture, None, self.retriever.taps(picture, self.recipe.codebook))
        paint = partial(self.generator.paint, style=conditioning, request=Request())
        results = torch.cat([paint(Content(photo), statistics=Memo()) for photo in photos.split(1)])
        ours, photo, wanted = (self.generator.encoder(one) for one in (results, photos, picture))
        style_loss = torch.stack([*map(losses.balanced_style_loss, ours, wanted, strict=True)]).sum(0)
        return results, {"style": style_loss, "content": losses.content_loss(ours[-1], photo[-1])}
