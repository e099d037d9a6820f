"""Nearest-neighbour fields (Barnes et al. 2009), on which both matching and projection work.

A field is `[h,w]`. For each cell of a picture it holds a place in the style's atlas, counted row by row, so the place
one step down is `index + width`. A cell *continues* another if their places lie as they do themselves: a run of
such cells copies one piece of the style.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

BLOCK = 2  # the side, in pixels, of the squares that votes are cast for
_OWN = 3.0  # how much more a pixel's own cell counts than the next, along each axis; less would blur
_CHUNK = 1 << 20  # similarities at a time, so that they stay in the processor's cache


def similarities(queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    """`[n,D] x [m,D] + [m]` as `[n,m]`. On AMD processors a 1 x 1 convolution does this twice as fast as `addmm`."""
    return F.conv2d(queries.contiguous()[None, None].permute(0, 3, 1, 2), keys[:, :, None, None], bias)[0, :, 0].T


def nearest(queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    """The index of each query's most similar key. On a CPU, NumPy's `argmax` is ten times as fast as torch's."""
    if not queries.is_cpu:
        return similarities(queries, keys, bias).argmax(1)
    chunks = (similarities(chunk, keys, bias).float() for chunk in queries.split(_CHUNK // len(keys)))
    return torch.cat([torch.from_numpy(chunk.numpy().argmax(1)) for chunk in chunks])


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


def pixel_table(atlas: Tensor) -> Tensor:
    """`[1,C,H,W]` as `[HW,C+1]`. The last column is 1, and so sums the weights of votes."""
    return F.pad(atlas[0].flatten(1).T, (0, 1), value=1).contiguous()


def overlap_add(pixels: Tensor, field: Tensor, width: int, trust: Tensor | None = None) -> Tensor:
    """The picture `[1,C,2h,2w]` that a field of blocks stands for. `pixels` are from `pixel_table`.

    A pixel is voted on by the four cells nearest to it, each by its nearness and its `trust`, `[h,w]`.
    """
    rows, columns = (torch.arange(-1, side + 1, device=field.device).clamp(0, side - 1) for side in field.shape)
    size = BLOCK * (len(rows) - 1), BLOCK * (len(columns) - 1)  # a pixel more on every side

    def voters(cells: Tensor) -> Tensor:
        """`[h+1,1,8(w+1)]`: the four cells around each corner, for each of the two columns of pixels beside it."""
        cells = cells.index_select(0, rows).index_select(1, columns)
        four = [cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:]]
        return torch.stack(BLOCK * four, 2).flatten(1)[:, None]

    shifts = voters((field - BLOCK * grid_offsets(field.shape, width, field.device)).int())
    down, across = (torch.arange(-1, side - 1, dtype=torch.int, device=field.device) for side in size)
    votes = (shifts + across.repeat_interleave(4)).add(width * down.view(-1, BLOCK, 1)).clamp_(0, len(pixels) - 1)
    along = pixels.new_tensor([[_OWN, 1], [1, _OWN]])  # for the pixel before a corner and the one after it
    window = (along[:, None, :, None] * along[None, :, None, :]).flatten(1).repeat(1, len(columns) - 1)
    weights = voters(torch.ones_like(field).float() if trust is None else trust) * window
    voted = F.embedding_bag(votes.view(-1, 4), pixels, mode="sum", per_sample_weights=weights.view(-1, 4))
    planes = torch.stack(voted.unbind(1)).view(1, -1, *size)[..., 1:-1, 1:-1]
    return planes[:, :-1] / planes[:, -1:]
