"""What differs between the four methods: how a style's features change a content's.

Features are `[B,C,H,W]`. A style's positions may come in any arrangement, so that transparent ones can be left out.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.layers import instance_norm, moments, sampled, to_tokens
from aesstyler_cli.models.losses import gram
from aesstyler_cli.models.painting import Memo

Conditioning = tuple[Tensor, ...]

_HIDDEN = 64  # channels inside a transform, where the papers have 128 to 512
_EMBEDDING = 100  # Ghiasi et al.'s bottleneck
_COMPRESSED = 32  # the side of Li et al.'s matrix
_MOST_KEYS = 4096  # with `_CHUNK`, this bounds the attention map at 64 MB
_CHUNK = 4096


class Transform(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()

    def condition(self, style: Tensor) -> Conditioning:
        """All that depends on the style alone."""
        raise NotImplementedError

    def forward(self, content: Tensor, style: Conditioning, shared: Memo) -> Tensor:
        """Features of the content's shape. What is measured over the whole content is kept in `shared`."""
        raise NotImplementedError


def _normalised(features: Tensor, shared: Memo, name: object = "moments") -> Tensor:
    return instance_norm(features, shared.once(name, moments, features))


def _diagonal(width: int, gain: float) -> nn.Conv2d:
    """A 1x1 convolution that starts as `gain` times the identity."""
    conv = nn.Conv2d(width, width, 1)
    conv.load_state_dict({"weight": gain * torch.eye(width)[..., None, None], "bias": torch.zeros(width)})
    return conv


class AdaIN(Transform):
    """Huang and Belongie, ICCV 2017: `std(Fs) · norm(Fc) + mean(Fs)`. It has no weights."""

    def condition(self, style: Tensor) -> Conditioning:
        return moments(style)

    def forward(self, content: Tensor, style: Conditioning, shared: Memo) -> Tensor:
        mean, deviation = style
        return torch.addcmul(mean, deviation, _normalised(content, shared))


class ConditionalInstanceNorm(Transform):
    """Magenta's (Ghiasi et al., BMVC 2017): `gain(S) · norm(x) + shift(S)`, before and inside a residual block.

    The embedding `S` is predicted from the mean of the style's features, and every gain and shift from `S`.
    """

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.embed = nn.Linear(width, _EMBEDDING)
        self.predict = nn.ModuleList(nn.Linear(_EMBEDDING, 2 * own) for own in (width, _HIDDEN, _HIDDEN))
        self.narrow = nn.Conv2d(width, _HIDDEN, 1, bias=False)  # normalising would take a bias out again
        self.mix = nn.Conv2d(_HIDDEN, _HIDDEN, 3, padding=1, padding_mode="replicate", bias=False)
        self.widen = nn.Conv2d(_HIDDEN, width, 1)

    def condition(self, style: Tensor) -> Conditioning:
        embedding = self.embed(style.float().mean((2, 3)))
        return tuple(predict(embedding)[..., None, None] for predict in self.predict)

    def forward(self, content: Tensor, style: Conditioning, shared: Memo) -> Tensor:
        def conditional_norm(x: Tensor, layer: int) -> Tensor:
            gain, shift = style[layer].chunk(2, 1)
            return torch.addcmul(shift, 1 + gain, _normalised(x, shared, layer))

        x = conditional_norm(content, 0)
        hidden = F.relu(conditional_norm(self.narrow(x), 1))
        return x + self.widen(F.relu(conditional_norm(self.mix(hidden), 2)))


class _CovarianceToMatrix(nn.Module):
    """Centred features to one factor, `[B,32,32]`, of the linear transform. It starts near the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.convs = nn.Sequential(nn.Conv2d(width, _HIDDEN, 1), nn.ReLU(), nn.Conv2d(_HIDDEN, _COMPRESSED, 1))
        self.matrix = nn.Linear(_COMPRESSED**2, _COMPRESSED**2)

    def forward(self, centred: Tensor) -> Tensor:
        covariance = gram(self.convs(centred))
        change = self.matrix(covariance.flatten(1)).view_as(covariance)
        return torch.eye(_COMPRESSED, device=centred.device) + change / _COMPRESSED  # or Adam's steps are too long


class LinearTransform(Transform):
    """Li et al., CVPR 2019: `expand(Ts Tc compress(Fc - mean(Fc))) + mean(Fs)`, each `T` from a covariance."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.content_matrix, self.style_matrix = _CovarianceToMatrix(width), _CovarianceToMatrix(width)
        self.compress, self.expand = nn.Conv2d(width, _COMPRESSED, 1), nn.Conv2d(_COMPRESSED, width, 1)

    def condition(self, style: Tensor) -> Conditioning:
        mean = style.mean((2, 3), keepdim=True)
        return mean, self.style_matrix(style - mean)

    def forward(self, content: Tensor, style: Conditioning, shared: Memo) -> Tensor:
        style_mean, style_matrix = style
        centred = content - shared.once("mean", lambda: content.mean((2, 3), keepdim=True))
        matrix = style_matrix @ shared.once("matrix", self.content_matrix, centred)
        mapped = to_tokens(self.compress(centred)) @ matrix.mT
        return self.expand(mapped.mT.unflatten(2, content.shape[2:])) + style_mean


class StyleAttention(Transform):
    """SANet (Park and Lee, CVPR 2019): `merge(Fc + softmax(f(norm(Fc)) g(norm(Fs))ᵀ) h(Fs))`, at one level of its two.

    The paper's convolution after the attention is part of `h` here, since two linear maps in a row are one.
    """

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.f, self.g = nn.Linear(width, _HIDDEN), nn.Linear(width, _HIDDEN)
        self.g.load_state_dict(self.f.state_dict())  # so that like attends to like from the first step
        self.h, self.merge = _diagonal(width, 1), _diagonal(width, 0.5)  # it starts as the mean of both features

    def condition(self, style: Tensor) -> Conditioning:
        return self.g(sampled(instance_norm(style), _MOST_KEYS)), sampled(self.h(style), _MOST_KEYS)

    def forward(self, content: Tensor, style: Conditioning, shared: Memo) -> Tensor:
        keys, values = style
        queries = self.f(to_tokens(_normalised(content, shared))) / _HIDDEN**0.5
        attended = torch.cat([(chunk @ keys.mT).softmax(2) @ values for chunk in queries.split(_CHUNK, 1)], 1)
        return self.merge(content + attended.mT.unflatten(2, content.shape[2:]))


TRANSFORMS: dict[str, type[Transform]] = {
    "adain": AdaIN,
    "magenta": ConditionalInstanceNorm,
    "linear": LinearTransform,
    "sanet": StyleAttention,
}
