"""MTCNN (Zhang et al. 2016), a face detector: a small network proposes boxes at every scale, and two more sift them.

Boxes are rows of left, top, right and bottom, in pixels.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn

_WINDOW, _STRIDE = 12, 2  # of the proposing network
_SCALE_STEP = 0.709  # halves the area
_THRESHOLDS = (0.6, 0.5, 0.5)  # the authors' are 0.6, 0.7 and 0.7, but a missed face costs more than a false one
_LARGE, _SURE = 64, 0.85  # a box of more pixels than the first must score the second, since a false one would show
_MOST_PROPOSALS = 2000  # which bounds the time on a picture that is all texture


class Stage(nn.Module):
    """Convolutions, each with a PReLU and perhaps a max pool; then a score and a correction of the box."""

    def __init__(self, widths: Sequence[int], kernels: Sequence[int], pools: Sequence[int]) -> None:
        super().__init__()
        self.convs = nn.ModuleList(
            nn.Conv2d(a, b, k) for (a, b), k in zip(pairwise((3, *widths)), kernels, strict=True)
        )
        self.slopes = nn.ModuleList(nn.PReLU(width) for width in widths)
        self.head, self.pools = nn.Conv2d(widths[-1], 5, 1), pools

    def forward(self, pixels: np.ndarray) -> tuple[Tensor, Tensor]:
        """8-bit `[B,H,W,3]` to scores `[B,h,w]` and corrections `[B,h,w,4]`, in sides of the box."""
        x = torch.from_numpy(pixels).permute(0, 3, 1, 2).float().sub_(127.5).div_(128)
        for index, (conv, slope) in enumerate(zip(self.convs, self.slopes, strict=True)):
            x = slope(conv(x))
            if index < len(self.pools):
                x = F.max_pool2d(x, self.pools[index], 2, ceil_mode=True)
        x = self.head(x).permute(0, 2, 3, 1)
        return x[..., 0].sigmoid(), x[..., 1:]


def _suppress(boxes: Tensor, scores: Tensor, most: float, within: bool = False) -> Tensor:
    """Non-maximum suppression: the indices to keep, best first. `within` measures overlap by the smaller box."""
    order = scores.argsort(descending=True, stable=True)[:_MOST_PROPOSALS]
    left, top, right, bottom = boxes[order].T.contiguous()
    width = (torch.minimum(right[:, None], right) - torch.maximum(left[:, None], left)).clamp_(min=0)
    shared = width * (torch.minimum(bottom[:, None], bottom) - torch.maximum(top[:, None], top)).clamp_(min=0)
    areas = (right - left) * (bottom - top)
    whole = torch.minimum(areas[:, None], areas) if within else areas[:, None] + areas - shared
    clashes, kept = (shared > most * whole).triu_(1).numpy(), np.ones(len(order), bool)
    for index, row in enumerate(clashes):
        if kept[index]:
            kept &= ~row
    return order[torch.from_numpy(kept)]


def _corrected(boxes: Tensor, corrections: Tensor) -> Tensor:
    return boxes + corrections * (boxes[:, 2:] - boxes[:, :2]).repeat(1, 2)


def _squared(boxes: Tensor) -> Tensor:
    centres, reach = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]).amax(1, keepdim=True) / 2
    return torch.cat([centres - reach.clamp(min=1), centres + reach.clamp(min=1)], 1)


class MTCNN(nn.Module):
    """It runs on the CPU, whatever the device: it is small, and its work depends on what it finds."""

    def __init__(self) -> None:
        super().__init__()
        self.propose = Stage((10, 16, 32), (3, 3, 3), (2,))
        self.refine = Stage((28, 48, 64, 128), (3, 3, 2, 3), (3, 3))
        self.output = Stage((32, 64, 64, 128, 256), (3, 3, 3, 2, 3), (3, 3, 2))

    def _proposals(self, image: Image.Image, least: float, most: float) -> tuple[Tensor, Tensor]:
        boxes, scores, level = [torch.empty(0, 4)], [torch.empty(0)], image
        scale = _WINDOW / least
        while min(image.size) * scale >= _WINDOW and _WINDOW / scale < most:
            level = level.resize((round(image.width * scale), round(image.height * scale)), Image.Resampling.BOX)
            (score,), (correction,) = self.propose(np.array(level)[None])
            found = (score > _THRESHOLDS[0]) & (score == F.max_pool2d(score[None], 3, 1, 1)[0])
            corners = _STRIDE * found.nonzero().flip(1) + 1
            boxes.append(_corrected(torch.cat([corners, corners + _WINDOW - 1], 1) / scale, correction[found]))
            scores.append(score[found])
            scale *= _SCALE_STEP
        return torch.cat(boxes), torch.cat(scores)

    def forward(self, image: Image.Image, least: float, most: float) -> Tensor:
        """The boxes `[n,4]` of the faces in an RGB picture that are from about `least` to `most` pixels high."""
        boxes, scores = self._proposals(image, least, most)
        for stage, side, threshold in zip((self.refine, self.output), (24, 48), _THRESHOLDS[1:], strict=True):
            boxes = _squared(boxes[_suppress(boxes, scores, 0.6)]).round()
            if not len(boxes):
                return boxes
            crops = [image.crop(box).resize((side, side), Image.Resampling.BOX) for box in boxes.tolist()]
            scores, corrections = (part[:, 0, 0] for part in stage(np.array(crops)))
            boxes, scores = _corrected(boxes, corrections)[scores > threshold], scores[scores > threshold]
        sure = (scores > _SURE) | (boxes[:, 3] - boxes[:, 1] < _LARGE)
        boxes, scores = boxes[sure], scores[sure]
        return boxes[_suppress(boxes, scores, 0.7, within=True)]
