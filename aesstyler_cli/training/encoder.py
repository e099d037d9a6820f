"""Distil the slim encoder from the principal components of VGG-16's features."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.engine.backbones import load_vgg
from aesstyler_cli.engine.devices import place, to_tensor
from aesstyler_cli.io.checkpoints import Weights, save_checkpoint
from aesstyler_cli.io.pictures import centre
from aesstyler_cli.models.encoder import SlimEncoder
from aesstyler_cli.models.layers import rows
from aesstyler_cli.training.data import Folder, random_crop
from aesstyler_cli.training.loop import Job, Run
from aesstyler_cli.training.presets import Recipe

_SIDE = 128


class EncoderJob(Job):
    def __init__(self, recipe: Recipe, run: Run, contents: Path, styles: Path, vgg: Weights) -> None:
        super().__init__(recipe, run)
        self.folders = [Folder(root, run.reporter) for root in (contents, styles)]
        self.inputs = {"contents": self.folders[0].fingerprint, "styles": self.folders[1].fingerprint}
        self.encoder = place(SlimEncoder(), run.device)
        self.vgg = place(load_vgg(16, vgg), run.device)
        random = np.random.default_rng(recipe.seed)  # every process must find the same components
        samples = [self._teach(self._crops(8, random)) for _ in range(12)]
        self.components = [
            _components(torch.cat(level).flatten(0, 1), width)
            for level, width in zip(zip(*samples, strict=True), SlimEncoder.widths, strict=True)
        ]

    def _crops(self, count: int, random: np.random.Generator) -> Tensor:
        pictures = [self.folders[index % 2].pick(random) for index in range(count)]
        return to_tensor([random_crop(p, _SIDE, random.uniform(256, 400), random) for p in pictures], self.run.device)

    def _teach(self, pictures: Tensor) -> list[Tensor]:
        """The square root keeps a few strong edges from owning the components."""
        return [rows(level).float().sqrt() for level in self.vgg(pictures, SlimEncoder.layers).values()]

    def _errors(self, pictures: Tensor) -> dict[str, Tensor]:
        levels = zip(SlimEncoder.layers, self.encoder(pictures), self._teach(pictures), self.components, strict=True)
        return {
            name: F.mse_loss(rows(ours).float(), ((theirs - mean) @ basis).float())
            for name, ours, theirs, (mean, basis) in levels
        }

    def forward(self, step: int) -> dict[str, Tensor]:
        return self._errors(self._crops(self.recipe.batch, self.random(step)))

    def review(self) -> tuple[dict[str, float], None]:
        pictures = [centre(picture, 256) for folder in self.folders for picture in folder.examples(4)]
        errors = self._errors(to_tensor(pictures, self.run.device))
        return {f"{name}_error": error.item() for name, error in errors.items()}, None

    def export(self, trained_with: dict[str, Any]) -> None:
        tensors = self.encoder.state_dict(prefix="encoder.")
        save_checkpoint(self.run.folder / "encoder.safetensors", "encoder", tensors, {"encoder": "slim"}, trained_with)


def _components(samples: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The mean, and the leading directions scaled so that the projections' mean variance is 1."""
    variances, directions = torch.linalg.eigh(samples.T.cov().cpu())
    basis = directions.flip(1)[:, :count] / variances[-count:].mean().sqrt()
    return samples.mean(0), basis.to(samples.device)
