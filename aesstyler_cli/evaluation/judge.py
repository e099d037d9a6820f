"""The artist classifier, ready to attribute pictures."""

from collections.abc import Sequence

import torch
from PIL import Image
from torch import nn

from aesstyler_cli.engine.backbones import load_features
from aesstyler_cli.engine.devices import Device, choose_device, place, to_tensor
from aesstyler_cli.io.checkpoints import BUNDLED, Checkpoint, Weights, load_checkpoint
from aesstyler_cli.io.pictures import centre
from aesstyler_cli.models.classifier import WholeVGG


def load_classifier(source: Weights) -> Checkpoint:
    """`source` may also be "dinov2", the bundled second opinion."""
    return load_checkpoint(BUNDLED / "classifier-dinov2.safetensors" if source == "dinov2" else source, "classifier")


class Judge:
    def __init__(self, saved: Checkpoint, backbone: Weights = None, device: Device = None) -> None:
        self.device = choose_device(device)
        self.artists: list[str] = saved.architecture["artists"]
        whole = saved.architecture["all_layers"]
        features = (
            saved.build(WholeVGG, "backbone.") if whole else load_features(saved.architecture["backbone"], backbone)
        )
        head = saved.build(lambda: nn.Linear(*reversed(saved.tensors["head.weight"].shape)), "head.")  # type: ignore[arg-type]
        self.network = place(nn.Sequential(features, head), self.device)
        self.batch = 1 if self.device.type == "cpu" else 32

    @torch.inference_mode()
    def attribute(self, images: Sequence[Image.Image]) -> list[tuple[str, float]]:
        """Each opaque picture's most likely artist, and how likely."""
        best = self.network(to_tensor([centre(image) for image in images], self.device)).softmax(1).max(1)
        return [(self.artists[index], p) for index, p in zip(best.indices.tolist(), best.values.tolist(), strict=True)]
