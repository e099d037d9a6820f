"""HistoGAN's colour-histogram loss (Afifi et al., CVPR 2021): the Hellinger distance between RGB-uv histograms."""

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.evaluation.metrics.base import Metric, Picture, Statistics
from aesstyler_cli.evaluation.report import Column

# All four are the values that StyleID measures with.
_BINS = torch.linspace(-3, 3, 64)  # of the logarithm of one channel over another
_KERNEL_WIDTH = 0.02
_LARGEST_SIDE = 256
_EPS = 1e-6


class Histogram(Metric):
    columns = (Column("histogram", "Histogram loss", "lower", "histogram", (0, 1)),)

    def features(self, picture: Picture) -> Tensor:
        """`[3,64,64]`, summing to 1: each channel against the other two, with pixels weighed by their intensity."""
        colours = to_tensor([picture.small], self.networks.device)
        if max(picture.small.size) > _LARGEST_SIDE:
            colours = F.interpolate(colours, (_LARGEST_SIDE, _LARGEST_SIDE), mode="bilinear")
        pixels = colours[0].flatten(1)
        intensity, logs, bins = (pixels.square().sum(0) + _EPS).sqrt(), (pixels + _EPS).log(), _BINS.to(pixels.device)

        def memberships(ratio: Tensor) -> Tensor:
            """`[64,pixels]`, under the inverse-quadratic kernel."""
            return (ratio - bins[:, None]).div_(_KERNEL_WIDTH).square_().add_(1).reciprocal_()

        planes = torch.stack(
            [
                (memberships(logs[own] - logs[u]) * intensity) @ memberships(logs[own] - logs[v]).T
                for own, u, v in ((0, 1, 2), (1, 0, 2), (2, 0, 1))
            ]
        )
        return planes / (planes.sum() + _EPS)

    def statistics(self, result: Tensor, reference: Tensor, artist: str) -> Statistics:
        return {"histogram": (result.sqrt() - reference.sqrt()).norm().item() / 2**0.5}
