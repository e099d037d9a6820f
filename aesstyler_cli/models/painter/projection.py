"""A picture is rebuilt from the style's own 6 px patches, by PatchMatch and voting (after Texler et al. 2020).

This turns the decoder's soft shading into flat fills, clean ink and the grain of paper, and removes foreign colours.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models import fields
from aesstyler_cli.models.layers import channels_last, pooled, resized
from aesstyler_cli.models.painter.atlas import Atlas, spread_sample
from aesstyler_cli.models.painter.features import as_table

_PATCH = 3 * fields.BLOCK
_MEAN_WEIGHT = 0.5  # how much a patch's mean colour counts, beside its pattern
_HUE_WEIGHT = 1.2  # how much hue counts, beside light and shade
_COHERENCE = 0.7  # the factor on the distance of a candidate that continues a neighbour
_TOLERANCE = 2e-3  # added to squared distances: below it, coherence decides
_TRUST = 0.7  # a vote counts by its squared distance to this negative power
_RARITY, _RARITY_STRIDE = 0.4, 12  # the start that patches get for being far from every 12th query; more mottles
_REUSE, _REUSE_SIDE = 0.5, 4  # the penalty on much use, and the pixels over which use is counted
_SETTLING = 0.6  # how far a later round aims at the last one's result, and not at the picture
_BAND = 32  # rows of cells that are compared at a time
_UNUSABLE = 4.0  # the distance of a patch on the atlas's rim: more than any other


class Projection(NamedTuple):
    components: int  # of a patch that are compared; one less than a multiple of 8, as a channel marks unusable ones
    samples: int  # patches that are searched exhaustively; the others are reached from those
    reaches: tuple[int, ...]  # for each round, how far away the cells are that a cell may continue; 0 for none


def _patch_filters(patches: Tensor, components: int) -> Tensor:
    """`[n,3,6,6]` patches' leading principal components, as filters. The middle of a patch counts most."""
    hann = torch.hann_window(_PATCH + 2, periodic=False)[1:-1]
    window = torch.outer(hann, hann).flatten() ** 0.35
    plane = (torch.eye(_PATCH**2) - (1 - _MEAN_WEIGHT) / _PATCH**2) * window / window.square().mean().sqrt()
    metric = torch.kron(_HUE_WEIGHT * torch.eye(3) + (1 - _HUE_WEIGHT) / 3, plane)
    axes = torch.linalg.eigh((patches.flatten(1).cpu() @ metric).T.cov()).eigenvectors[:, -components:]
    return F.pad(metric @ axes, (0, 1)).T.reshape(-1, *patches.shape[1:]).to(patches.device)


def _padded(picture: Tensor) -> Tensor:
    """So that the patch at a place is the one around the block there."""
    return channels_last(F.pad(picture - 0.5, (2, 3, 2, 3), "replicate"))


class PatchBank:
    """Every patch of an atlas: its key, and its pixels."""

    def __init__(self, atlas: Atlas, components: int, samples: int) -> None:
        self.width = atlas.picture.shape[3]
        self.pixels = fields.pixel_table(atlas.picture)
        self.sample = spread_sample(atlas.usable, samples)
        padded = _padded(atlas.picture)
        patches = padded[0].unfold(1, _PATCH, 1).unfold(2, _PATCH, 1).permute(1, 2, 0, 3, 4)  # [H,W,3,6,6]
        self.filters = _patch_filters(patches[self.sample // self.width, self.sample % self.width], components)
        self.keys = as_table(F.conv2d(padded, self.filters))
        self.keys[:, -1] = _UNUSABLE * (1 - atlas.usable.flatten())
        self.sampled = self.keys[self.sample]


def _best(
    bank: PatchBank, queries: Tensor, coherent: list[Tensor], others: list[Tensor], penalty: Tensor | None
) -> tuple[Tensor, Tensor]:
    """Each cell's best candidate, and its squared distance. Bands of rows keep the work in the processor's cache."""
    candidates = torch.stack([*coherent, *others]).clamp_(0, len(bank.keys) - 1)
    rows, ones = _BAND if queries.is_cpu else len(queries), torch.ones_like(bank.keys[0])
    bands = zip(candidates.split(rows, 1), queries.split(rows), strict=True)
    distances = torch.cat([F.embedding(places, bank.keys).sub_(own).square_() @ ones for places, own in bands], 1)
    distances += _TOLERANCE
    costs = distances.clone() if penalty is None else penalty.take(candidates).mul_(distances)
    costs[: len(coherent)] *= _COHERENCE
    winner = costs.min(0, keepdim=True).indices
    return candidates.gather(0, winner)[0], distances.gather(0, winner)[0]


def _reuse_penalty(bank: PatchBank, field: Tensor) -> Tensor:
    """A factor on each patch's distance, which rises where the field uses the atlas much: it would show as a mesh."""
    uses = torch.bincount(field.flatten(), minlength=len(bank.keys)).view(1, 1, -1, bank.width).float()
    around = pooled(uses, _REUSE_SIDE) * (len(bank.keys) / field.numel())
    return resized(1 + _REUSE * around.log1p(), uses.shape[2:])


def _fresh(bank: PatchBank, queries: Tensor, turn: int, jitter: Tensor) -> Tensor:
    """A field from an exhaustive search, for one cell in four among half of the samples; `turn` says which."""
    sparse, keys = queries[turn::2, turn::2], bank.sampled[turn::2]
    # Patches that are near to no query get a start, or the blandest would win everywhere.
    some = queries[3::_RARITY_STRIDE, 3::_RARITY_STRIDE].flatten(0, 1)
    bias = _RARITY * torch.cdist(some, keys).amin(0).square() - keys.square().sum(1)
    found = fields.nearest(sparse.flatten(0, 1), 2 * keys, bias).view(sparse.shape[:2])
    corners = bank.sample[turn::2][found] - turn * fields.BLOCK * (bank.width + 1)
    # Neighbours that found the same patch would weave it into a mesh.
    repeats = (found == found.roll(1, 0)) | (found == found.roll(1, 1))
    corners += repeats * (2 * jitter[::2, ::2] + jitter[1::2, 1::2])
    return fields.subdivided(corners, 2, bank.width, fields.BLOCK)


def project(picture: Tensor, bank: PatchBank, field: Tensor, reaches: Sequence[int], random: torch.Generator) -> Tensor:
    """`picture` is `[1,3,H,W]`, and `field` one of blocks, `[H/2,W/2]`, whose pieces are kept where they fit."""
    result, penalty = picture, None
    for done, reach in enumerate(reaches):
        target = torch.lerp(picture, result, _SETTLING) if done else picture
        queries = F.conv2d(_padded(target), bank.filters, stride=fields.BLOCK)[0].permute(1, 2, 0)
        steps = fields.grid_offsets((3, 3), bank.width, field.device) - bank.width - 1
        jitter = steps.take(torch.randint(9, field.shape, generator=random).to(field.device))
        fresh = _fresh(bank, queries, done % 2, jitter)
        found = fields.continuations(fresh, [(1, 1), (-1, -1)], bank.width, fields.BLOCK)
        field, distance = _best(bank, queries, [field], found, penalty)
        if reach:
            penalty = _reuse_penalty(bank, field)
            moves = [(0, reach), (0, -reach), (reach, 0), (-reach, 0)]
            neighbours = fields.continuations(field, moves, bank.width, fields.BLOCK)
            field, distance = _best(bank, queries, [field, *neighbours], [field + jitter], penalty)
        result = fields.overlap_add(bank.pixels, field, bank.width, distance**-_TRUST)
    return result
