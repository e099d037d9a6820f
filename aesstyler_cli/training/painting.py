"""What training any network that paints involves: its pictures, its first weights, its validation and its file."""

from collections.abc import Iterable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine.devices import to_device, to_image, to_tensor
from aesstyler_cli.engine.loading import encoder_id
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import Checkpoint, save_checkpoint
from aesstyler_cli.io.pictures import centre
from aesstyler_cli.io.sheets import Cell, draw_sheet
from aesstyler_cli.training.data import Folder
from aesstyler_cli.training.loop import Job, Run
from aesstyler_cli.training.muon import parameter_groups
from aesstyler_cli.training.sources import PaintingRecipe, Sources

_SHEET_SIDE, _SHEET_PICTURES = 384, 4


class PaintingJob(Job):
    recipe: PaintingRecipe
    network: Any  # the generator's class, which has its `Architecture`

    def __init__(self, recipe: PaintingRecipe, run: Run, contents: Path, styles: Path, sources: Sources) -> None:
        super().__init__(recipe, run)
        rules = self.rules() | {"style_loss must be balanced or classic": recipe.style_loss in ("balanced", "classic")}
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise InputError(f"--set: {broken[0]}")
        self.contents, self.styles = Folder(contents, run.reporter), Folder(styles, run.reporter)
        self.out = run.folder / "generator.safetensors"
        self.start = sources.starting_point(recipe.encoder, run)

        torch.manual_seed(recipe.seed)  # loading may or may not have drawn numbers
        architecture = self.network.Architecture
        settings = {field.name: getattr(recipe, field.name) for field in fields(architecture)}
        self.generator = to_device(self.network(architecture(**settings)), run.device)
        self._start_from(self.start.model, self.start.whole)
        self.inputs = {
            "contents": self.contents.fingerprint,
            "styles": self.styles.fingerprint,
            "encoder_id": encoder_id(self.start.model),
            "start_id": self.start.id,
        }

    def _start_from(self, model: Checkpoint, whole: bool) -> None:
        network, prefix = (self.generator, "") if whole else (self.generator.encoder, "encoder.")
        try:
            network.load_state_dict(
                {k.removeprefix(prefix): v for k, v in model.tensors.items() if k.startswith(prefix)}
            )
        except RuntimeError as error:
            raise InputError(f"{model.path}: has another architecture than the preset's; choose its preset") from error
        self.generator.encoder.requires_grad_(False)

    def rules(self) -> dict[str, object]:
        """What the architecture asks of a recipe, and whether each holds."""
        raise NotImplementedError

    def hidden_weights(self) -> Iterable[Tensor]:
        raise NotImplementedError

    def examine(self, photos: Tensor, style: Image.Image) -> tuple[Tensor, dict[str, Tensor]]:
        """Whole photos painted as users would paint them, and each one's losses."""
        raise NotImplementedError

    def scores(self, results: Tensor) -> dict[str, Tensor]:
        """Figures for each result, beside its losses."""
        return {}

    def groups(self) -> list[dict[str, Any]]:
        return parameter_groups(self.generator, self.hidden_weights(), self.recipe.muon)

    def validate(self) -> tuple[dict[str, float], Image.Image]:
        photos = [centre(photo, _SHEET_SIDE) for photo in self.contents.examples(_SHEET_PICTURES)]
        sheet: list[list[Cell]] = [[None, *((photo, "") for photo in photos)]]
        figures = []
        for style in self.styles.examples(_SHEET_PICTURES):
            results, terms = self.examine(to_tensor(photos, self.run.device), style)
            figures.append(terms | self.scores(results))
            sheet.append([(style, ""), *((to_image(result), "") for result in results.split(1))])
        means = {name: torch.cat([row[name] for row in figures]).mean().item() for name in figures[0]}
        return means, draw_sheet(sheet, _SHEET_SIDE)

    def export(self, trained_with: dict[str, Any]) -> None:
        architecture = {"name": self.generator.name} | asdict(self.generator.architecture)
        save_checkpoint(self.out, "generator", self.generator.state_dict(), architecture, trained_with)
