"""Train the generator."""

from dataclasses import asdict, fields
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
from PIL import Image
from torch import Tensor
from torch.func import functional_call

from aesstyler_cli.engine.backbones import load_vgg
from aesstyler_cli.engine.devices import place, to_image, to_tensor
from aesstyler_cli.engine.loading import encoder_id
from aesstyler_cli.engine.scorer import Scorer
from aesstyler_cli.engine.styles import fit_style, for_tanet
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import save_checkpoint
from aesstyler_cli.io.files import check_outputs
from aesstyler_cli.io.pictures import centre
from aesstyler_cli.io.sheets import Cell, draw_sheet
from aesstyler_cli.models.colour import palette, recolour
from aesstyler_cli.models.discriminator import Discriminator, critic_loss
from aesstyler_cli.models.encoder import ENCODERS
from aesstyler_cli.models.generator import Analysis, Architecture, Generator
from aesstyler_cli.models.layers import resized
from aesstyler_cli.training.data import Folder, random_crop
from aesstyler_cli.training.loop import Job, Run
from aesstyler_cli.training.objective import Objective, Reference
from aesstyler_cli.training.presets import GeneratorRecipe
from aesstyler_cli.training.sources import Sources
from aesstyler_cli.training.upgrades import bundled_start_id

_BOLDNESS_RANGE = 3.0  # the content loss's weight is divided by this at boldness 1, and multiplied at -1
_POOL = 4  # batches' worth of styles that take turns


class Target(NamedTuple):
    """A style, with all that the frozen networks have to say of it."""

    picture: Tensor
    analysis: Analysis
    reference: Reference


