"""Encoders. Each turns pictures `[B,3,H,W]` into a list of feature maps, finest first."""

import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.layers import imagenet_normalise
from aesstyler_cli.models.vgg import VGG


class PyramidEncoder(nn.Module):
    """The painter's. It predicts the leading principal components of four VGG-16 layers, for a 20th of the work."""

    layers = ("relu1_2", "relu2_2", "relu3_2", "relu4_1")
    widths: tuple[int, ...] = (16, 32, 64, 96)
    strides = (2, 4, 8, 8)

    def __init__(self) -> None:
        super().__init__()

        def conv(inputs: int, outputs: int, stride: int = 1, padding: int = 1) -> nn.Module:
            layer = nn.Conv2d(inputs, outputs, 2 + stride, stride, padding)
            nn.init.kaiming_uniform_(layer.weight, a=1)
            return nn.Sequential(layer, nn.LeakyReLU(0.05, inplace=True))  # the leak keeps descent from stalling

        self.stages = nn.ModuleList(
            [
                nn.Sequential(conv(3, 16, padding=0), conv(16, 32, stride=2, padding=0)),
                nn.Sequential(conv(32, 32), nn.AvgPool2d(2), conv(32, 48)),
                nn.Sequential(conv(48, 64), nn.AvgPool2d(2), conv(64, 96)),
                conv(96, 128),
            ]
        )
        self.heads = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in zip((32, 48, 96, 128), self.widths, strict=True))

    def forward(self, picture: Tensor) -> list[Tensor]:
        return _run_stages(self, F.pad(picture, (2, 2, 2, 2), "replicate"))  # zeros would read as a frame

    @classmethod
    def teacher(cls, vgg: VGG, picture: Tensor) -> list[Tensor]:
        """What it learns the components of. Strong edges own them, which is right: projection brings the grain."""
        *shallow, deepest = vgg(picture, cls.layers).values()
        return [*(F.avg_pool2d(level, 2) for level in shallow), deepest]


class SlimEncoder(nn.Module):
    """The collage generator's, and the bundled codebook's: two VGG-16 layers' components, at 1/4 and 1/8 size."""

    layers = ("relu3_1", "relu4_1")
    widths: tuple[int, ...] = (32, 64)

    def __init__(self) -> None:
        super().__init__()

        def conv(inputs: int, outputs: int, stride: int) -> nn.Module:
            return nn.Sequential(nn.Conv2d(inputs, outputs, 2 + stride, stride, 1), nn.ReLU(True))

        self.stages = nn.ModuleList(
            [
                nn.Sequential(conv(3, 16, 2), conv(16, 48, 2), conv(48, 48, 1)),
                nn.Sequential(conv(48, 96, 2), conv(96, 96, 1)),
            ]
        )
        self.heads = nn.ModuleList([nn.Conv2d(48, 32, 1), nn.Conv2d(96, 64, 3, padding=1)])

    def forward(self, picture: Tensor) -> list[Tensor]:
        return _run_stages(self, picture)

    @classmethod
    def teacher(cls, vgg: VGG, picture: Tensor) -> list[Tensor]:
        """What it learns the components of. The root keeps a few strong edges from owning them."""
        return [level.float().sqrt() for level in vgg(picture, cls.layers).values()]


def _run_stages(encoder: PyramidEncoder | SlimEncoder, picture: Tensor) -> list[Tensor]:
    x, levels = imagenet_normalise(picture), []
    for stage, head in zip(encoder.stages, encoder.heads, strict=True):
        x = stage(x)
        levels.append(head(x))
    return levels


class VGGEncoder(nn.Module):
    """The papers' scale: VGG-16's own features."""

    layers = ("relu3_1", "relu4_1", "relu5_1")
    widths: tuple[int, ...] = (256, 512, 512)

    def __init__(self) -> None:
        super().__init__()
        self.vgg = VGG()

    def forward(self, picture: Tensor) -> list[Tensor]:
        return [level / 8 for level in self.vgg(picture, self.layers).values()]  # to about unit scale


Encoder = PyramidEncoder | SlimEncoder | VGGEncoder
DISTILLED: dict[str, type[PyramidEncoder | SlimEncoder]] = {"pyramid": PyramidEncoder, "slim": SlimEncoder}
ENCODERS: dict[str, type[Encoder]] = {**DISTILLED, "vgg": VGGEncoder}
