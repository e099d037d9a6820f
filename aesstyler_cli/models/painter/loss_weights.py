"""The weights of the painter's losses, which its recipe and descent share. It imports no torch, for `--help`."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LossWeights:
    local: float = 1.5  # towards the matched cells
    style: float = 0.6  # the balanced loss
    moments: float = 0.05
    content: float = 1.1
    colour: float = 0.9
    likeness: float = 20.0  # holds the pixels where the content weight is high, as on faces
