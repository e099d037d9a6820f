"""The hard half of phase 3: every 8 px cell of a photo picks a real patch of the style.

If each cell took its single best patch, a sky would repeat one patch as a tile. So a sparse grid of
anchors is matched first, each with its own fixed noise, and a cell prefers to continue the piece of
the style that a nearby anchor chose. It takes its own best patch only where that fits clearly better.
Nothing here is learned, and every function takes one picture.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models.fields import nearest, similarities
from aesstyler_cli.models.layers import luminance, pooled, smoothed, to_tokens

CELL = 8  # pixels
ANCHORS = 4  # cells between anchors
_MARGIN = 2  # cells of a style's rim that are never picked: frames and signatures live there
_COMPONENTS = (20, 25)  # how many of the encoder's leading channels describe a cell, at 1/4 and 1/8 size
_CONTINUITY = (0.04, 0.25)  # how much worse a fit a cell accepts to continue a piece: at edges, and in flat areas
_NOISE = 0.11  # in the anchors' fits
_SHAKE = 0.04  # in a cell's own key, or a straight edge would repeat one patch like a saw
_CROWDING = 0.95  # how much of the demand for a patch is held against it
_SINKHORN_CELLS, _SINKHORN_STEPS = 256, 3  # that demand is only estimated, on about so many of a photo's cells
_SHARPNESS = 20  # the inverse temperature of that demand, on cosines
_CONTEXT = 5  # cells whose keys describe an anchor: its own and four around it
_RIM_BIAS, _HIDDEN_BIAS = -2.0, -8.0  # cosines differ by at most 2, so the rim loses to all but transparent cells
_TEXTURED, _FLAT_RANGE = 0.7, 0.25  # neighbouring keys that agree by the first are an edge; by their sum, a flat area
_CHUNK = 512  # cells compared at a time, so that their similarities stay in the processor's cache


@dataclass(frozen=True)
class Patches:
    """A style, cut up. Its cells are counted row by row."""

    grid: tuple[int, int]
    keys: Tensor  # [cells, D]
    contexts: Tensor  # [cells, _CONTEXT x D]
    allowed: Tensor  # [cells]: 0, or far below for the rim and transparent cells
    quarters: Tensor  # [4 cells, 3 x 8 x 8]: the quarters of each cell's windowed 16 px patch


class Group(NamedTuple):
    """Channels that describe cells, and are scaled together."""

    channels: Tensor
    weight: float
    floor: float  # added to their variance


def _around(light: Tensor, stride: int) -> Tensor:
    """The 4 x 4 values about each cell, of which `stride` lie along its side."""
    padded = F.pad(light, (2 - stride // 2,) * 4, "replicate")[:, 0]
    return padded.unfold(1, 4, stride).unfold(2, 4, stride).flatten(3).permute(0, 3, 1, 2)


def _light_and_colour(quarter: Tensor) -> list[Group]:
    light = luminance(quarter)
    return [Group(_around(light, 2), 1.3, 1e-3), Group(pooled(quarter[:, ::2] - light, 2), 0.4, 2e-4)]


def describe(picture: Tensor, levels: list[Tensor], slim: bool) -> list[Group]:
    """What each cell shows: the encoder's features, the pattern of light, and colour."""
    fine, coarse = (level[:, :count] if slim else level for level, count in zip(levels, _COMPONENTS, strict=False))
    features = [Group(F.avg_pool2d(fine.float(), 2), 1.2, 0.02), Group(coarse.float(), 0.7, 0.02)]
    return features + _light_and_colour(pooled(picture, 4))


def scales(groups: list[Group]) -> tuple[Tensor, Tensor]:
    """The centre and gain that make one picture's descriptions comparable with another's."""
    centres, gains = [], []
    for channels, weight, floor in groups:
        cells = to_tokens(channels)[0]
        centres.append(cells.mean(0))
        variance = (cells - centres[-1]).square().mean() + floor
        gains.append((weight * (variance * cells.shape[1]).rsqrt()).expand(cells.shape[1]))
    return torch.cat(centres), torch.cat(gains)


