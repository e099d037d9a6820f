"""LPIPS (Zhang et al., CVPR 2018) between result and content, with the authors' linear heads from TorchMetrics.

TorchMetrics's own class takes no backbone from a file, and would compute the content's features again for every result.
"""

from collections.abc import Callable
from importlib.metadata import distribution
from pickle import UnpicklingError

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn

from aesstyler_cli.engine.devices import to_device, to_tensor
from aesstyler_cli.errors import InputError
from aesstyler_cli.evaluation.metrics.base import Metric, Picture, Statistics, published
from aesstyler_cli.evaluation.networks import Networks, with_foreign_weights
from aesstyler_cli.evaluation.report import Column
from aesstyler_cli.io.hub import foreign_weights
from aesstyler_cli.models.metric_networks import AlexNet


class _LPIPS(Metric):
    against = "content"

    def __init__(self, networks: Networks, name: str, layers: Callable[[Image.Image], list[Tensor]]) -> None:
        file = distribution("torchmetrics").locate_file(f"torchmetrics/functional/image/lpips_models/{name}.pth")
        # Its format is too old for `weights_only`. It is part of an installed package, and as trusted as its code.
        heads = torch.load(str(file), networks.device, weights_only=False)
        self.layers, self.heads = layers, [head for _, head in sorted(heads.items())]  # each `[1,C,1,1]`

    def features(self, picture: Picture) -> list[Tensor]:
        return [F.normalize(layer, dim=1) for layer in self.layers(picture.small)]

    def statistics(self, result: list[Tensor], reference: list[Tensor], artist: str) -> Statistics:
        layers = zip(self.heads, result, reference, strict=True)
        return {self.columns[0].key: sum((head * (a - b).square()).sum(1).mean().item() for head, a, b in layers)}


class AlexLPIPS(_LPIPS):
    """What papers mean by LPIPS."""

    def __init__(self, networks: Networks) -> None:
        alexnet = to_device(_load_alexnet(networks), networks.device)
        super().__init__(networks, "alex", lambda image: alexnet(to_tensor([image], networks.device)))
        self.columns = [published(Column("lpips", "LPIPS", "lower", "lpips"), networks, "alexnet")]


class VGGLPIPS(_LPIPS):
    def __init__(self, networks: Networks) -> None:
        layers = networks.vgg_layers(16, ("relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_3"))
        super().__init__(networks, "vgg", layers)
        self.columns = [published(Column("lpips_vgg", "LPIPS-VGG", "lower", "lpips_vgg"), networks, "vgg16")]


def _load_alexnet(networks: Networks) -> nn.Module:
    from torchvision.models import AlexNet_Weights  # slow to import

    source = networks.weights.get("alexnet")
    try:
        weights = (
            foreign_weights(source)
            if source
            else AlexNet_Weights.IMAGENET1K_V1.get_state_dict(progress=False, check_hash=True, weights_only=True)
        )
    except (OSError, RuntimeError, UnpicklingError) as error:
        raise InputError(
            "LPIPS needs torchvision's AlexNet, which cannot be downloaded; connect, or name its file with --alexnet"
        ) from error
    return with_foreign_weights(AlexNet, weights, source, "torchvision's AlexNet")
