"""The networks behind the metrics. Each is loaded once, and only when a metric asks for it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn

from aesstyler_cli.engine.backbones import load_dinov2, load_vgg
from aesstyler_cli.engine.devices import to_device, to_tensor
from aesstyler_cli.engine.hardware import Device, choose_device, mixed_precision
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import Weights, with_weights

NETWORKS = ("vgg", "vgg19", "dinov2", "backbone", "alexnet", "inception", "scorer")
BOTH_CLASSIFIERS = ("vgg16", "dinov2")


class Networks:
    """`weights` names a file or a repository for any of `NETWORKS`. `backbone` is the first classifier's."""

    def __init__(
        self,
        weights: Mapping[str, Weights] | None = None,
        device: Device = None,
        bfloat16: bool = False,
        vgg_depth: int = 16,
        classifiers: Sequence[Weights] = BOTH_CLASSIFIERS,
    ) -> None:
        self.weights = {name: source for name, source in (weights or {}).items() if source}
        if unknown := set(self.weights) - set(NETWORKS):
            raise InputError(f"there is no network '{min(unknown)}'; choose from {', '.join(NETWORKS)}")
        if vgg_depth not in (16, 19):
            raise InputError(f"--vgg-depth must be 16 or 19, not {vgg_depth}")
        if "vgg" in self.weights:
            self.weights.setdefault(f"vgg{vgg_depth}", self.weights["vgg"])
        self.device, self.vgg_depth, self.classifiers = choose_device(device), vgg_depth, classifiers
        with mixed_precision(self.device, bfloat16):
            self.bfloat16 = torch.is_autocast_enabled(self.device.type)
        self._loaded = cache(self._load)
        self._layers = cache(lambda depth: _Layers(self, self.backbone(f"vgg{depth}")))

    def _load(self, name: str, source: Weights) -> nn.Module:
        network = load_dinov2(source) if name == "dinov2" else load_vgg(int(name.removeprefix("vgg")), source)
        for layer in network.modules() if self.bfloat16 else ():
            if isinstance(layer, nn.Linear | nn.Conv2d):  # autocast would convert these again for every picture
                layer.bfloat16()
        return to_device(network, self.device)

    def backbone(self, name: str, source: Weights = None) -> Any:
        """`name` is vgg16, vgg19 or dinov2. Call it through `run`."""
        return self._loaded(name, source or self.weights.get(name))

    def run[T](self, backbone: Callable[..., T], images: Sequence[Image.Image], *arguments: object) -> T:
        with mixed_precision(self.device, self.bfloat16):
            return backbone(to_tensor(images, self.device), *arguments)

    def vgg_layers(self, depth: int, names: Sequence[str]) -> Callable[[Image.Image], list[Tensor]]:
        """A function from a picture to these layers, as `[1,C,H,W]`. All such functions share one pass through VGG."""
        layers = self._layers(depth)
        layers.wanted.update(names)
        return lambda image: [layers.of(image)[name].float() for name in names]


class _Layers:
    """VGG's layers for the latest picture."""

    def __init__(self, networks: Networks, vgg: nn.Module) -> None:
        self.wanted: set[str] = set()
        self._networks, self._vgg = networks, vgg
        self._image: Image.Image | None = None
        self._found: dict[str, Tensor] = {}

    def of(self, image: Image.Image) -> dict[str, Tensor]:
        if image is not self._image:
            self._image, self._found = image, self._networks.run(self._vgg, [image], self.wanted)
        return self._found


def with_foreign_weights[Network: torch.nn.Module](
    make: Callable[[], Network], weights: Mapping[str, Tensor], source: Weights, name: str
) -> Network:
    """A frozen network. The file may hold more than it needs, such as a classifier's head, but not less."""
    with torch.device("meta"):
        needed = make().state_dict()
    try:
        return with_weights(make, {key: weights[key] for key in needed})
    except (KeyError, RuntimeError) as error:
        raise InputError(f"{source}: does not hold the weights of {name}") from error
