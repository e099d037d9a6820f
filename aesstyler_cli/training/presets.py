"""Recipes. A preset is the whole recipe; `--set name=value` changes any field."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from aesstyler_cli.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Recipe:
    steps: int
    batch: int  # for each process
    learning_rate: float
    weight_decay: float = 0.0
    clip: float = 5.0  # the largest norm of a gradient
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class ScorerRecipe(Recipe):
    distil: float = 1.0  # the weight of DINOv2's teaching; at 0 the ratings alone teach


@dataclass(frozen=True, kw_only=True)
class ClassifierRecipe(Recipe):
    backbone: str = "vgg16"
    all_layers: bool = False
    min_works: int = 31


@dataclass(frozen=True, kw_only=True)
class GeneratorRecipe(Recipe):
    # The network: see `models.generator.Architecture`.
    encoder: str = "slim"
    widths: tuple[int, ...] = (16, 48, 96)
    attended: int = 1
    keys: int = 256
    codebook: bool = True
    phase1: bool = True
    phase2: bool = True
    phase3: bool = True
    muon: float = 0.0  # the learning rate of the decoder's hidden convolutions under Muon; 0 leaves them to AdamW
    # The data. Steps take turns over `scales`: a crop of loss_size / scale is painted, then shrunk by scale.
    loss_size: int = 128
    scales: tuple[float, ...] = (0.571, 1.0, 0.571)
    reuse: int = 12  # how many photos a style meets before it makes way, which spreads VGG's work on it
    # The losses' weights. 0 switches a loss off.
    style_loss: str = "balanced"  # or classic
    detach: bool = False  # keep the gradient out of the balanced loss's denominator
    moment_layers: tuple[str, ...] = ("relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_1")
    style_layers: tuple[str, ...] = ("relu1_2", "relu2_2", "relu3_3", "relu4_3")
    local_layers: tuple[str, ...] = ("relu4_1",)
    content_layers: tuple[str, ...] = ("relu4_1", "relu5_1")
    style: float = 1.0
    moments: float = 2.0
    colour: float = 0.7
    local: float = 0.2
    content: float = 0.9
    adversarial: float = 0.0
    aesthetic: float = 1.5
    # These two losses are dear. They judge `judged` pictures of every nth step, n times as hard.
    adversarial_every: int = 12
    aesthetic_every: int = 3
    judged: int = 1


ENCODER = {"bundled": Recipe(steps=2000, batch=4, learning_rate=3e-3)}
SCORER = {
    "bundled": ScorerRecipe(steps=1500, batch=32, learning_rate=2e-4),
    "tad66k": ScorerRecipe(steps=20_000, batch=64, learning_rate=2e-4, distil=0.0),
}
CLASSIFIER = {
    "head": ClassifierRecipe(steps=1500, batch=512, learning_rate=2e-3, weight_decay=0.3),
    "dinov2": ClassifierRecipe(steps=1500, batch=512, learning_rate=2e-3, weight_decay=0.3, backbone="dinov2"),
    "paper": ClassifierRecipe(steps=20_000, batch=64, learning_rate=1e-4, all_layers=True),
}
GENERATOR = {
    "bundled": GeneratorRecipe(
        steps=3600,
        batch=2,
        learning_rate=8e-4,
        muon=1.2e-3,
        clip=20.0,
        content=0.82,
        aesthetic=2.7,
        adversarial=0.002,
        adversarial_every=6,
    ),
    "full": GeneratorRecipe(
        steps=50_000,
        batch=8,
        learning_rate=2e-4,
        encoder="vgg",
        widths=(128, 256, 512, 512),
        attended=3,
        keys=4096,
        loss_size=256,
        scales=(1.0,),
        reuse=1,
        local_layers=("relu3_1", "relu4_1", "relu5_1"),
        adversarial=0.002,
        adversarial_every=1,
        aesthetic_every=1,
        judged=8,
    ),
}

R = TypeVar("R", bound=Recipe)
_POSITIVE = (
    "steps",
    "batch",
    "learning_rate",
    "clip",
    "loss_size",
    "reuse",
    "adversarial_every",
    "aesthetic_every",
    "judged",
    "keys",
)


def choose(presets: Mapping[str, R], name: str, changes: Sequence[str]) -> R:
    """A preset with `name=value` changes. Values other than text are written as in JSON."""
    if name not in presets:
        raise InputError(f"there is no preset '{name}'; choose from {', '.join(presets)}")
    fields = dataclasses.asdict(presets[name])
    for change in changes:
        field, _, text = change.partition("=")
        field = field.replace("-", "_")
        if field not in fields:
            raise InputError(f"--set {change}: there is no such setting; choose from {', '.join(fields)}")
        try:
            fields[field] = _parse(text, fields[field])
        except (ValueError, TypeError) as error:
            raise InputError(f"--set {change}: needs a value like {json.dumps(fields[field])}") from error
        if field in _POSITIVE and not fields[field]:
            raise InputError(f"--set {change}: must be above 0")
    return dataclasses.replace(presets[name], **fields)


def _parse(text: str, like: Any) -> Any:
    if isinstance(like, str):
        return text
    if isinstance(like, tuple):
        return tuple(_parse(part, like[0]) for part in text.strip("[]").replace('"', "").replace(" ", "").split(","))
    value = json.loads(text.lower()) if isinstance(like, bool) else type(like)(text)
    if type(value) is not type(like) or not 0 <= value < float("inf"):
        raise ValueError(text)
    return value
