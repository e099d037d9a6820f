"""Phase 3's attention, which is hard: each cell of a picture attends to one cell of the style.

Cells are compared by the cosine of their centred features, as in NNST (Kolkin et al. 2022). If each took its best
match, a sky would be one cell repeated, and no stroke would survive whole. So popular cells are penalised, and where
the photo is flat a cell prefers to continue the piece of the style that a nearby anchor chose.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models import fields
from aesstyler_cli.models.layers import smoothed
from aesstyler_cli.models.painter.features import StyleFeatures, on_cells

_COMPONENTS = (6, 12, 20, 20)  # how many of each level's leading channels are compared
_CONSTANT = 0.2  # a further channel, which keeps the noise of near-average cells from being magnified
_LOUDEST = 1.5  # in natural logarithms of the usual contrast
_POWER = 4  # of flatness, in the bonus for pieces: the shapes of clouds must still win over them
_PIECE_FLAT = 0.6  # where the photo is less flat than this, no cell counts as lying in a piece
_USUAL = 0.3  # a cell is loud if its contrast is above this quantile
_THINGS = 0.5  # the penalty on a piece for the loudest of its cells
_COLOUR = 0.1  # the penalty on a squared difference of whitened colours, which keeps blots out of a sky
_SPARSE = 0.4  # the share of the balance and the noise that a style of lines keeps
_FORBIDDEN = -4.0  # the bias of an unusable cell: lower than any difference of cosines
_SINKHORN_QUERIES, _SINKHORN_STEPS, _SINKHORN_SHARPNESS = 256, 3, 20.0
_NOISE_RUNS = 4096  # overlapping runs of one row of noise serve as well as fresh numbers, for far less
_CONTEXT = ((0, 0), (-2, -2), (-2, 2), (2, -2), (2, 2))  # the cells around an anchor that it is matched by


class Search(NamedTuple):
    """How one pass matches. Biases, bonuses and noise are in cosines."""

    balance: float  # from 0 to 1: how far every cell of the style must be used equally
    stride: int  # every nth cell is searched for exhaustively, and the others continue those
    noise: float  # in those searches, or a straight edge would repeat one cell like a saw
    calm: float  # the penalty on loud cells of the style in flat areas
    continuity: float  # how much worse a fit a cell in a flat area accepts, to continue a piece
    piece: int = 0  # cells between the anchors of new pieces; 0 for none
    piece_noise: float = 0.0

    def for_density(self, density: float) -> Search:
        """A style of lines on a plain ground, whose density is 0, is spoilt by pieces and by marks that are forced."""
        share = _SPARSE + (1 - _SPARSE) * density
        return self._replace(
            balance=share * self.balance, noise=share * self.noise, continuity=density * self.continuity
        )


class Match(NamedTuple):
    field: Tensor  # [h,w]
    in_piece: Tensor  # [h,w]: 1 where a cell lies in a piece, and 0 where it has its own match


class MatchStats(NamedTuple):
    """What matching takes from a whole picture, so that crops and frames can share it."""

    mean: Tensor  # [D], of the queries
    sinkhorn_bias: Tensor  # for each sampled key
    piece_bias: Tensor | None  # the same, for anchors


def describe(levels: Sequence[Tensor]) -> Tensor:
    """`[h,w,D]`, from the four normalised levels of one picture."""
    leading = on_cells([level[:, :count] for level, count in zip(levels, _COMPONENTS, strict=True)])
    return torch.cat([level[0].permute(1, 2, 0) for level in leading], 2)


def _unit(cells: Tensor) -> Tensor:
    return F.normalize(F.pad(cells, (0, 1), value=_CONSTANT), dim=-1)


class Look(NamedTuple):
    """What a style's cells look like, beside their features. Flat areas are filled by these too."""

    contrast: Tensor  # [h,w]
    colour: Tensor  # [h,w,3]: of the neighbourhood, whitened
    upright: tuple[int, int]  # the rows and columns that are not turned


