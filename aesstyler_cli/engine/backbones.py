"""The ImageNet networks that training and evaluation rest on. They are downloaded, never bundled."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from aesstyler_cli.errors import InputError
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


@contextmanager
def pretrained(name: str, source: Weights = None) -> Iterator[dict[str, torch.Tensor]]:
    """Yield a network's weights. If they do not fit what the block builds, the file is blamed."""
    weights = foreign_weights(source or REPOSITORIES[name])
    try:
        yield weights
    except (RuntimeError, KeyError) as error:
        raise InputError(f"{source}: does not hold the weights of {name} ({REPOSITORIES[name]})") from error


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
