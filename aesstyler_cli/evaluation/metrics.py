"""The papers' table: every metric, for every method, on the pairs that all of them have."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from skimage.metrics import structural_similarity
from torch import Tensor

from aesstyler_cli.engine.devices import place, to_tensor
from aesstyler_cli.engine.scorer import Scorer
from aesstyler_cli.evaluation.judge import Judge
from aesstyler_cli.io.artists import works_by_artist
from aesstyler_cli.io.collections import stream
from aesstyler_cli.io.pictures import read_opaque, resize, squash, with_short_side
from aesstyler_cli.io.reports import Reporter
from aesstyler_cli.io.results import Inputs, some
from aesstyler_cli.models import losses
from aesstyler_cli.models.classifier import DINOv2
from aesstyler_cli.models.vgg import VGG

METRICS = (
    "classic",
    "lower",
    "upper",
    "balanced",
    "content_loss",
    "ssim",
    "structure",
    "aesthetic",
    "deception",
)
_SIDE = 256


class _Content(NamedTuple):
    image: Image.Image
    features: Tensor
    tokens: Tensor


class Meter:
    """Measures one result at a time, so that no figure can depend on batch size or order."""

    def __init__(self, vgg: VGG, dinov2: DINOv2, scorer: Scorer, judge: Judge) -> None:
        self.device, self.scorer, self.judge = scorer.device, scorer, judge
        self.vgg, self.dinov2 = place(vgg, self.device), dinov2.to(self.device)
        self.layers = losses.STYLE_LAYERS[len(vgg.names) + 3]
        self._content, self._grams = lru_cache(2)(self._read_content), lru_cache(256)(self._read_grams)

    def _tokens(self, image: Image.Image) -> Tensor:
        tokens = self.dinov2.tokens(to_tensor([squash(image)], self.device))[0, 1:]
        return tokens - tokens.mean(0)

    def _read_content(self, path: Path) -> _Content:
        image = read_opaque(path)
        small = with_short_side(image, _SIDE)
        features = self.vgg(to_tensor([small], self.device), [losses.CONTENT_LAYER])[losses.CONTENT_LAYER]
        return _Content(small, features, self._tokens(image))

    def _read_grams(self, path: Path) -> list[Tensor]:
        features = self.vgg(to_tensor([with_short_side(read_opaque(path), _SIDE)], self.device), self.layers)
        return [losses.gram(features[layer]) for layer in self.layers]

    @torch.inference_mode()
    def measure(
        self, result: Image.Image, content_path: Path, style_path: Path, artist: str
    ) -> dict[str, float | None]:
        content = self._content(content_path)
        small = resize(result, content.image.size)
        features = self.vgg(to_tensor([small], self.device), (*self.layers, losses.CONTENT_LAYER))
        style = [
            losses.style_loss_bounds(losses.gram(features[layer]), gram, features[layer][0, 0].numel())
            for layer, gram in zip(self.layers, self._grams(style_path), strict=True)
        ]
        greys = (np.asarray(image.convert("L")) for image in (small, content.image))
        return {
            **{name: sum(getattr(layer, name).item() for layer in style) for name in losses.StyleLosses._fields},
            "balanced": fmean(layer.balanced().item() for layer in style),
            "content_loss": losses.content_loss(features[losses.CONTENT_LAYER], content.features).item(),
            "ssim": float(structural_similarity(*greys, gaussian_weights=True, use_sample_covariance=False)),
            "structure": F.cosine_similarity(self._tokens(result), content.tokens).mean().item(),
            "aesthetic": self.scorer.score(result),
            "deception": float(self.judge.attribute([result])[0][0] == artist)
            if artist in self.judge.artists
            else None,
        }


def measure_all(
    meter: Meter, results: dict[str, dict[str, Path]], inputs: Inputs, reporter: Reporter
) -> Iterator[dict[str, Any]]:
    """A row for each pair and method. A pair of which one result is broken is left out for all."""
    sources = {pair: inputs.of(next(iter(files.values()))) for pair, files in results.items()}
    works = works_by_artist(inputs.style_dir, meter.judge.artists)
    artists = {path: artist for artist, paths in works.items() for path in paths}
    if unknown := sorted({artists[style] for _, style in sources.values()} - set(meter.judge.artists)):
        reporter.say(f"The deception rate leaves out artists whom the classifier does not know: {some(unknown)}")

    def read(pair: str) -> dict[str, Image.Image]:
        return {method: read_opaque(path) for method, path in results[pair].items()}

    for pair, images in stream(read, list(results), reporter, "Measuring", depth=2):
        content, style = sources[pair]
        names = {"content": inputs.contents[content], "style": inputs.styles[style]}
        for method, image in images.items():
            yield {"method": method} | names | meter.measure(image, content, style, artists[style])


def summarise(rows: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    summary: dict[str, dict[str, Any]] = {}
    for method in dict.fromkeys(row["method"] for row in rows):
        own = [row for row in rows if row["method"] == method]
        values = {name: [row[name] for row in own if row[name] is not None] for name in METRICS}
        summary[method] = {"pairs": len(own)} | {
            name: fmean(found) if found else None for name, found in values.items()
        }
    return summary
