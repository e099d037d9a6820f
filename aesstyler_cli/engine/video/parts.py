"""Covering the stale places of a keyframe with a few boxes, since painting costs by the area."""

import numpy as np

from aesstyler_cli.engine.easel import Part

_CONTEXT = 8  # pixels of a guide that are painted around a stale place, for its marks to take their bearings from
_OVERHEAD = 16  # pixels that a part's sides are longer in effect, for the rim that the painter adds
_LEAST_COST = 50 * 50  # in pixels: what painting anything at all costs
_STEP = 8  # pixels between the cuts that are tried


def parts_around(stale: np.ndarray) -> list[Part]:
    """Of a mask `[h,w]` that is not empty."""
    size = np.tile(stale.shape[::-1], 2)
    boxes = np.array(_cover(stale, 0, 0)) + _CONTEXT * np.array([-1, -1, 1, 1])
    return [Part(*box) for box in (boxes / size).clip(0, 1).tolist()]


def _bounds(stale: np.ndarray) -> tuple[int, int, int, int]:
    columns, rows = (np.flatnonzero(stale.any(axis)).tolist() for axis in (0, 1))
    return columns[0], rows[0], columns[-1] + 1, rows[-1] + 1


def _cost(stale: np.ndarray) -> int:
    left, top, right, bottom = _bounds(stale)
    return _LEAST_COST + (right - left + 2 * _CONTEXT + _OVERHEAD) * (bottom - top + 2 * _CONTEXT + _OVERHEAD)


def _cover(stale: np.ndarray, x: int, y: int) -> list[tuple[int, int, int, int]]:
    """Cut the bounding box in two for as long as that is cheaper. The mask's corner lies at `x` and `y`."""
    left, top, right, bottom = _bounds(stale)
    stale, x, y = stale[top:bottom, left:right], x + left, y + top
    height, width = stale.shape
    cuts = [(stale[:, :at], stale[:, at:], x + at, y) for at in range(_STEP, width, _STEP)]
    cuts += [(stale[:at], stale[at:], x, y + at) for at in range(_STEP, height, _STEP)]
    costs = [_cost(first) + _cost(second) for first, second, *_ in cuts]
    if not cuts or min(costs) >= _cost(stale):
        return [(x, y, x + width, y + height)]
    first, second, *corner = cuts[np.argmin(costs)]
    return _cover(first, x, y) + _cover(second, *corner)
