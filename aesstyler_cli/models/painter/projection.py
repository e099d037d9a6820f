"""A picture is rebuilt from the style's own 6 px patches, by PatchMatch and voting (after Texler et al. 2020).

This turns the decoder's soft shading into flat fills, clean ink and the grain of paper, and removes foreign colours.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models import fields
from aesstyler_cli.models.layers import channels_last, smoothed
from aesstyler_cli.models.painter.atlas import Atlas, spread_sample
from aesstyler_cli.models.painter.features import as_table

_PATCH = 3 * fields.BLOCK
_COMPONENTS = 15  # of a patch; with the channel that marks unusable ones, a key fills one line of the cache
_MEAN_WEIGHT = 0.55  # how much a patch's mean colour counts, beside its pattern
_SOFTENING = 0.4  # how far keys are blurred, so that a patch's grain is not held against it
_SAMPLES = 1536  # patches that are searched exhaustively; the others are reached from those
_COHERENCE = 0.75  # the factor on the distance of a candidate that continues a neighbour
_TOLERANCE = 2e-3  # added to squared distances: below it, coherence decides
_CENTRE = 4.0  # see `fields.overlap_add`; a wider window would blur
_TRUST = 0.7  # a vote counts by its squared distance to this negative power
_SETTLING = 0.6  # how far a later round aims at the last one's result, and not at the picture
_BAND = 16  # rows of cells
_ADJACENT = [(0, 1), (0, -1), (1, 0), (-1, 0)]


def _patch_filters(patches: Tensor) -> Tensor:
    """`[n,3,6,6]` patches' leading principal components, as filters. The middle of a patch counts most."""
    hann = torch.hann_window(_PATCH + 2, periodic=False)[1:-1]
    window = torch.outer(hann, hann).flatten() ** 0.35
    plane = (torch.eye(_PATCH**2) - (1 - _MEAN_WEIGHT) / _PATCH**2) * window / window.square().mean().sqrt()
    metric = torch.block_diag(plane, plane, plane)
    axes = torch.linalg.eigh((patches.flatten(1).cpu() @ metric).T.cov()).eigenvectors[:, -_COMPONENTS:]
    return F.pad(metric @ axes, (0, 1)).T.reshape(-1, *patches.shape[1:]).to(patches.device)


def _padded(picture: Tensor) -> Tensor:
    """So that the patch at a place is the one around the block there."""
    return channels_last(F.pad(picture - 0.5, (2, 3, 2, 3), "replicate"))


class PatchBank:
    """Every patch of an atlas: its key, and its middle block."""

    def __init__(self, atlas: Atlas) -> None:
        self.width = atlas.picture.shape[3]
        self.blocks = fields.extract_blocks(atlas.picture)
        self.sample = spread_sample(atlas.usable, _SAMPLES)
        soft = _padded(torch.lerp(atlas.picture, smoothed(atlas.picture), _SOFTENING))
        patches = (
            soft[0].unfold(1, _PATCH, 1).unfold(2, _PATCH, 1)[:, self.sample // self.width, self.sample % self.width]
        )
        self.filters = _patch_filters(patches.transpose(0, 1))
        self.keys = as_table(F.conv2d(soft, self.filters))
        self.keys[:, -1] = 4 * (1 - atlas.usable.flatten())
        self.sampled = self.keys[self.sample]


def _best(bank: PatchBank, queries: Tensor, coherent: list[Tensor], others: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Each cell's best candidate, and its squared distance. Bands of rows keep the work in the processor's cache."""
    candidates = torch.stack([*coherent, *others], 2).clamp_(0, len(bank.keys) - 1)
    bands = zip(*(part.split(_BAND if part.is_cpu else len(part)) for part in (candidates, queries)), strict=True)
    distances = torch.cat(
        [torch.linalg.vector_norm(F.embedding(places, bank.keys).sub_(own[:, :, None]), dim=3) for places, own in bands]
    )
    distances = distances.square_().add_(_TOLERANCE)
    factors = distances.new_tensor([_COHERENCE] * len(coherent) + [1] * len(others))
    winner = (distances * factors).min(2, keepdim=True).indices
    return candidates.gather(2, winner)[..., 0], distances.gather(2, winner)[..., 0]


def _fresh(bank: PatchBank, queries: Tensor, turn: int) -> Tensor:
    """A field from an exhaustive search, for one cell in four among half of the samples; `turn` says which."""
    sparse, keys = queries[turn::2, turn::2], bank.sampled[turn::2]
    found = fields.nearest(sparse.flatten(0, 1), 2 * keys, -keys.square().sum(1)).view(sparse.shape[:2])
    corners = bank.sample[turn::2][found] - turn * fields.BLOCK * (bank.width + 1)
    return fields.subdivided(corners, 2, bank.width, fields.BLOCK)


def project(picture: Tensor, bank: PatchBank, field: Tensor, rounds: int, random: torch.Generator) -> Tensor:
    """`picture` is `[1,3,H,W]`, and `field` one of blocks, `[H/2,W/2]`, whose pieces are kept where they fit."""
    result = picture
    for done in range(rounds):
        target = torch.lerp(picture, result, _SETTLING) if done else picture
        queries = F.conv2d(_padded(target), bank.filters, stride=fields.BLOCK)[0].permute(1, 2, 0)
        fresh = fields.continuations(_fresh(bank, queries, done % 2), [(1, 1), (-1, -1)], bank.width, fields.BLOCK)
        field, _ = _best(bank, queries, [field], fresh)
        jitter = torch.randint(9, field.shape, generator=random).to(field.device)
        jittered = field + fields.grid_offsets((3, 3), bank.width, field.device).take(jitter) - bank.width - 1
        neighbours = fields.continuations(field, _ADJACENT, bank.width, fields.BLOCK)
        field, distance = _best(bank, queries, [field, *neighbours], [jittered])
        result = fields.overlap_add(bank.blocks, field, bank.width, distance**-_TRUST, _CENTRE)
    return result
