"""The ImageNet networks that training and evaluation rest on. They are downloaded, never bundled."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from aesstyler_cli.errors import InputError, is_out_of_memory
from aesstyler_cli.io.checkpoints import Weights, with_weights
from aesstyler_cli.io.hub import foreign_weights
from aesstyler_cli.models.classifier import DINOv2, VGGStatistics, WholeVGG
from aesstyler_cli.models.vgg import VGG

REPOSITORIES = {
    "vgg16": "timm/vgg16.tv_in1k",
    "vgg19": "timm/vgg19.tv_in1k",
    "dinov2": "timm/vit_small_patch14_dinov2.lvd142m",
    "mobilenetv2": "timm/mobilenetv2_100.ra_in1k",
    "resnet18": "timm/resnet18.a1_in1k",
}
# The commits that the bundled weights were trained with, so that a later upload changes no figure.
_REVISIONS = {
    "vgg16": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "dinov2": "4610ca143709d58a633b6397a74412c2c3842454",
    "mobilenetv2": "5afa12513b048c79b9147a5d210e9bdc50035481",
    "resnet18": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
}


@contextmanager
def pretrained(name: str, source: Weights = None) -> Iterator[dict[str, torch.Tensor]]:
    """Yield a network's weights. If they do not fit what the block builds, the file is blamed."""
    weights = foreign_weights(source) if source else foreign_weights(REPOSITORIES[name], _REVISIONS.get(name))
    try:
        yield weights
    except (RuntimeError, KeyError) as error:
        if is_out_of_memory(error):
            raise
        raise InputError(
            f"{source or REPOSITORIES[name]}: does not hold the weights of {name} ({REPOSITORIES[name]})"
        ) from error


def load_vgg(depth: int = 16, source: Weights = None) -> VGG:
    with pretrained(f"vgg{depth}", source) as weights:
        return with_weights(lambda: VGG(depth), {k: v for k, v in weights.items() if k.startswith("features.")})


def load_whole_vgg(source: Weights = None) -> WholeVGG:
    with pretrained("vgg16", source) as weights:
        state = {f"vgg.{name}": value for name, value in weights.items() if name.startswith("features.")}
        hidden = ("pre_logits.fc1", "pre_logits.fc2") if "head.fc.bias" in weights else ("classifier.0", "classifier.3")
        for ours, theirs in zip(("fc6", "fc7"), hidden, strict=True):  # timm's names, or torchvision's
            state |= {
                f"{ours}.weight": weights[f"{theirs}.weight"].flatten(1),
                f"{ours}.bias": weights[f"{theirs}.bias"],
            }
        return with_weights(WholeVGG, state)


def load_dinov2(source: Weights = None) -> DINOv2:
    import timm  # slow to import
    from timm.models.vision_transformer import checkpoint_filter_fn

    vit = timm.create_model("vit_small_patch14_dinov2", img_size=224)
    with pretrained("dinov2", source) as weights:
        vit.load_state_dict(checkpoint_filter_fn(weights, vit))  # type: ignore[arg-type]
    return DINOv2(vit).eval().requires_grad_(False)


def load_features(name: str, source: Weights = None) -> nn.Module:
    """The frozen backbone under a classifier's head."""
    return load_dinov2(source) if name == "dinov2" else VGGStatistics(load_vgg(16, source))
