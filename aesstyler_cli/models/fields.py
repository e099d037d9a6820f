"""Nearest-neighbour fields (Barnes et al. 2009), on which both matching and projection work.

A field is `[h,w]`. For each cell of a picture it holds a place in the style's atlas, counted row by row, so the place
one step down is `index + width`. A cell *continues* another if their places lie as they do themselves: a run of
such cells copies one piece of the style.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

BLOCK = 2  # the side, in pixels, of the squares that votes are cast for
_SEARCH_BLOCK = 64  # keys whose best similarity is found at once
_CHUNK = 512  # queries compared at a time, so that their similarities stay in the processor's cache


def similarities(queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    """`[n,D] x [m,D] + [m]` as `[n,m]`. On AMD processors a 1 x 1 convolution does this twice as fast as `addmm`."""
    return F.conv2d(queries.contiguous()[None, None].permute(0, 3, 1, 2), keys[:, :, None, None], bias)[0, :, 0].T


def nearest(queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    """Each query's most similar key. `argmax` is ten times slower than `amax`, so it searches only the best block."""
    spare = -len(keys) % _SEARCH_BLOCK
    keys, bias = F.pad(keys, (0, 0, 0, spare)), F.pad(bias, (0, spare), value=-1e4)
    found = []
    for chunk in queries.split(_CHUNK if queries.is_cpu else 32 * _CHUNK):
        blocks = similarities(chunk, keys, bias).reshape(len(chunk), -1, _SEARCH_BLOCK)
        block = blocks.amax(2).max(1).indices
        best = blocks[torch.arange(len(chunk), device=chunk.device), block].max(1).indices
        found.append(block * _SEARCH_BLOCK + best)
    return torch.cat(found)


def grid_offsets(shape: tuple[int, ...], width: int, device: torch.device) -> Tensor:
    """The field `[h,w]` that copies the top left corner of an atlas, step for step."""
    return torch.arange(shape[0], device=device)[:, None] * width + torch.arange(shape[1], device=device)


def subdivided(field: Tensor, factor: int, width: int, step: int) -> Tensor:
    """Each cell as `factor` x `factor` cells that continue one another, `step` places apart."""
    inside = step * grid_offsets((factor, factor), width, field.device)
    return (field[:, None, :, None] + inside[:, None]).flatten(2).flatten(0, 1)


def magnified(field: Tensor, width: int, factor: int, atlas: tuple[int, int], step: int) -> Tensor:
    """The same pieces of an atlas that has `factor` times as many places each way, in cells `step` places apart.

    Places that the larger atlas lacks become its corner, which is never usable.
    """
    row, column = field // width * factor, field % width * factor
    inside = (row < atlas[0]) & (column < atlas[1])
    return subdivided((row * atlas[1] + column) * inside, factor // step, atlas[1], step)


def continuations(field: Tensor, moves: list[tuple[int, int]], width: int, step: int) -> list[Tensor]:
    """For each move (down, right): the field in which every cell continues its neighbour that far away."""
    reach, (height, length) = max(abs(part) for move in moves for part in move), field.shape
    rows, columns = (torch.arange(-reach, side + reach, device=field.device).clamp(0, side - 1) for side in field.shape)
    identity = step * grid_offsets(field.shape, width, field.device)
    shifts = (field - identity).index_select(0, rows).index_select(1, columns)
    return [shifts[reach + y : reach + y + height, reach + x : reach + x + length] + identity for y, x in moves]


def extract_blocks(atlas: Tensor) -> Tensor:
    """`[1,C,H,W]` as `[HW, 4C]`: the block whose top left pixel each place is."""
    padded = F.pad(atlas, (0, BLOCK - 1, 0, BLOCK - 1), "replicate")[0]
    return padded.unfold(1, BLOCK, 1).unfold(2, BLOCK, 1).permute(1, 2, 0, 3, 4).flatten(2).flatten(0, 1)


def overlap_add(blocks: Tensor, field: Tensor, width: int, trust: Tensor | None = None, centre: float = 2) -> Tensor:
    """The picture `[1,C,2h,2w]` that a field of blocks stands for. Each block is voted on by its 3 x 3 neighbours.

    A vote counts by its cell's `trust`, and `centre` times more for each axis on which that cell is in line.
    """
    moves = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]
    votes = torch.stack(continuations(field, moves, width, BLOCK), 2).clamp_(0, len(blocks) - 1).view(-1, 9)
    weights = blocks.new_tensor([centre ** move.count(0) for move in moves])
    if trust is not None:
        weights = F.unfold(F.pad(trust[None, None], (1, 1, 1, 1), "replicate"), 3)[0].T * weights
    weights = (weights / weights.sum(-1, keepdim=True)).expand(votes.shape).contiguous()
    voted = F.embedding_bag(votes, blocks, mode="sum", per_sample_weights=weights)
    return F.pixel_shuffle(voted.view(1, *field.shape, -1).permute(0, 3, 1, 2), BLOCK).contiguous()
