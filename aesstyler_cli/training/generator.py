"""What training a generator involves, whatever its architecture."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.func import functional_call

from aesstyler_cli.engine.devices import to_device, to_image, to_tensor
from aesstyler_cli.engine.loading import encoder_id
from aesstyler_cli.engine.scorer import Scorer
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import Checkpoint, save_checkpoint
from aesstyler_cli.io.pictures import centre
from aesstyler_cli.io.sheets import Cell, draw_sheet
from aesstyler_cli.models.discriminator import Discriminator, critic_loss
from aesstyler_cli.models.layers import for_tanet, resized
from aesstyler_cli.training.data import Folder, random_crop
from aesstyler_cli.training.loop import Job, Run
from aesstyler_cli.training.muon import parameter_groups
from aesstyler_cli.training.presets import GeneratorRecipe
from aesstyler_cli.training.sources import Sources

_SHEET_SIDE, _SHEET_PICTURES = 384, 4


class GeneratorJob(Job):
    recipe: GeneratorRecipe
    network: Any  # the generator's class, which has its `Architecture`

    def __init__(self, recipe: GeneratorRecipe, run: Run, contents: Path, styles: Path, sources: Sources) -> None:
        super().__init__(recipe, run)
        rules = self.rules() | {"style_loss must be balanced or classic": recipe.style_loss in ("balanced", "classic")}
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise InputError(f"--set: {broken[0]}")
        self.contents, self.styles = Folder(contents, run.reporter), Folder(styles, run.reporter)
        self.out = run.folder / "generator.safetensors"
        start, scorer = sources.starting_point(recipe.encoder, run), Scorer(sources.scorer, run.device)
        model = start.model
        self.tanet, self.retriever = scorer.tanet, sources.retriever(model, scorer, styles, run)

        torch.manual_seed(recipe.seed)  # loading may or may not have drawn numbers
        architecture = self.network.Architecture
        settings = {field.name: getattr(recipe, field.name) for field in fields(architecture)}
        self.generator = to_device(self.network(architecture(**settings)), run.device)
        self._start_from(model, start.whole)
        self.discriminator = to_device(Discriminator(), run.device) if recipe.adversarial else None
        resting = recipe.adversarial > 0 and recipe.adversarial_every > 1
        self.has_idle_parameters = resting or not (recipe.phase1 and recipe.phase2 and recipe.phase3)
        self.inputs = {
            "contents": self.contents.fingerprint,
            "styles": self.styles.fingerprint,
            "encoder_id": encoder_id(model),
            "scorer_id": scorer.checkpoint.id,
            "codebook_id": self.retriever.codebook.id,
            "start_id": start.id,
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

    def groups(self) -> list[dict[str, Any]]:
        groups = parameter_groups(self.generator, self.hidden_weights(), self.recipe.muon)
        if self.discriminator:
            groups.append({"params": list(self.discriminator.parameters()), "lr": 1e-4, "betas": (0.0, 0.9)})
        return groups

    def judged_losses(
        self, step: int, results: Tensor, styles: Sequence[Tensor], random: np.random.Generator
    ) -> dict[str, Tensor]:
        """The aesthetic and adversarial losses, weighted, on the steps that have them."""
        recipe, weighted = self.recipe, {}
        judged, side = results[: recipe.judged], results.shape[2]
        if recipe.aesthetic and step % recipe.aesthetic_every == 0:
            # Shrunk at random: shown its exact pixels, the generator learns a fine pattern that fools TANet.
            shrunk = resized(judged, tuple(round(side * random.uniform(0.45, 0.7)) for _ in range(2)))
            ugliness = 1 - self.tanet(for_tanet(shrunk)).mean()
            weighted["aesthetic"] = recipe.aesthetic * recipe.aesthetic_every * ugliness
        if self.discriminator and (step + 2) % recipe.adversarial_every == 0:
            real = [random_crop(to_image(one), side, min(one.shape[2:]), random) for one in styles[: recipe.judged]]
            weighted["critic"] = critic_loss(self.discriminator, to_tensor(real, self.run.device), judged.detach())
            frozen = {name: value.detach() for name, value in self.discriminator.named_parameters()}
            realism = functional_call(self.discriminator, frozen, (judged,)).mean()
            weighted["adversarial"] = -recipe.adversarial * recipe.adversarial_every * realism
        return weighted

    def validate(self) -> tuple[dict[str, float], Image.Image]:
        photos = [centre(photo, _SHEET_SIDE) for photo in self.contents.examples(_SHEET_PICTURES)]
        sheet: list[list[Cell]] = [[None, *((photo, "") for photo in photos)]]
        figures = []
        for style in self.styles.examples(_SHEET_PICTURES):
            results, terms = self.examine(to_tensor(photos, self.run.device), style)
            figures.append(terms | {"score": self.tanet(for_tanet(results))})
            sheet.append([(style, ""), *((to_image(result), "") for result in results.split(1))])
        means = {name: torch.cat([row[name] for row in figures]).mean().item() for name in figures[0]}
        return means, draw_sheet(sheet, _SHEET_SIDE)

    def export(self, trained_with: dict[str, Any]) -> None:
        architecture = {"name": self.generator.name} | asdict(self.generator.architecture)
        save_checkpoint(self.out, "generator", self.generator.state_dict(), architecture, trained_with)
