"""TANet (He et al., IJCAI 2022), the aesthetic scorer. It takes pictures squashed to 224 x 224.

Batch normalisation is folded into the convolutions (`models/tanet_conversion.py`), so a picture's score
cannot depend on its batch, in training or after.
"""

from itertools import pairwise, starmap
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.layers import imagenet_normalise, to_tokens

TAPS = (6, 10, 13, 16, 17)  # APNet's blocks, counted from 1, whose outputs are the aesthetic features
TAP_WIDTHS = (32, 64, 96, 160, 320)
TRUNK_END = 13  # training leaves APNet's blocks up to this one, and the ResNet's convolutions, as they are
# MobileNetV2's stages: expansion, width, blocks, stride.
_STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, expansion: int) -> None:
        super().__init__()
        wide = inputs * expansion
        self.expand = nn.Conv2d(inputs, wide, 1)
        self.depthwise = nn.Conv2d(wide, wide, 3, stride, 1, groups=wide)
        self.project = nn.Conv2d(wide, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        y = self.project(F.relu6(self.depthwise(F.relu6(self.expand(x), True)), True))
        return x + y if x.shape == y.shape else y


class APNet(nn.Module):
    """The aesthetic branch: a MobileNetV2. Calling it on `[B,3,224,224]` gives the five taps, `[B,C,h,w]`."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 32, 3, 2, 1)
        self.blocks = nn.ModuleList()
        inputs = 32
        for expansion, width, count, stride in _STAGES:
            for index in range(count):
                self.blocks.append(InvertedResidual(inputs, width, 1 if index else stride, expansion))
                inputs = width
        self.last = nn.Conv2d(320, 1280, 1)

    def forward(self, picture: Tensor, until: int = TAPS[-1]) -> list[Tensor]:
        x = F.relu(self.stem(imagenet_normalise(picture)), True)
        taps = []
        for number, block in enumerate(self.blocks[:until], 1):
            x = block(x)
            if number in TAPS:
                taps.append(x)
        return taps

    def pooled(self, x: Tensor, after: int) -> Tensor:
        """Carry on from the output of block `after` to the 1,280 pooled features."""
        for block in self.blocks[after:]:
            x = block(x)
        return F.relu(self.last(x)).mean((2, 3))


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(inputs, outputs, 3, outputs // inputs, 1)
        self.second = nn.Conv2d(outputs, outputs, 3, 1, 1)
        self.skip = nn.Conv2d(inputs, outputs, 1, 2) if inputs != outputs else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.second(F.relu(self.first(x), True)) + self.skip(x), True)


class ResNet18(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = (64, 64, 64, 128, 128, 256, 256, 512, 512)
        self.stem = nn.Conv2d(3, 64, 7, 2, 3)
        self.blocks = nn.Sequential(*starmap(BasicBlock, pairwise(widths)))

    def forward(self, picture: Tensor) -> Tensor:
        return self.blocks(F.max_pool2d(F.relu(self.stem(imagenet_normalise(picture)), True), 3, 2, 1)).mean((2, 3))


class ThemeHead(nn.Module):
    """365 themes, from which a hypernetwork predicts a layer from 100 to 10 for each picture.

    The official code takes a softmax across the batch here, so its scores depend on the batch.
    """

    def __init__(self) -> None:
        super().__init__()
        self.themes = nn.Linear(512, 365)
        self.target = nn.Sequential(nn.Linear(365, 100), nn.PReLU())
        self.hyper_weight = nn.Linear(365, 10 * 100)
        self.hyper_bias = nn.Linear(365, 10)

    def forward(self, pooled: Tensor) -> Tensor:
        themes = self.themes(pooled)
        weight = self.hyper_weight(themes).view(-1, 10, 100)
        return (weight * self.target(themes)[:, None]).mean(2) + self.hyper_bias(themes)


def average_cells(x: Tensor, cells: int) -> Tensor:
    """`adaptive_avg_pool2d` as two matrix products. Apple's MPS has it only where `cells` divides the sides."""

    def means(length: int) -> Tensor:
        index, cell = torch.arange(length, device=x.device), torch.arange(cells, device=x.device)[:, None]
        inside = (index + 1) * cells > cell * length
        inside &= index * cells < (cell + 1) * length
        return (inside / inside.sum(1, keepdim=True)).to(x.dtype)

    with torch.autocast(x.device.type, enabled=False):
        return means(x.shape[2]) @ x @ means(x.shape[3]).T


class Trunk(NamedTuple):
    """What the three branches have made of a picture before their trained layers."""

    tap: Tensor  # [B,C,h,w]: the output of one of APNet's blocks
    theme: Tensor  # [B,512], or [B,0] with a constant theme
    cells: Tensor  # [B,144,3]: the mean colours of a 12 x 12 grid


class TANet(nn.Module):
    def __init__(self, constant_theme: bool = False) -> None:
        """`constant_theme` fills the theme's slots with 1, as the official code does for a single picture."""
        super().__init__()
        self.apnet = APNet()
        self.aesthetic_head = nn.Linear(1280, 10)
        self.resnet = None if constant_theme else ResNet18()
        self.theme_head = None if constant_theme else ThemeHead()
        self.colour_head = nn.Linear(144 * 144, 10)
        self.head = nn.Linear(30, 1)

    def trunk(self, picture: Tensor, until: int = TRUNK_END) -> Trunk:
        theme = picture.new_zeros(len(picture), 0) if self.resnet is None else self.resnet(picture)
        cells = to_tokens(average_cells(imagenet_normalise(picture), 12))
        return Trunk(self.apnet(picture, until)[-1], theme, cells)

    def judge(self, pooled: Tensor, trunk: Trunk) -> Tensor:
        """Ten slots from each branch make a score from 0 to 1."""
        aesthetic = self.aesthetic_head(pooled)
        theme = torch.ones_like(aesthetic) if self.theme_head is None else self.theme_head(trunk.theme)
        cells = F.normalize(trunk.cells, dim=2)
        colour = self.colour_head(F.relu(cells @ cells.mT).flatten(1)).softmax(1)
        slots = F.relu(torch.cat([aesthetic, theme, colour], 1))
        with torch.autocast(slots.device.type, enabled=False):
            return self.head(slots.float()).sigmoid()[:, 0]

    def finish(self, trunk: Trunk, after: int = TRUNK_END) -> Tensor:
        return self.judge(self.apnet.pooled(trunk.tap, after), trunk)

    def forward(self, picture: Tensor) -> Tensor:
        """From `[B,3,224,224]` to the scores, `[B]`."""
        return self.finish(self.trunk(picture))
