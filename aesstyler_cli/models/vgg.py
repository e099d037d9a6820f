"""VGG's convolutions, with layers named as the style transfer papers name them."""

from collections.abc import Sequence

import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.layers import imagenet_normalise

_BLOCKS = {16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}


class VGG(nn.Module):
    widths = (64, 128, 256, 512, 512)  # of the five blocks

    def __init__(self, depth: int = 16) -> None:
        super().__init__()
        self.features = nn.ModuleDict()  # numbered as in torchvision, whose files then load unchanged
        self.names: list[str] = []
        index, inputs = 0, 3
        for block, (count, width) in enumerate(zip(_BLOCKS[depth], self.widths, strict=True), 1):
            for number in range(1, count + 1):
                self.features[str(index)] = nn.Conv2d(inputs, width, 3, padding=1)
                self.names.append(f"relu{block}_{number}")
                index, inputs = index + 2, width
            index += 1

    def forward(self, picture: Tensor, layers: Sequence[str]) -> dict[str, Tensor]:
        """The named layers of `[B,3,H,W]`, in the network's order. Nothing beyond the deepest of them is computed."""
        x, found, wanted = imagenet_normalise(picture), {}, set(layers)
        for name, conv in zip(self.names, self.features.values(), strict=True):
            if name.endswith("_1") and name != "relu1_1":
                x = F.max_pool2d(x, 2)
            x = F.relu(conv(x), True)
            if name in wanted:
                found[name] = x
            if len(found) == len(wanted):
                break
        return found
