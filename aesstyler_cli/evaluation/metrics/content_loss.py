"""The content loss: the mean squared distance between instance-normalised VGG features."""

from torch import Tensor

from aesstyler_cli.evaluation.metrics.base import Metric, Picture, Statistics
from aesstyler_cli.evaluation.networks import Networks
from aesstyler_cli.evaluation.report import Column
from aesstyler_cli.models.losses import CONTENT_LAYER, content_loss


class ContentLoss(Metric):
    against = "content"
    columns = (Column("content_loss", "Content loss", "lower", "content_loss"),)

    def __init__(self, networks: Networks) -> None:
        self.vgg = networks.vgg_layers(networks.vgg_depth, [CONTENT_LAYER])

    def features(self, picture: Picture) -> Tensor:
        return self.vgg(picture.small)[0]

    def statistics(self, result: Tensor, reference: Tensor, artist: str) -> Statistics:
        return {"content_loss": content_loss(result, reference).item()}
