"""Train an artist classifier: a head on frozen features, or all of VGG-16 as the paper does."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.engine.backbones import load_features, load_whole_vgg
from aesstyler_cli.engine.devices import to_device, to_tensor
from aesstyler_cli.engine.hardware import mixed_precision
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.artists import works_by_artist
from aesstyler_cli.io.checkpoints import Weights, save_checkpoint
from aesstyler_cli.io.names import folded
from aesstyler_cli.io.pictures import centre, read_opaque
from aesstyler_cli.io.streaming import batches, prefetch, stream
from aesstyler_cli.models.classifier import WholeVGG
from aesstyler_cli.training.data import fingerprint, hold_out, random_crop
from aesstyler_cli.training.digests import alike, as_bits, work_digest
from aesstyler_cli.training.loop import Job, Run
from aesstyler_cli.training.presets import ClassifierRecipe
from aesstyler_cli.training.state import stored_settings

_SAME_SHAPE = 0.01  # how far the aspect ratios of two copies may differ
_DROPOUT = 0.3  # on frozen features, which outnumber most artists' works
_CROP, _SHORT_SIDE = 224, 240  # VGG's input, and the size of the picture that it is cut from


class _Signature(NamedTuple):
    digest: str
    aspect: float


def _signature(path: Path) -> _Signature:
    image = read_opaque(path)
    return _Signature(work_digest(image), image.width / image.height)


def _originals(paths: list[Path], signatures: dict[Path, _Signature]) -> dict[Path, Path]:
    """For each of an artist's files, the first with its title or its picture. Dumps file a work under each movement."""
    bits = as_bits(signatures[path].digest for path in paths)
    aspects = np.array([signatures[path].aspect for path in paths])
    titles = np.array([folded(path.stem) for path in paths])
    originals: dict[Path, Path] = {}
    for path, title in zip(paths, titles, strict=True):
        copies = alike(signatures[path].digest, bits) & np.isclose(aspects, signatures[path].aspect, rtol=_SAME_SHAPE)
        first = paths[(copies | (titles == title)).argmax()]
        originals[path] = originals.get(first, first)
    return originals


class _ArtistJob(Job):
    recipe: ClassifierRecipe
    backbone: nn.Module

    def __init__(self, recipe: ClassifierRecipe, run: Run, root: Path) -> None:
        super().__init__(recipe, run)
        works = {artist: paths for artist, paths in works_by_artist(root).items() if len(paths) >= recipe.min_works}
        self.signatures = dict(
            stream(_signature, [p for paths in works.values() for p in paths], run.reporter, "Checking pictures")
        )
        works = {artist: [path for path in paths if path in self.signatures] for artist, paths in works.items()}
        self.artists = [artist for artist, paths in works.items() if len(paths) >= recipe.min_works]
        if len(self.artists) < 2:
            raise InputError(
                f"{root}: needs two artists with at least {recipe.min_works} works each, "
                "as <artist>/<work> or <Movement>/<artist>_<title>"
            )
        self.labels = {path: label for label, artist in enumerate(self.artists) for path in works[artist]}
        self.inputs = {"works": fingerprint(path.relative_to(root).as_posix() for path in self.labels)}
        originals = {path: path for path in self.labels}
        stored = stored_settings(run.folder)
        if not stored or "split" in stored:  # a run begun by 0.2.0 split files, and resumes on the same ones
            self.inputs["split"] = "by work"
            for artist in self.artists:
                originals |= _originals(works[artist], self.signatures)
        self.fit, self.held = hold_out(set(originals.values()), lambda p: p.relative_to(root).as_posix(), most=10_000)
        fitted = set(self.fit)
        self.fit += [path for path, original in originals.items() if path != original and original in fitted]
        if not self.held:
            raise InputError(f"{root}: needs at least 10 works, so that one can be held out")
        run.reporter.say(f"{len(self.artists)} artists, {len(self.fit)} works to fit, {len(self.held)} held out")

    def _labels(self, paths: list[Path]) -> Tensor:
        return torch.tensor([self.labels[path] for path in paths], device=self.run.device)

    @torch.no_grad()
    def _features(self, paths: list[Path]) -> Tensor:
        pictures = stream(lambda path: centre(read_opaque(path)), paths, self.run.reporter, "Reading pictures")
        with mixed_precision(self.run.device):
            return torch.cat(
                [self.backbone(to_tensor(images, self.run.device)).float() for _, images in batches(pictures, 2)]
            )

    def _accuracy(self, logits: Tensor) -> dict[str, float]:
        return {"validation_accuracy": (logits.argmax(1) == self._labels(self.held)).float().mean().item()}

    def _save(self, tensors: dict[str, Tensor], trained_with: dict[str, Any]) -> None:
        architecture = {
            "backbone": self.recipe.backbone,
            "all_layers": self.recipe.all_layers,
            "artists": self.artists,
        }
        record = trained_with | {"work_digests": sorted({self.signatures[path].digest for path in self.fit})}
        save_checkpoint(self.run.folder / "classifier.safetensors", "classifier", tensors, architecture, record)


