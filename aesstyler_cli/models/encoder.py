"""Encoders. Each gives feature maps at 1/4 size, 1/8 size and so on."""

from torch import Tensor, nn

from aesstyler_cli.models.layers import imagenet
from aesstyler_cli.models.vgg import VGG


class SlimEncoder(nn.Module):
    """Predicts the leading principal components of two VGG-16 layers, at a small part of the cost."""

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
        x, levels = imagenet(picture), []
        for stage, head in zip(self.stages, self.heads, strict=True):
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


Encoder = SlimEncoder | VGGEncoder
ENCODERS: dict[str, type[Encoder]] = {"slim": SlimEncoder, "vgg": VGGEncoder}