class Keys:
    def __init__(self, features: StyleFeatures, look: Look, aesthetic_bias: Tensor | None = None) -> None:
        self.width, self.sample = features.width, features.sample
        # How much louder than the style's usual cell each is: a branch on bare paper, say.
        loudness = (look.contrast / look.contrast.take(self.sample).quantile(_USUAL)).log().clamp(0, _LOUDEST)
        plain = [look.colour, look.colour.square().sum(2, keepdim=True), loudness[..., None]]
        self.table = torch.cat([_unit(describe(features.levels)), *plain], 2).flatten(0, 1)  # [cells, D]
        self.bias = _FORBIDDEN * (1 - features.usable.flatten())
        self.sampled = self.table[self.sample]
        self.sampled_bias = self.bias[self.sample]
        self.aesthetic_bias = (torch.zeros_like(self.bias) if aesthetic_bias is None else aesthetic_bias)[self.sample]
        # A piece keeps the direction of its strokes, and is plain texture: where contrast stands out, there is a thing.
        turned = (self.sample // self.width >= look.upright[0]) | (self.sample % self.width >= look.upright[1])
        things = F.max_pool2d(loudness[None], 5, 1, 2).take(self.sample)
        self.piece_bias = self.sampled_bias + _FORBIDDEN * turned - _THINGS * things

    @cached_property
    def contexts(self) -> Tensor:
        around = self.sample[:, None] + self.sample.new_tensor([y * self.width + x for y, x in _CONTEXT])
        return self.table[around.clamp(0, len(self.table) - 1)].flatten(1)


class Cells(NamedTuple):
    """A picture's side of matching."""

    features: Tensor  # [h,w,D]
    colour: Tensor  # [h,w,3]: the underpainting's, as in `Look`
    flat: Tensor  # [h,w]: 1 where the photo shows nothing, and 0 at its edges


def _queries(cells: Cells, mean: Tensor, search: Search) -> Tensor:
    """Against a key: the cosine of the features, less penalties in flat areas for another colour and for loudness."""
    flat = cells.flat[..., None]
    penalties = [2 * _COLOUR * flat * cells.colour, -_COLOUR * flat, -search.calm * flat]
    return torch.cat([_unit(cells.features - mean), *penalties], 2)


def _sinkhorn_bias(similarities: Tensor, demand: Tensor, balance: float) -> Tensor:
    """For `[n,m]` similarities: a bias against the keys that too many queries want. `demand` weighs the queries."""
    wants, share = (_SINKHORN_SHARPNESS * similarities).softmax(1), torch.ones_like(similarities[0])
    demand = demand * len(share) / (demand.sum() + 1e-6)
    for _ in range(_SINKHORN_STEPS):
        share = ((demand / (wants @ share)) @ wants + 1e-3) ** -balance
    return share.log() / _SINKHORN_SHARPNESS


def match_stats(cells: Cells, keys: Keys, search: Search, aesthetic: float = 0) -> MatchStats:
    """Centring the queries is what brings marks into flat areas."""
    mean, step = cells.features.mean((0, 1)), max(2, round((cells.flat.numel() / _SINKHORN_QUERIES) ** 0.5))
    queries = _queries(Cells(*(part[step // 2 :: step, step // 2 :: step] for part in cells)), mean, search)
    wants = fields.similarities(queries.flatten(0, 1), keys.sampled, torch.zeros_like(keys.sampled_bias))
    guided = aesthetic * keys.aesthetic_bias
    bias = _sinkhorn_bias(wants, torch.ones_like(wants[:, 0]), search.balance) + keys.sampled_bias + guided
    if not search.piece:
        return MatchStats(mean, bias, None)
    # Flat areas crowd onto a few plain pieces, which would then be seen to repeat. No piece is promoted.
    anchors = _at_anchors(_queries(cells, mean, search), search.piece, _CONTEXT).flatten(0, 1) / len(_CONTEXT)
    wants = fields.similarities(anchors, keys.contexts, keys.piece_bias)
    demand = _at_anchors(cells.flat[..., None], search.piece, _CONTEXT[:1]).flatten().square()
    return MatchStats(mean, bias, keys.piece_bias + guided + _sinkhorn_bias(wants, demand, 1).clamp(max=0))


def _shaken(queries: Tensor, deviation: float, random: torch.Generator) -> Tensor:
    """Against unit keys, this adds noise of that deviation to each cosine."""
    runs = torch.randn(_NOISE_RUNS + queries.shape[1], generator=random).to(queries).unfold(0, queries.shape[1], 1)
    starts = torch.randint(_NOISE_RUNS, (len(queries),), generator=random).to(queries.device)
    return runs.index_select(0, starts).mul_(deviation).add_(queries)


def _spread(anchors: Tensor, bias: Tensor, spacing: int, shape: tuple[int, ...], width: int) -> list[Tensor]:
    """What each cell's four nearest anchors offer it: places, their biases and their nearness, each `[4,h,w]`.

    Layers are by the anchors' parity, so that a layer holds one piece over a whole neighbourhood.
    """

    def along(count: int) -> tuple[Tensor, Tensor]:
        cell, parity = torch.arange(count, device=bias.device), torch.arange(2, device=bias.device)[:, None]
        anchor = ((cell + spacing * (1 - parity)) // (2 * spacing) * 2 + parity).clamp(max=(count - 1) // spacing + 1)
        return anchor, cell - anchor * spacing

    (row, down), (column, right) = along(shape[0]), along(shape[1])
    down, right = down[:, None, :, None], right[None, :, None, :]
    index = row[:, None, :, None] * anchors.shape[1] + column[None, :, None, :]
    nearness = 1 - (down**2 + right**2) / (2 * spacing**2)
    return [part.flatten(0, 1) for part in (anchors.take(index) + down * width + right, bias.take(index), nearness)]


def _at_anchors(queries: Tensor, spacing: int, context: Sequence[tuple[int, int]]) -> Tensor:
    """Every `spacing`th query and one beyond the edge, each beside those of its context."""
    height, width, _ = queries.shape
    rows, columns = (torch.arange(0, side + spacing, spacing, device=queries.device) for side in (height, width))
    index = [(rows[:, None] + y).clamp(0, height - 1) * width + (columns + x).clamp(0, width - 1) for y, x in context]
    return F.embedding(torch.stack(index, 2), queries.flatten(0, 1)).flatten(2)


def match(
    cells: Cells,
    keys: Keys,
    stats: MatchStats,
    search: Search,
    random: torch.Generator,
    inherited: Match | None = None,
) -> Match:
    queries, shape = _queries(cells, stats.mean, search), cells.flat.shape

    def offers(
        spacing: int, table: Tensor, context: Sequence[tuple[int, int]], noise: float, bias: Tensor
    ) -> list[Tensor]:
        anchors = _at_anchors(queries, spacing, context)
        shaken = _shaken(anchors.flatten(0, 1), noise * len(context) ** 0.5, random)
        found = fields.nearest(shaken, table, len(context) * bias).view(anchors.shape[:2])
        return _spread(keys.sample[found], bias[found], spacing, shape, keys.width)

    def scored(places: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        places = places.clamp(0, len(keys.table) - 1)
        return places, F.embedding(places, keys.table).mul_(queries).sum(3) + keys.bias[places] + bias

    places, scores = scored(*offers(search.stride, keys.sampled, _CONTEXT[:1], search.noise, stats.sinkhorn_bias)[:2])
    score, winner = scores.max(0, keepdim=True)
    offered, bonus = (
        [(places.gather(0, winner), score, torch.zeros_like(score))],
        search.continuity * cells.flat**_POWER,
    )
    if stats.piece_bias is not None:
        places, bias, nearness = offers(search.piece, keys.contexts, _CONTEXT, search.piece_noise, stats.piece_bias)
        offered.append((*scored(places, bias), bonus * (0.5 + 0.5 * nearness)))
    if inherited is not None:
        # Only pieces are passed on: a lone cell that its neighbours chose too would become a tile.
        offered.append(
            (*scored(inherited.field[None], stats.sinkhorn_bias.mean()), (bonus + 1) * inherited.in_piece[None] - 1)
        )
    places, scores, bonuses = map(torch.cat, zip(*offered, strict=True))
    scores = (scores + smoothed(scores)) / 2  # neighbours vote together, or a texture would switch at every cell
    winner = (scores + bonuses).max(0, keepdim=True).indices
    return Match(places.gather(0, winner)[0], (winner[0] > 0) * (cells.flat > _PIECE_FLAT).float())


def inherit(last: Match, coarse: Keys, fine: Keys) -> Match:
    """At twice the size, with the same pieces."""
    field = fields.magnified(last.field, coarse.width, 2, (len(fine.table) // fine.width, fine.width), 1)
    return Match(field, last.in_piece.repeat_interleave(2, 0).repeat_interleave(2, 1))
