"""The features on which an artist classifier has its linear head."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.layers import imagenet_normalise, statistics
from aesstyler_cli.models.vgg import VGG


class VGGStatistics(nn.Module):
    """From `[B,3,H,W]` to `[B,2944]`: the means and deviations of the last layer of each of VGG-16's blocks."""

    def __init__(self, vgg: VGG) -> None:
        super().__init__()
        self.vgg = vgg

    def forward(self, picture: Tensor) -> Tensor:
        levels = self.vgg(picture, ("relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_3"))
        return statistics(list(levels.values())).sqrt()


class WholeVGG(nn.Module):
    """VGG-16 up to its last hidden layer, as the paper fine-tunes it: from `[B,3,224,224]` to `[B,width]`."""

    width = 4096

    def __init__(self) -> None:
        super().__init__()
        self.vgg = VGG()
        self.fc6 = nn.Linear(self.vgg.widths[-1] * 7 * 7, self.width)
        self.fc7 = nn.Linear(self.width, self.width)

    def forward(self, picture: Tensor) -> Tensor:
        x = F.max_pool2d(self.vgg(picture, ["relu5_3"])["relu5_3"], 2).flatten(1)
        for layer in (self.fc6, self.fc7):
            x = F.dropout(F.relu(layer(x)), 0.5, self.training)
        return x


class DINOv2(nn.Module):
    """DINOv2-small at 224 x 224. Calling it gives the class token beside the mean patch token."""

    width = 2 * 384

    def __init__(self, vit: nn.Module) -> None:
        super().__init__()
        self.vit = vit

    def tokens(self, picture: Tensor) -> Tensor:
        """`[B,3,224,224]` as `[B,257,384]`, with the class token first."""
        return self.vit.forward_features(imagenet_normalise(picture)).float()  # type: ignore[operator]

    def forward(self, picture: Tensor) -> Tensor:
        tokens = self.tokens(picture)
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1)
