"""Fit TANet to people's ratings.

A few thousand ratings cannot train a network, but they can fit a ridge regression on DINOv2's features.
That regression then rates any number of unrated pictures, and TANet learns from both.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image
from scipy.stats import spearmanr
from torch import Tensor, nn

from aesstyler_cli.engine.backbones import load_dinov2, pretrained
from aesstyler_cli.engine.devices import to_device, to_tensor
from aesstyler_cli.engine.hardware import mixed_precision
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import save_checkpoint
from aesstyler_cli.io.collections import find_pictures
from aesstyler_cli.io.pictures import read_opaque, squash
from aesstyler_cli.io.ratings import Rating, read_ratings
from aesstyler_cli.io.sheets import draw_sheet, wrapped
from aesstyler_cli.io.streaming import batches, stream
from aesstyler_cli.models.classifier import DINOv2
from aesstyler_cli.models.tanet import TRUNK_END, Trunk
from aesstyler_cli.models.tanet_conversion import from_imagenet
from aesstyler_cli.training.data import fingerprint, hold_out
from aesstyler_cli.training.loop import Job, Run
from aesstyler_cli.training.presets import ScorerRecipe
from aesstyler_cli.training.state import stored_settings

_SCALE = 100  # brings a squared error of one standard deviation of ratings to 1
_LEAST_HELD, _LEAST_FIT = 2, 18  # a rank correlation needs two pictures, and a tenth is held out
_SHEET_PICTURES = 24  # spread evenly from the lowest rating to the highest
_TRUNK_SHAPES = (96, 14, 14), (512,), (144, 3)  # of one picture's `Trunk`


class ScorerJob(Job):
    recipe: ScorerRecipe

    def __init__(
        self, recipe: ScorerRecipe, run: Run, table: Path, images: Path | None, unrated: Sequence[Path]
    ) -> None:
        super().__init__(recipe, run)
        # Up to 0.2.0, every row outside the test split was for training. A run that began so goes on so.
        stored = stored_settings(run.folder)
        has_splits = not stored or "validation" in stored
        ratings = read_ratings(table, images, checked=has_splits)
        extra = [path for root in unrated for path in find_pictures(root)] if recipe.distil else []
        with pretrained("mobilenetv2") as mobilenet, pretrained("resnet18") as resnet:
            self.tanet = to_device(from_imagenet(mobilenet, resnet), run.device)
        for frozen in (self.tanet.resnet, self.tanet.apnet.stem, self.tanet.apnet.blocks[:TRUNK_END]):
            assert frozen is not None
            frozen.requires_grad_(False)
        self._start_heads()
        self.has_idle_parameters = not recipe.distil
        self.mimic = nn.Linear(1280, DINOv2.width).to(run.device)

        self.index, self.trunks, features = self._run_trunks([rating.path for rating in ratings] + extra)
        ratings = [rating for rating in ratings if rating.path in self.index]
        self.test = [rating for rating in ratings if rating.test]
        if has_splits and any(rating.validation for rating in ratings):
            self.fit = [rating for rating in ratings if not (rating.test or rating.validation)]
            self.held = [rating for rating in ratings if rating.validation]
        else:
            self.fit, self.held = hold_out((r for r in ratings if not r.test), lambda rating: rating.name)
        if len(self.held) < _LEAST_HELD or len(self.fit) < _LEAST_FIT:
            raise InputError(
                f"{table}: only {len(self.fit + self.held)} rated pictures outside the test split can be read; "
                f"{_LEAST_FIT + _LEAST_HELD} are needed, {_LEAST_HELD} of them for validation"
            )
        self.inputs = {
            "ratings": fingerprint(f"{rating.name} {rating.score:.5f} {rating.test}" for rating in ratings),
            "unrated": fingerprint(path.name for path in extra),
        }
        if has_splits:
            self.inputs["validation"] = fingerprint(rating.name for rating in self.held)
        self.rated, self.scores = self._rows(self.fit), torch.tensor([rating.score for rating in self.fit])
        unseen = {rating.path for rating in self.test + self.held}
        self.taught = torch.tensor([row for path, row in self.index.items() if path not in unseen])
        if recipe.distil:
            self.features = (features - features[self.taught].mean(0)) / features[self.taught].std(0)
            self.teaching = ridge(self.features[self.rated], self.scores, self.features)

    @torch.no_grad()
    def _start_heads(self) -> None:
        """Slots start well above the ReLU's zero, and every score starts near 0.5."""
        tanet = self.tanet
        assert tanet.theme_head is not None
        for layer, bias in (
            (tanet.aesthetic_head, 2),
            (tanet.theme_head.hyper_bias, 2),
            (tanet.colour_head, 0),
        ):
            layer.weight.mul_(0.1)
            layer.bias.fill_(bias)
        tanet.head.weight.copy_(torch.tensor([0.05, -0.05]).repeat(15))
        tanet.head.bias.zero_()

    @torch.no_grad()
    def _run_trunks(self, paths: list[Path]) -> tuple[dict[Path, int], list[Tensor], Tensor]:
        """Run the frozen layers once, on each picture and its mirror image."""
        device = self.run.device
        teacher = load_dinov2().to(device) if self.recipe.distil else None
        index: dict[Path, int] = {}
        paths = list(dict.fromkeys(paths))
        trunks = [torch.empty(len(paths), 2, *shape, dtype=torch.half) for shape in _TRUNK_SHAPES]
        features = torch.zeros(len(paths), DINOv2.width)
        pictures = stream(lambda path: squash(read_opaque(path)), paths, self.run.reporter, "Reading pictures")
        for names, images in batches(pictures, 8):
            batch = to_tensor(images, device)
            rows = slice(len(index), len(index) + len(names))
            index |= zip(names, range(rows.start, rows.stop), strict=True)
            for mirrored, view in enumerate((batch, batch.flip(3))):
                for store, part in zip(trunks, self.tanet.trunk(view), strict=True):
                    store[rows, mirrored] = part
            if teacher is not None:
                with mixed_precision(device):
                    features[rows] = teacher(batch)
        return index, trunks, features

    def _rows(self, ratings: Sequence[Rating]) -> Tensor:
        return torch.tensor([self.index[rating.path] for rating in ratings])

    def _trunk(self, rows: Tensor, mirrored: Tensor | int = 0) -> Trunk:
        tap, theme, cells = (store[rows, mirrored].to(self.run.device).float() for store in self.trunks)
        return Trunk(tap.contiguous(memory_format=torch.channels_last), theme, cells)

    def groups(self) -> list[dict[str, Any]]:
        rate = self.recipe.learning_rate
        heads = (self.tanet.aesthetic_head, self.tanet.theme_head, self.tanet.head, self.mimic)
        return [
            {"params": [p for p in self.tanet.apnet.parameters() if p.requires_grad]},
            {"params": [p for head in heads if head for p in head.parameters()], "lr": 3 * rate},
            {"params": list(self.tanet.colour_head.parameters()), "lr": rate / 10},
        ]

    def forward(self, step: int) -> dict[str, Tensor]:
        batch, distil, device = self.recipe.batch, self.recipe.distil, self.run.device
        picks = torch.randint(len(self.rated), (max(1, batch // 4) if distil else batch,))
        rows = torch.cat([self.rated[picks], self.taught[torch.randint(len(self.taught), (batch - len(picks),))]])
        trunk = self._trunk(rows, torch.randint(2, (batch,)))
        trunk = trunk._replace(tap=F.dropout(trunk.tap, 0.05), theme=F.dropout(trunk.theme, 0.2))
        pooled = self.tanet.apnet.pooled(trunk.tap, TRUNK_END)
        scores = self.tanet.judge(F.dropout(pooled, 0.2), trunk)
        error = _SCALE * F.mse_loss(scores[: len(picks)], self.scores[picks].to(device))
        if not distil:
            return {"ratings": error}
        return {
            "ratings": 0.1 * error,  # people's ratings are few and noisy, and are soon learned by heart
            "teacher": distil * _SCALE * F.mse_loss(scores, self.teaching[rows].to(device)),
            "features": distil * 2 * F.mse_loss(self.mimic(pooled).float(), self.features[rows].to(device)),
        }

    @torch.no_grad()
    def _predict(self, ratings: Sequence[Rating]) -> list[float]:
        return torch.cat([self.tanet.finish(self._trunk(rows)) for rows in self._rows(ratings).split(32)]).tolist()

    def _spearman(self, ratings: Sequence[Rating]) -> float:
        return float(spearmanr(self._predict(ratings), [rating.score for rating in ratings]).statistic)

    def validate(self) -> tuple[dict[str, float], Image.Image]:
        return {"validation_spearman": self._spearman(self.held)}, self._sheet()

    def final_figures(self) -> dict[str, float]:
        return {"test_spearman": self._spearman(self.test)} if len(self.test) > 1 else {}

    def _sheet(self) -> Image.Image:
        ranked = sorted(self.held, key=lambda rating: rating.score)
        shown = ranked[:: max(1, len(ranked) // _SHEET_PICTURES)][:_SHEET_PICTURES]
        cells = [
            (read_opaque(rating.path), f"true {rating.score:.2f}, predicted {score:.2f}")
            for rating, score in zip(shown, self._predict(shown), strict=True)
        ]
        return draw_sheet(wrapped(cells, 6))

    def export(self, trained_with: dict[str, Any]) -> None:
        path = self.run.folder / "scorer.safetensors"
        save_checkpoint(path, "scorer", self.tanet.state_dict(), {"constant_theme": False}, trained_with)


def ridge(features: Tensor, targets: Tensor, others: Tensor) -> Tensor:
    """Fit `[n]` to `[n,D]`, at the penalty with the least leave-one-out error, and predict for `others` `[m,D]`."""
    centre, mean = features.mean(0), targets.mean()
    u, s, vh = torch.linalg.svd(features - centre, full_matrices=False)
    projected = u.T @ (targets - mean)

    def left_out_error(penalty: float) -> float:
        shrink = s**2 / (s**2 + penalty)
        residual = targets - mean - u @ (shrink * projected)
        return (residual / (1 - u**2 @ shrink - 1 / len(u))).square().mean().item()

    penalty = min(torch.logspace(1, 5, 17).tolist(), key=left_out_error)
    return mean + (others - centre) @ (vh.T @ (s / (s**2 + penalty) * projected))
