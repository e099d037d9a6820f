"""The style losses: the usual Gram loss, and the classic and balanced losses of Cheng et al. (CVPR 2021)."""

from statistics import fmean

from torch import Tensor

from aesstyler_cli.evaluation.metrics.base import Metric, Picture, Statistics
from aesstyler_cli.evaluation.networks import Networks
from aesstyler_cli.evaluation.report import Column
from aesstyler_cli.models.losses import STYLE_LAYERS, gram, gram_loss, style_loss_bounds

Grams = list[tuple[Tensor, int]]  # each layer's `[1,C,C]` matrix, and its height times its width
_LOSSES = (
    Column("classic", "Classic loss", "lower", "classic"),
    Column("balanced", "Balanced loss", "lower", "balanced", (0, 1)),
    Column("gram", "Gram loss", "lower", "gram"),
)
_BOUNDS = (Column("lower", "Lower bound", None, "lower"), Column("upper", "Upper bound", None, "upper"))


class StyleLoss(Metric):
    def __init__(self, networks: Networks) -> None:
        self.layers = STYLE_LAYERS[networks.vgg_depth]
        self.vgg = networks.vgg_layers(networks.vgg_depth, self.layers)
        by_layer = [
            loss._replace(key=f"{loss.key}_{layer}", title=f"{loss.title}, {layer}", metric="layers")
            for loss in _LOSSES
            for layer in self.layers
        ]
        self.columns = [*_LOSSES, *_BOUNDS, *by_layer]

    def features(self, picture: Picture) -> Grams:
        return [(gram(features), features[0, 0].numel()) for features in self.vgg(picture.small)]

    def statistics(self, result: Grams, reference: Grams, artist: str) -> Statistics:
        layers = {}
        for layer, (ours, area), (theirs, _) in zip(self.layers, result, reference, strict=True):
            bounds = style_loss_bounds(ours, theirs, area)
            losses = bounds._asdict() | {"balanced": bounds.balanced(), "gram": gram_loss(ours, theirs)}
            layers[layer] = {name: loss.item() for name, loss in losses.items()}
        return {
            **{name: sum(own[name] for own in layers.values()) for name in ("classic", "lower", "upper", "gram")},
            "balanced": fmean(own["balanced"] for own in layers.values()),
            **{f"{loss.key}_{layer}": own[loss.key] for loss in _LOSSES for layer, own in layers.items()},
        }
