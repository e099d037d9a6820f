"""The artist classifier, ready to attribute pictures."""

from collections.abc import Sequence

import torch
from PIL import Image
from torch import nn

from aesstyler_cli.engine.devices import to_device
from aesstyler_cli.evaluation.networks import Networks
from aesstyler_cli.io.checkpoints import BUNDLED, Checkpoint, Weights, load_checkpoint
from aesstyler_cli.io.pictures import centre
from aesstyler_cli.models.classifier import VGGStatistics, WholeVGG
from aesstyler_cli.training.digests import KnownWorks

_BUNDLED: dict[Weights, Weights] = {"vgg16": None, "dinov2": BUNDLED / "classifier-dinov2.safetensors"}


def load_classifier(source: Weights) -> Checkpoint:
    """`source` may also be "vgg16", the default, or "dinov2", the bundled second opinion."""
    return load_checkpoint(_BUNDLED.get(source, source), "classifier")


def training_works(saved: Checkpoint) -> KnownWorks | None:
    """None for a classifier that does not record them, as those trained by 0.2.0 do not."""
    digests = saved.trained_with.get("work_digests")
    return None if digests is None else KnownWorks(digests)


class ArtistClassifier:
    def __init__(self, saved: Checkpoint, networks: Networks, backbone: Weights = None) -> None:
        self.artists: list[str] = saved.architecture["artists"]
        self.training_works = training_works(saved)
        self.batch = 1 if networks.device.type == "cpu" else 32
        self._networks = networks
        self._features: nn.Module
        if saved.architecture["all_layers"]:
            self._features = to_device(saved.build(WholeVGG, "backbone."), networks.device)
        else:
            name = saved.architecture["backbone"]
            network = networks.backbone(name, backbone)
            self._features = network if name == "dinov2" else VGGStatistics(network)
        head = saved.build(lambda: nn.Linear(saved.tensors["head.weight"].shape[1], len(self.artists)), "head.")
        self._head = head.to(networks.device)

    @torch.inference_mode()
    def attribute(self, images: Sequence[Image.Image]) -> list[tuple[str, float]]:
        """Each opaque picture's most likely artist, and how likely."""
        features = self._networks.run(self._features, [centre(image) for image in images])
        best = self._head(features.float()).softmax(1).max(1)
        return [(self.artists[index], p) for index, p in zip(best.indices.tolist(), best.values.tolist(), strict=True)]
