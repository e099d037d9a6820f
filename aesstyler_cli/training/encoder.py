"""Distil an encoder from the principal components of VGG-16's features."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.engine.backbones import load_vgg
from aesstyler_cli.engine.devices import to_device, to_tensor
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import Weights, save_checkpoint
from aesstyler_cli.io.pictures import centre
from aesstyler_cli.models.encoder import DISTILLED
from aesstyler_cli.models.layers import to_tokens
from aesstyler_cli.training.augmentation import vary_medium
from aesstyler_cli.training.data import Folder, random_crop
from aesstyler_cli.training.loop import Job, Run
from aesstyler_cli.training.muon import parameter_groups
from aesstyler_cli.training.presets import EncoderRecipe

_POOL = 200  # batches that take turns, where they are reused
_COMPONENT_PIXELS = 96 * 128 * 128  # from which the principal components are found


class EncoderJob(Job):
    recipe: EncoderRecipe

    def __init__(self, recipe: EncoderRecipe, run: Run, contents: Path, styles: Path, vgg: Weights) -> None:
        super().__init__(recipe, run)
        if recipe.encoder not in DISTILLED or recipe.side % 8:
            raise InputError(f"--set: encoder must be {' or '.join(DISTILLED)}, and side a multiple of 8")
        self.folders = [Folder(root, run.reporter) for root in (contents, styles)]
        self.inputs = {"contents": self.folders[0].fingerprint, "styles": self.folders[1].fingerprint}
        self.encoder = to_device(DISTILLED[recipe.encoder](), run.device)
        self.vgg = to_device(load_vgg(16, vgg), run.device)
        if recipe.encoder == "pyramid":  # so that the student learns to see no frame around a picture
            for conv in self.vgg.features.values():
                conv.padding_mode = "replicate"  # type: ignore[assignment]
        random = np.random.default_rng(recipe.seed)  # every process must find the same components
        samples = [self._teach(self._crops(8, random)) for _ in range(_COMPONENT_PIXELS // (8 * recipe.side**2) or 1)]
        self.components = [
            _components(torch.cat(level).flatten(0, 1), width)
            for level, width in zip(zip(*samples, strict=True), self.encoder.widths, strict=True)
        ]
        self._pooled = lru_cache(2 * _POOL if recipe.reuse > 1 else 0)(self._lesson)

    def groups(self) -> list[dict[str, Any]]:
        hidden = [weight for weight in self.encoder.stages.parameters() if weight.ndim == 4][1:]
        return parameter_groups(self.encoder, hidden, self.recipe.muon)

    def _crops(self, count: int, random: np.random.Generator) -> Tensor:
        pictures = [self.folders[index % 2].pick(random) for index in range(count)]
        if self.recipe.encoder == "slim":
            crops = [random_crop(one, self.recipe.side, random.uniform(256, 400), random) for one in pictures]
        else:  # the painter also looks at pictures a quarter of their size
            crops = [random_crop(one, self.recipe.side, random.uniform(100, 400), random) for one in pictures]
            crops = [vary_medium(crop, random) for crop in crops]
        return to_tensor(crops, self.run.device)

    def _teach(self, pictures: Tensor) -> list[Tensor]:
        return [to_tokens(level).float() for level in self.encoder.teacher(self.vgg, pictures)]

    def _targets(self, pictures: Tensor) -> list[Tensor]:
        levels = zip(self._teach(pictures), self.components, strict=True)
        return [(level - mean) @ basis for level, (mean, basis) in levels]

    def _lesson(self, *key: int) -> tuple[Tensor, list[Tensor]]:
        pictures = self._crops(self.recipe.batch, self.random(*key))
        return pictures, self._targets(pictures)

    def _errors(self, pictures: Tensor, targets: list[Tensor]) -> dict[str, Tensor]:
        levels = zip(self.encoder.layers, self.encoder(pictures), targets, strict=True)
        return {name: F.mse_loss(to_tokens(ours).float(), theirs.float()) for name, ours, theirs in levels}

    def forward(self, step: int) -> dict[str, Tensor]:
        lap, slot = divmod(step, _POOL)
        key = (slot, (lap + slot) // self.recipe.reuse) if self.recipe.reuse > 1 else (step,)
        return self._errors(*self._pooled(*key))

    def validate(self) -> tuple[dict[str, float], None]:
        pictures = [centre(picture, 256) for folder in self.folders for picture in folder.examples(4)]
        batch = to_tensor(pictures, self.run.device)
        errors = self._errors(batch, self._targets(batch))
        return {f"{name}_error": error.item() for name, error in errors.items()}, None

    def export(self, trained_with: dict[str, Any]) -> None:
        tensors, architecture = self.encoder.state_dict(prefix="encoder."), {"encoder": self.recipe.encoder}
        save_checkpoint(self.run.folder / "encoder.safetensors", "encoder", tensors, architecture, trained_with)


def _components(samples: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The mean, and the leading directions scaled so that the projections' mean variance is 1."""
    variances, directions = torch.linalg.eigh(samples.T.cov().cpu())
    basis = directions.flip(1)[:, :count] / variances[-count:].mean().sqrt()
    return samples.mean(0), basis.to(samples.device)