def keys(groups: list[Group], centre: Tensor, gain: Tensor) -> Tensor:
    """`[H,W,D]` unit vectors. A constant channel keeps the noise of near-average cells from being magnified."""
    cells = (torch.cat([group.channels[0].permute(1, 2, 0) for group in groups], 2) - centre) * gain
    return F.normalize(F.pad(cells, (0, 1), value=1.0), dim=2)


def _contexts(cells: Tensor, ys: Tensor, xs: Tensor) -> Tensor:
    """`[len(ys) x len(xs), _CONTEXT x D]`: each chosen cell's key beside those of four cells around it."""
    height, width, _ = cells.shape
    dy, dx = ys.new_tensor([0, -2, -2, 2, 2]), ys.new_tensor([0, -2, 2, -2, 2])
    index = (ys[:, None, None] + dy).clamp(0, height - 1) * width + (xs[:, None] + dx).clamp(0, width - 1)
    return F.embedding(index, cells.flatten(0, 1)).flatten(2).flatten(0, 1)


def _quarters(picture: Tensor) -> Tensor:
    """`Patches.quarters` of a picture `[1,3,H,W]`, under a Hann window, whose overlapping copies sum to 1."""
    ramp = torch.sin((torch.arange(2 * CELL, device=picture.device) + 0.5) * torch.pi / (2 * CELL)) ** 2
    window = torch.outer(ramp, ramp).view(2, CELL, 2, 1, CELL).permute(0, 2, 3, 1, 4).expand(2, 2, 3, CELL, CELL)
    blocks = F.pad(picture, (CELL // 2,) * 4, "replicate")[0].unfold(1, CELL, CELL).unfold(2, CELL, CELL)
    blocks = blocks.permute(1, 2, 0, 3, 4).flatten(2)
    pairs = blocks.unfold(0, 2, 1).unfold(1, 2, 1).permute(0, 1, 3, 4, 2)
    return pairs.contiguous().mul_(window.flatten(2)).view(-1, 3 * CELL * CELL)


def extract_patches(high_frequency: Tensor, cells: Tensor, opacity: Tensor | None) -> Patches:
    """The patches will lay down a style's `high_frequency`, `[1,3,H,W]`. `cells` are its keys, `[H/8,W/8,D]`."""
    height, width, _ = cells.shape
    allowed = cells.new_full((height, width), _RIM_BIAS)
    allowed[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] = 0
    if opacity is not None:
        visible = F.avg_pool2d(opacity, 2 * CELL, CELL, CELL // 2, count_include_pad=False)[0, 0]
        allowed += _HIDDEN_BIAS * (1 - visible)
    everywhere = (torch.arange(count, device=cells.device) for count in (height, width))
    contexts = _contexts(cells, *everywhere)
    return Patches((height, width), cells.flatten(0, 1), contexts, allowed.flatten(), _quarters(high_frequency))


def sinkhorn_bias(cells: Tensor, patches: Patches) -> Tensor:
    """`[cells]`: a bias against patches that too many of a photo's cells want, so that the whole style gets used."""
    step = max(1, round((cells[..., 0].numel() / _SINKHORN_CELLS) ** 0.5))
    wants = (similarities(cells[::step, ::step].flatten(0, 1), patches.keys, patches.allowed) * _SHARPNESS).softmax(1)
    share = torch.ones_like(patches.allowed)
    for _ in range(_SINKHORN_STEPS):
        demand = (1 / (wants @ share)) @ wants * (len(share) / len(wants))  # 1 where a patch has its fair part
        share = (demand + 1e-3) ** -_CROWDING
    return patches.allowed + share.log() / _SHARPNESS


@cache
def _noise(device: torch.device) -> Tensor:
    return torch.from_numpy(np.random.RandomState(0).standard_normal(1 << 16)).float().to(device)


def _seeds(ys: Tensor, xs: Tensor, seed: int, length: int) -> Tensor:
    """Where each cell's run of noise starts: a hash of its position, for which any primes would do."""
    y, x = ys[:, None], xs
    return (y * 7919 + x * 104_729 + y * x * 31 + seed * 1009).flatten() % (len(_noise(ys.device)) - length)


def _anchors(cells: Tensor, patches: Patches, bias: Tensor, seed: int) -> Tensor:
    """The style's cell for each anchor, with a ring of anchors beyond the picture's edge."""
    ys, xs = (torch.arange(-ANCHORS, count + 2 * ANCHORS, ANCHORS, device=cells.device) for count in cells.shape[:2])
    noise, seeds = _noise(cells.device).unfold(0, len(bias), 1), _seeds(ys, xs, seed, len(bias))
    found = [
        similarities(chunk, patches.contexts, _CONTEXT * bias)
        .add_(noise[start], alpha=_CONTEXT * _NOISE)
        .max(1)
        .indices
        for chunk, start in zip(_contexts(cells, ys, xs).split(_CHUNK), seeds.split(_CHUNK), strict=True)
    ]
    return torch.cat(found).view(len(ys), len(xs))


def match(cells: Tensor, patches: Patches, bias: Tensor, seed: int = 0) -> tuple[Tensor, Tensor]:
    """For a picture's keys `[h,w,D]`: the style's cell for each, and how well it fits. Both are `[h,w]`."""
    (height, width, depth), (style_height, style_width) = cells.shape, patches.grid
    anchors = _anchors(cells, patches, bias, seed)

    def closest(count: int) -> tuple[Tensor, Tensor]:
        """Along one axis: each cell's nearest odd and nearest even anchor, and its distance from them."""
        position = torch.arange(count, device=cells.device)
        parity = torch.arange(2, device=cells.device)[:, None]
        anchor = (position + ANCHORS * (1 - parity)) // (2 * ANCHORS) * 2 + parity
        return anchor + 1, position - anchor * ANCHORS

    (ay, dy), (ax, dx) = closest(height), closest(width)
    dy, dx = dy[:, None, :, None], dx[None, :, None, :]
    start = anchors[ay[:, None, :, None], ax[None, :, None, :]]
    y, x = (
        (start // style_width + dy).clamp(0, style_height - 1),
        (start % style_width + dx).clamp(0, style_width - 1),
    )
    seeds = _seeds(torch.arange(height, device=cells.device), torch.arange(width, device=cells.device), seed, depth)
    shaken = _noise(cells.device).unfold(0, depth, 1).index_select(0, seeds).mul_(_SHAKE).add_(cells.flatten(0, 1))
    own = nearest(shaken, patches.keys, bias).view(1, height, width)
    candidates = torch.cat([(y * style_width + x).flatten(0, 1), own])
    fits = F.embedding(candidates, patches.keys).mul_(cells).sum(3)
    scores = fits + bias[candidates]
    # Neighbours vote together, or a textured area would switch pieces at every cell.
    scores = (scores + smoothed(scores)) / 2
    alike = smoothed(cells[None].permute(0, 3, 1, 2))[0].square().sum(0)
    flatness = ((alike - _TEXTURED) / _FLAT_RANGE).clamp(0, 1)
    continuity = _CONTINUITY[0] + (_CONTINUITY[1] - _CONTINUITY[0]) * flatness
    nearness = 1 - (dy**2 + dx**2).flatten(0, 1) / (4 * ANCHORS**2)
    scores[:-1] += continuity * nearness  # for the four anchors' pieces, and not for the cell's own best patch
    winner = scores.max(0, keepdim=True).indices
    return candidates.gather(0, winner)[0], fits.gather(0, winner)[0]


def overlap_add(choice: Tensor, patches: Patches) -> Tensor:
    """The patches that `choice` `[h,w]` names, as a picture `[1,3,8h,8w]`. Continued pieces are exact copies."""
    height, width = choice.shape
    for axis, step in ((0, patches.grid[1]), (1, 1)):  # continue the outermost cells by one
        choice = torch.cat([choice.narrow(axis, 0, 1) - step, choice, choice.narrow(axis, -1, 1) + step], axis)
    choice = 4 * choice.clamp(0, len(patches.keys) - 1)
    bags = torch.stack([choice[:-1, :-1] + 3, choice[:-1, 1:] + 2, choice[1:, :-1] + 1, choice[1:, 1:]], 2)
    blocks = F.embedding_bag(bags.view(-1, 4), patches.quarters, mode="sum").view(height + 1, width + 1, 3, CELL, CELL)
    picture = blocks.permute(2, 0, 3, 1, 4).reshape(1, 3, (height + 1) * CELL, -1)
    return picture[..., CELL // 2 : -CELL // 2, CELL // 2 : -CELL // 2]
