"""From a style to its aesthetic features, and to those of its entry in the codebook."""

from typing import NamedTuple

from torch import Tensor

from aesstyler_cli.models.codebook import Codebook
from aesstyler_cli.models.encoder import Encoder
from aesstyler_cli.models.layers import for_tanet, statistics
from aesstyler_cli.models.tanet import APNet
from aesstyler_cli.models.usaesa import Taps


class Retriever(NamedTuple):
    codebook: Codebook
    encoder: Encoder  # the one that the codebook was built with, which need not be the generator's
    apnet: APNet

    def entry(self, style: Tensor) -> Tensor:
        """The index, `[1]`, of the entry nearest to a style `[1,3,H,W]`."""
        return self.codebook.nearest(statistics(self.encoder(style)))

    def taps(self, style: Tensor, codebook: bool = True) -> Taps:
        """Without `codebook`, the style's own features stand in for the entry's."""
        own = self.apnet(for_tanet(style))
        return Taps(own, self.codebook.taps(self.entry(style)) if codebook else own)
