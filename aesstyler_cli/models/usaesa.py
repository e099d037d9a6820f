"""USAesA: aesthetic features enhance one another, guide the style, and meet the content."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.layers import Moments, instance_norm, resized, sampled, to_tokens
from aesstyler_cli.models.tanet import TAP_WIDTHS

_SHARPNESS = 12.0  # fixed: a learned one falls towards 0 under a Gram loss, which leaves plain AdaIN
_CHUNK = 4096  # queries at a time, which bounds the memory of the attention map


class Taps(NamedTuple):
    """APNet's five taps."""

    aesthetic: list[Tensor]  # Fa, the style's own
    universal: list[Tensor]  # Fu, those of its entry in the codebook


class ChannelAttention(nn.Module):
    """Phases 1 and 2: `x + out(softmax(a(guide) b(x)ᵀ) c(x))`, with cosines between channels."""

    def __init__(self, guide_width: int, width: int, inner: int) -> None:
        super().__init__()
        self.a = nn.Linear(guide_width, inner)
        self.b = nn.Linear(width, inner)
        self.c = nn.Linear(width, inner)
        self.out = nn.Linear(inner, width)

    def forward(self, guide: Tensor, x: Tensor) -> Tensor:
        alike = x if x.shape[2:] == guide.shape[2:] else F.interpolate(x, guide.shape[2:])
        a, b = F.normalize(self.a(to_tokens(guide)), dim=1), F.normalize(self.b(to_tokens(alike)), dim=1)
        attention = (_SHARPNESS * a.mT @ b).softmax(2)
        return x + self.out(self.c(to_tokens(x)) @ attention.mT).mT.reshape(x.shape)


class AestheticGuidance(nn.Module):
    """Phase 1, which every architecture of generator has."""

    def __init__(self, width: int, enabled: bool) -> None:
        super().__init__()
        self.phase1 = nn.ModuleList(ChannelAttention(tap, tap, min(tap, width)) for tap in TAP_WIDTHS)
        self.merge = nn.Conv2d(sum(TAP_WIDTHS), width, 1)
        self._enhancing = enabled

    def enhance(self, tap: int, universal: Tensor, aesthetic: Tensor) -> Tensor:
        """Phase 1, at one of the five taps."""
        return self.phase1[tap](universal, aesthetic) if self._enhancing else aesthetic

    def enhanced(self, taps: Taps) -> list[Tensor]:
        """Fua, tap by tap."""
        return [*map(self.enhance, range(len(TAP_WIDTHS)), taps.universal, taps.aesthetic, strict=True)]

    def merged(self, enhanced: list[Tensor]) -> Tensor:
        """Fua as one map, `[1,width,14,14]`."""
        return self.merge(torch.cat([resized(tap.float(), (14, 14)) for tap in enhanced], 1))


@torch.no_grad()
def entry_similarity(enhanced: Tensor, universal: Tensor) -> Tensor:
    """From the first taps of Fua and Fu: how much each part of the style resembles the entry, `[1,1,28,28]`."""
    ours, theirs = (F.normalize(to_tokens(instance_norm(tap)), dim=2) for tap in (enhanced, universal))
    return (ours @ theirs.mT).amax(2).float().view(1, 1, *enhanced.shape[2:])


def attend(queries: Tensor, keys: Tensor, values: Tensor, scale: float) -> Moments:
    """Each query's attention-weighted mean and deviation of the values. All are `[B,positions,width]`."""
    powers = torch.cat([values, values.square()], 2)
    weighted = [(chunk @ (scale * keys.mT)).softmax(2) @ powers for chunk in queries.split(_CHUNK, 1)]
    mean, square = torch.cat(weighted, 1).float().chunk(2, 2)
    return mean, ((square - mean.square()).clamp(min=0) + 1e-2).sqrt()


def restyled(content: Tensor, style: Moments) -> Tensor:
    """AdaAttN's `S · norm(Fc) + M`, for a content that is normalised already."""
    mean, deviation = (moment.mT.unflatten(2, content.shape[2:]) for moment in style)
    return torch.addcmul(mean, deviation, content)


def joined(levels: list[Tensor]) -> Tensor:
    """The last level with the lower ones pooled onto it, normalised: what phase 3 compares."""
    width = levels[-1].shape[3]
    return instance_norm(torch.cat([F.avg_pool2d(level, level.shape[3] // width) for level in levels], 1))


class SpatialAttention(nn.Module):
    """The soft half of phase 3, after AdaAttN (Liu et al., ICCV 2021)."""

    def __init__(self, key_width: int, width: int, most_keys: int) -> None:
        super().__init__()
        self.most_keys = most_keys
        self.query = nn.Linear(key_width, width)
        self.key = nn.Linear(key_width, width)
        self.key.load_state_dict(self.query.state_dict())  # so that like attends to like from the first step
        self.value = nn.Linear(width, width)

    def project_keys_values(self, style: Tensor, guided: Tensor) -> tuple[Tensor, Tensor]:
        """The keys and values, which depend on the style alone."""
        keys = F.normalize(self.key(sampled(style, self.most_keys)), dim=2)
        return keys, self.value(sampled(guided, self.most_keys))

    def forward(self, content: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        queries = F.normalize(self.query(to_tokens(content)), dim=2)
        return restyled(content[:, -values.shape[2] :], attend(queries, keys, values, _SHARPNESS))
