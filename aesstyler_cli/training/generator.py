"""What training AesStyler's own generators adds: the codebook, the aesthetic loss and the discriminator."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor
from torch.func import functional_call

from aesstyler_cli.engine.devices import to_device, to_image, to_tensor
from aesstyler_cli.engine.scorer import Scorer
from aesstyler_cli.models.discriminator import Discriminator, critic_loss
from aesstyler_cli.models.layers import for_tanet
from aesstyler_cli.training.data import random_crop
from aesstyler_cli.training.loop import Run
from aesstyler_cli.training.painting import PaintingJob
from aesstyler_cli.training.presets import GeneratorRecipe
from aesstyler_cli.training.sources import Sources


class GeneratorJob(PaintingJob):
    recipe: GeneratorRecipe

    def __init__(self, recipe: GeneratorRecipe, run: Run, contents: Path, styles: Path, sources: Sources) -> None:
        super().__init__(recipe, run, contents, styles, sources)
        self.discriminator = to_device(Discriminator(), run.device) if recipe.adversarial else None
        scorer = Scorer(sources.scorer, run.device)
        self.tanet, self.retriever = scorer.tanet, sources.retriever(self.start.model, scorer, styles, run)
        resting = recipe.adversarial > 0 and recipe.adversarial_every > 1
        self.has_idle_parameters = resting or not (recipe.phase1 and recipe.phase2 and recipe.phase3)
        self.inputs |= {"scorer_id": scorer.checkpoint.id, "codebook_id": self.retriever.codebook.id}

    def groups(self) -> list[dict[str, Any]]:
        groups = super().groups()
        if self.discriminator:
            groups.append({"params": list(self.discriminator.parameters()), "lr": 1e-4, "betas": (0.0, 0.9)})
        return groups

    def adversarial_losses(
        self, step: int, results: Tensor, styles: Sequence[Tensor], random: np.random.Generator
    ) -> dict[str, Tensor]:
        """The discriminator's and the generator's, weighted, on the steps that have them."""
        recipe, weighted = self.recipe, {}
        judged, side = results[: recipe.judged], results.shape[2]
        if self.discriminator and (step + 2) % recipe.adversarial_every == 0:
            real = [random_crop(to_image(one), side, min(one.shape[2:]), random) for one in styles[: recipe.judged]]
            weighted["critic"] = critic_loss(self.discriminator, to_tensor(real, self.run.device), judged.detach())
            frozen = {name: value.detach() for name, value in self.discriminator.named_parameters()}
            realism = functional_call(self.discriminator, frozen, (judged,)).mean()
            weighted["adversarial"] = -recipe.adversarial * recipe.adversarial_every * realism
        return weighted

    def scores(self, results: Tensor) -> dict[str, Tensor]:
        return {"score": self.tanet(for_tanet(results))}
