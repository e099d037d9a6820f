"""Structure: the mean cosine between matching DINOv2 patch tokens of result and content."""

import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.evaluation.metrics.base import Metric, Picture, Statistics
from aesstyler_cli.evaluation.networks import Networks
from aesstyler_cli.evaluation.report import Column
from aesstyler_cli.io.pictures import squash


class Structure(Metric):
    against = "content"
    columns = (Column("structure", "Structure", "higher", "structure", (-1, 1)),)

    def __init__(self, networks: Networks) -> None:
        self.networks, self.dinov2 = networks, networks.backbone("dinov2")

    def features(self, picture: Picture) -> Tensor:
        """`[256,384]`: the patch tokens less their mean, which holds most of the picture's style."""
        tokens = self.networks.run(self.dinov2.tokens, [squash(picture.whole)])[0, 1:]
        return tokens - tokens.mean(0)

    def statistics(self, result: Tensor, reference: Tensor, artist: str) -> Statistics:
        return {"structure": F.cosine_similarity(result, reference).mean().item()}
