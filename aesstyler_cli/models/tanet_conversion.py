"""Other people's weights, renamed and folded to fit our TANet."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from aesstyler_cli.models.tanet import BasicBlock, InvertedResidual, TANet

State = Mapping[str, Tensor]


def _fold(into: nn.Module, state: State, conv: str, norm: str) -> None:
    mean, variance, scale, shift = (state[f"{norm}.{p}"] for p in ("running_mean", "running_var", "weight", "bias"))
    weight, bias = fuse_conv_bn_weights(state[f"{conv}.weight"], None, mean, variance, 1e-5, scale, shift)
    into.load_state_dict({"weight": weight, "bias": bias})


def from_imagenet(mobilenet: State, resnet: State) -> TANet:
    """A TANet to train, whose two backbones start from timm's `mobilenetv2_100` and `resnet18`."""
    tanet = TANet()
    _fold(tanet.apnet.stem, mobilenet, "conv_stem", "bn1")
    _fold(tanet.apnet.last, mobilenet, "conv_head", "bn2")
    names = sorted({name.rsplit(".", 2)[0] for name in mobilenet if name.startswith("blocks.")})
    for block, name in zip(tanet.apnet.blocks, names, strict=True):
        assert isinstance(block, InvertedResidual)
        layers = [(block.expand, "conv_pw"), (block.depthwise, "conv_dw"), (block.project, "conv_pwl")]
        if name == names[0]:  # the usual MobileNetV2 has no expansion here
            block.expand.load_state_dict({"weight": torch.eye(32)[..., None, None], "bias": torch.zeros(32)})
            layers = [(block.depthwise, "conv_dw"), (block.project, "conv_pw")]
        for number, (layer, conv) in enumerate(layers, 1):
            _fold(layer, mobilenet, f"{name}.{conv}", f"{name}.bn{number}")
    assert tanet.resnet is not None
    _fold(tanet.resnet.stem, resnet, "conv1", "bn1")
    for index, block in enumerate(tanet.resnet.blocks):
        assert isinstance(block, BasicBlock)
        name = f"layer{index // 2 + 1}.{index % 2}"
        _fold(block.first, resnet, f"{name}.conv1", f"{name}.bn1")
        _fold(block.second, resnet, f"{name}.conv2", f"{name}.bn2")
        if isinstance(block.skip, nn.Conv2d):
            _fold(block.skip, resnet, f"{name}.downsample.0", f"{name}.downsample.1")
    return tanet


def from_official(state: State) -> TANet:
    """The official TAD66K checkpoint, scoring as the official code does at batch size 1."""
    tanet = TANet(constant_theme=True)
    root = "mobileNet.base_model.0"
    _fold(tanet.apnet.stem, state, f"{root}.0.0", f"{root}.0.1")
    _fold(tanet.apnet.last, state, f"{root}.18.0", f"{root}.18.1")
    for number, block in enumerate(tanet.apnet.blocks, 1):
        for index, layer in enumerate(block.children()):
            _fold(layer, state, f"{root}.{number}.conv.{3 * index}", f"{root}.{number}.conv.{3 * index + 1}")
    heads = {"mobileNet.head.2": tanet.aesthetic_head, "head_rgb.2": tanet.colour_head, "head.2": tanet.head}
    for name, head in heads.items():
        head.load_state_dict({part: state[f"{name}.{part}"] for part in ("weight", "bias")})
    return tanet