class HeadJob(_ArtistJob):
    def __init__(self, recipe: ClassifierRecipe, run: Run, root: Path, backbone: Weights) -> None:
        super().__init__(recipe, run, root)
        self.backbone = to_device(load_features(recipe.backbone, backbone), run.device)
        features, held = self._features(self.fit + self.held).split([len(self.fit), len(self.held)])
        self.mean, self.deviation = features.mean(0), features.std(0) + 0.01
        self.features, self.held_features = ((x - self.mean) / self.deviation for x in (features, held))
        self.targets = self._labels(self.fit)
        self.head = nn.Linear(len(self.mean), len(self.artists)).to(run.device)

    def forward(self, step: int) -> dict[str, Tensor]:
        picks = torch.randint(len(self.fit), (self.recipe.batch,))
        return {"artist": F.cross_entropy(self.head(F.dropout(self.features[picks], _DROPOUT)), self.targets[picks])}

    def validate(self) -> tuple[dict[str, float], None]:
        return self._accuracy(self.head(self.held_features)), None

    def export(self, trained_with: dict[str, Any]) -> None:
        weight = (self.head.weight / self.deviation).half().float()  # the bias must suit the weights as stored
        self._save({"head.weight": weight, "head.bias": self.head.bias - weight @ self.mean}, trained_with)


class AllLayersJob(_ArtistJob):
    def __init__(self, recipe: ClassifierRecipe, run: Run, root: Path, backbone: Weights) -> None:
        super().__init__(recipe, run, root)
        self.backbone = to_device(load_whole_vgg(backbone), run.device).requires_grad_(True)
        self.head = nn.Linear(WholeVGG.width, len(self.artists)).to(run.device)

    def forward(self, step: int) -> dict[str, Tensor]:
        random = self.random(step)
        paths = [self.fit[index] for index in random.integers(len(self.fit), size=self.recipe.batch)]
        crops = [
            random_crop(read.result(), _CROP, _SHORT_SIDE, random) for _, read in prefetch(read_opaque, paths, depth=16)
        ]
        logits = self.head(self.backbone(to_tensor(crops, self.run.device)))
        return {"artist": F.cross_entropy(logits, self._labels(paths))}

    def validate(self) -> tuple[dict[str, float], None]:
        return self._accuracy(self.head(self._features(self.held))), None

    def export(self, trained_with: dict[str, Any]) -> None:
        self._save(self.state_dict(), trained_with)


def classifier_job(recipe: ClassifierRecipe, run: Run, root: Path, backbone: Weights) -> Job:
    if recipe.backbone != "vgg16" and (recipe.backbone != "dinov2" or recipe.all_layers):
        raise InputError("backbone must be vgg16, or dinov2 without all_layers")
    return (AllLayersJob if recipe.all_layers else HeadJob)(recipe, run, root, backbone)
