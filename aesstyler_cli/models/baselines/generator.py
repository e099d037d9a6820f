"""What the four methods share: a frozen VGG-16 up to relu3_1, and a decoder after the transform."""

from dataclasses import dataclass
from typing import ClassVar, NoReturn

import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.errors import InputError
from aesstyler_cli.models.baselines.transforms import TRANSFORMS, Conditioning
from aesstyler_cli.models.encoder import VGGEncoder
from aesstyler_cli.models.layers import channels_last, resized
from aesstyler_cli.models.painting import Content, Memo, Request

LAYER = "relu3_1"  # shallower than the usual relu4_1, so that a small decoder learns to invert it in a minute
STRIDE = 4  # of that layer
_FEATURE_SCALE = 4.0  # about the deviation of its features
_RIM = 8  # pixels mirrored around a photo and cut off again, which hide VGG's padding with zeros


def _decoder(width: int, widths: tuple[int, ...]) -> nn.Sequential:
    """AdaIN's: convolutions and nearest-neighbour enlarging, with no normalisation. It ends in Magenta's sigmoid."""

    def conv(inputs: int, outputs: int, side: int = 3) -> nn.Module:
        layer = nn.Conv2d(inputs, outputs, side, padding=side // 2)
        nn.init.kaiming_uniform_(layer.weight)
        return nn.Sequential(layer, nn.ReLU(inplace=True))

    full, half, quarter = widths
    return nn.Sequential(
        *(conv(width, quarter, 1), conv(quarter, quarter), conv(quarter, quarter), conv(quarter, half)),
        *(nn.Upsample(scale_factor=2), conv(half, half), conv(half, full)),
        *(nn.Upsample(scale_factor=2), conv(full, full)),
        *(nn.Conv2d(full, 3, 3, padding=1), nn.Sigmoid()),
    )


class BaselineGenerator(nn.Module):
    name = "baseline"

    @dataclass(frozen=True, kw_only=True)
    class Architecture:
        method: str  # a key of `TRANSFORMS`
        widths: tuple[int, ...]  # the decoder's, at full, half and quarter size
        encoder: str = "vgg"
        codebook: ClassVar[bool] = False

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.encoder = VGGEncoder()
        width = self.encoder.widths[self.encoder.layers.index(LAYER)]
        self.decoder = _decoder(width, architecture.widths)
        self.transform = TRANSFORMS[architecture.method](width)

    def encode(self, pictures: Tensor) -> Tensor:
        """`[B,3,H,W]` as `[B,256,H/4,W/4]`."""
        return self.encoder.vgg(pictures, [LAYER])[LAYER]

    def condition(self, style: Tensor) -> Conditioning:
        """From a style's encoded features."""
        return self.transform.condition(style / _FEATURE_SCALE)

    def forward(self, content: Tensor, style: Conditioning, shared: Memo) -> Tensor:
        """Pictures `[B,3,4h,4w]` from encoded contents `[B,256,h,w]`."""
        return self.decoder(channels_last(self.transform(content / _FEATURE_SCALE, style, shared))).float()

    def prepare(self, style: Tensor, opacity: Tensor | None, taps: object = None) -> Conditioning:
        """These methods have no aesthetic guidance, and so no use for `taps`."""
        features = self.encode(style)
        if opacity is not None:
            cover = resized(opacity, features.shape[2:])[0, 0]
            features = features[:, :, cover >= cover.max() / 2, None]
        return self.condition(features)

    def paint(self, content: Content, style: Conditioning, request: Request, shared: Memo) -> Tensor:
        """One pass, whatever the quality and the seed. Faces are treated as all else is."""
        if request.refine or request.strength > 1:
            control = "refine a painting" if request.refine else "paint with a strength above 1"
            raise InputError(f"the {self.architecture.method} model cannot {control}; the bundled model can")
        height, width = content.picture.shape[2:]
        rims = (_RIM, _RIM + -width % STRIDE, _RIM, _RIM + -height % STRIDE)
        photo = F.pad(content.picture, rims, "reflect" if max(rims) < min(height, width) else "replicate")
        return self(self.encode(photo), style, shared)[..., _RIM : _RIM + height, _RIM : _RIM + width]

    def enhance(self, tap: int, universal: Tensor, aesthetic: Tensor) -> NoReturn:
        raise InputError(f"the {self.architecture.method} model has no aesthetic enhancement; the bundled model has")
