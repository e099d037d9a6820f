"""Seeded stand-ins for the downloaded networks, with a tiny VGG, so that training is tested offline and quickly.

Run as a script, this is the `aesstyler` command with the stand-ins in place.
"""

from functools import cache

import pytest
import torch
from helpers import PHOTOS, STYLES, small
from torch import nn

from aesstyler_cli.commands import main
from aesstyler_cli.engine import backbones
from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.models.classifier import WholeVGG
from aesstyler_cli.models.encoder import VGGEncoder
from aesstyler_cli.models.vgg import VGG

WIDTHS = (16, 32, 64, 96, 96)  # the least from which an encoder's channels can be distilled


def _vgg():
    whole = WholeVGG()
    for layer in whole.vgg.features.values():
        nn.init.kaiming_normal_(layer.weight)  # keeps the features from fading through the layers
    hidden = nn.ModuleDict({"0": whole.fc6, "3": whole.fc7})
    return whole.vgg.state_dict() | hidden.state_dict(prefix="classifier.")


def _from_timm(name):
    import timm

    if "dinov2" in name:
        return timm.create_model(name, img_size=224).state_dict()
    network = timm.create_model(name)
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1  # one pass then gives it the statistics of real pictures
    network(to_tensor([small(path, (96, 96)) for path in sorted([*PHOTOS.iterdir(), *STYLES.iterdir()])], "cpu"))
    return network.state_dict()


@cache
def _weights(repository):
    name = repository.removeprefix("timm/").partition(".")[0]
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        return _vgg() if name == "vgg16" else _from_timm(name)


def install(monkeypatch):
    monkeypatch.setattr(VGG, "widths", WIDTHS)
    monkeypatch.setattr(VGGEncoder, "widths", WIDTHS[2:])
    monkeypatch.setattr(WholeVGG, "width", 32)
    monkeypatch.setattr(
        backbones, "foreign_weights", lambda source, *_: {name: x.clone() for name, x in _weights(source).items()}
    )


if __name__ == "__main__":
    install(pytest.MonkeyPatch())
    main()
