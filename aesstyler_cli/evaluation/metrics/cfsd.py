"""StyleID's CFSD (Chung et al., CVPR 2024): how far the self-similarities of content and result diverge."""

import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.evaluation.metrics.base import Metric, Picture, Statistics, published
from aesstyler_cli.evaluation.networks import Networks
from aesstyler_cli.evaluation.report import Column

_ROWS = 512  # of the similarities at a time: at 512 px the whole matrix takes a gigabyte


class CFSD(Metric):
    against = "content"

    def __init__(self, networks: Networks) -> None:
        self.vgg = networks.vgg_layers(19, ["relu3_1"])
        self.columns = [published(Column("cfsd", "CFSD", "lower", "cfsd"), networks, "vgg19")]

    def features(self, picture: Picture) -> Tensor:
        """`[HW,C]`, divided by C as in the authors' code."""
        features = self.vgg(picture.small)[0][0]
        return features.flatten(1).T / len(features)

    def statistics(self, result: Tensor, reference: Tensor, artist: str) -> Statistics:
        """KL(content ‖ result), summed over positions as the authors do. So it grows with the measuring size."""
        divergence = 0.0
        for start in range(0, len(result), _ROWS):
            ours, theirs = ((x[start : start + _ROWS] @ x.T).log_softmax(1) for x in (result, reference))
            divergence += F.kl_div(ours, theirs, reduction="sum", log_target=True).item()
        return {self.columns[0].key: divergence}