class GeneratorJob(Job):
    recipe: GeneratorRecipe

    def __init__(self, recipe: GeneratorRecipe, run: Run, contents: Path, styles: Path, sources: Sources) -> None:
        super().__init__(recipe, run)
        self.contents, self.styles = Folder(contents, run.reporter), Folder(styles, run.reporter)
        self.vgg = place(load_vgg(16, sources.vgg), run.device)
        self.objective = Objective(recipe, self.vgg)
        self._check_recipe()
        self.out = run.folder / "generator.safetensors"
        model, scorer = sources.model(recipe.encoder, self.vgg, run), Scorer(sources.scorer, run.device)
        check_outputs([self.out], [model.path])
        self.tanet, self.codebook = scorer.tanet, sources.entries(model, scorer, styles, run)

        torch.manual_seed(recipe.seed)  # loading may or may not have drawn numbers
        architecture = Architecture(**{field.name: getattr(recipe, field.name) for field in fields(Architecture)})
        self.generator = place(Generator(architecture), run.device)
        kept = {name: value for name, value in model.tensors.items() if sources.start or name.startswith("encoder.")}
        try:
            self.generator.load_state_dict(self.generator.state_dict() | kept)
        except RuntimeError as error:
            raise InputError(f"{model.path}: has another architecture than the preset's; choose its preset") from error
        self.generator.encoder.requires_grad_(False)
        self.discriminator = place(Discriminator(), run.device) if recipe.adversarial else None
        resting = recipe.adversarial > 0 and recipe.adversarial_every > 1
        self.has_idle_parameters = resting or not (recipe.phase1 and recipe.phase2 and recipe.phase3)
        start_id = bundled_start_id(run.folder, model) if sources.start == "bundled" else model.id
        self.inputs = {
            "contents": self.contents.fingerprint,
            "styles": self.styles.fingerprint,
            "encoder_id": encoder_id(model),
            "scorer_id": scorer.checkpoint.id,
            "codebook_id": self.codebook.id,
            "start_id": start_id if sources.start else None,
        }
        self._pooled = lru_cache(2 * _POOL * recipe.batch * len(recipe.scales) if recipe.reuse > 1 else 0)(self._drawn)

    def _check_recipe(self) -> None:
        recipe = self.recipe
        encoder = ENCODERS.get(recipe.encoder)
        levels = len(encoder.widths) if encoder else 0
        rules = {
            "encoder must be slim or vgg": encoder,
            "style_loss must be balanced or classic": recipe.style_loss in ("balanced", "classic"),
            "layers must be from relu1_1 to relu5_3": self.objective.layers <= {*self.vgg.names},
            "scales must be from 0.25 to 1": all(0.25 <= scale <= 1 for scale in recipe.scales),
            "loss_size must be at least 32": recipe.loss_size >= 32,
            f"widths must be {levels + 1} numbers above 0": len(recipe.widths) == levels + 1 and all(recipe.widths),
            f"attended must be {levels - 1} or {levels}": recipe.attended in (levels - 1, levels),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise InputError(f"--set: {broken[0]}")

    def groups(self) -> list[dict[str, Any]]:
        decoder = self.generator.decoder
        layers = (decoder.down[1:], decoder.guides, decoder.bottom, decoder.narrow, decoder.up)
        hidden = dict.fromkeys(p for layer in layers for p in layer.parameters() if p.ndim == 4 and self.recipe.muon)
        groups: list[dict[str, Any]] = [
            {"params": [p for p in self.generator.parameters() if p.requires_grad and p not in hidden]}
        ]
        if hidden:
            groups.append({"params": list(hidden), "lr": self.recipe.muon, "muon": True})
        if self.discriminator:
            groups.append({"params": list(self.discriminator.parameters()), "lr": 1e-4, "betas": (0.0, 0.9)})
        return groups

    @torch.no_grad()
    def _target(self, image: Image.Image, scale: float) -> Target:
        picture, _ = fit_style(image, self.run.device)
        analysis = self.generator.analyse(picture, self.tanet.apnet(for_tanet(picture)), self.codebook)
        return Target(picture, analysis, self.objective.reference(picture, scale))

    def _drawn(self, scale: float, *key: int) -> Target:
        random = self.random(*key)
        image = self.styles.pick(random)
        return self._target(image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if random.random() < 0.5 else image, scale)

    def _paint(self, photos: Tensor, targets: list[Target], boldness: Tensor) -> Tensor:
        styles = [self.generator.prepare(target.analysis) for target in targets]
        recoloured = [recolour(p, palette(p), style.palette) for p, style in zip(photos.split(1), styles, strict=True)]
        return self.generator(torch.cat(recoloured), styles, boldness[:, None])

    def forward(self, step: int) -> dict[str, Tensor]:
        recipe, random, device = self.recipe, self.random(step), self.run.device
        visit, turn = divmod(step, len(recipe.scales))
        scale, (lap, group) = recipe.scales[turn], divmod(visit, _POOL)
        slots = range(group * recipe.batch, (group + 1) * recipe.batch)
        targets = [self._pooled(scale, 1 + turn, slot, (lap + slot) // recipe.reuse) for slot in slots]
        side = round(recipe.loss_size / scale)
        crops = [random_crop(self.contents.pick(random), side, random.uniform(288, 400), random) for _ in slots]
        photos = to_tensor(crops, device)
        boldness = torch.tensor(random.triangular(-1, 0, 1, recipe.batch), dtype=torch.float32, device=device)

        raw = self._paint(photos, targets, boldness)
        results = raw.clamp(0, 1)
        terms = self.objective.terms(results, photos, [target.reference for target in targets])
        if recipe.content:
            terms["content"] = terms["content"] * _BOLDNESS_RANGE**-boldness
        weighted = {name: getattr(recipe, name) * term.mean() for name, term in terms.items()}
        weighted["range"] = 10 * (raw - results).square().mean()  # clamping alone would give these no gradient

        judged = results[: recipe.judged]
        if recipe.aesthetic and step % recipe.aesthetic_every == 0:
            # Shrunk at random: shown its exact pixels, the generator learns a fine pattern that fools TANet.
            shrunk = resized(judged, tuple(round(side * random.uniform(0.45, 0.7)) for _ in range(2)))
            ugliness = 1 - self.tanet(for_tanet(shrunk)).mean()
            weighted["aesthetic"] = recipe.aesthetic * recipe.aesthetic_every * ugliness
        if self.discriminator and (step + 2) % recipe.adversarial_every == 0:
            real = [
                random_crop(to_image(t.picture), side, min(t.picture.shape[2:]), random)
                for t in targets[: recipe.judged]
            ]
            weighted["critic"] = critic_loss(self.discriminator, to_tensor(real, device), judged.detach())
            frozen = {name: value.detach() for name, value in self.discriminator.named_parameters()}
            realism = functional_call(self.discriminator, frozen, (judged,)).mean()
            weighted["adversarial"] = -recipe.adversarial * recipe.adversarial_every * realism
        return weighted

    def review(self) -> tuple[dict[str, float], Image.Image]:
        photos = [centre(photo, 384) for photo in self.contents.examples(4)]
        batch, scale = to_tensor(photos, self.run.device), self.recipe.scales[0]
        sheet: list[list[Cell]] = [[None, *((photo, "") for photo in photos)]]
        figures = []
        for style in self.styles.examples(4):
            targets = [self._target(style, scale)] * len(photos)
            results = self._paint(batch, targets, batch.new_zeros(len(photos))).clamp(0, 1)
            figures.append(
                self.objective.terms(results, batch, [t.reference for t in targets])
                | {"score": self.tanet(for_tanet(results))}
            )
            sheet.append([(style, ""), *((to_image(result), "") for result in results.split(1))])
        return {name: torch.cat([row[name] for row in figures]).mean().item() for name in figures[0]}, draw_sheet(
            sheet, 384
        )

    def export(self, trained_with: dict[str, Any]) -> None:
        architecture = asdict(self.generator.architecture)
        save_checkpoint(self.out, "generator", self.generator.state_dict(), architecture, trained_with)
