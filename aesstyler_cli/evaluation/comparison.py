"""The papers' figure: content, style and each method's result, with enlarged crops below."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import uniform_filter

from aesstyler_cli.errors import InputError
from aesstyler_cli.evaluation.alignment import Fit, aligned
from aesstyler_cli.evaluation.figures import DPI, PAGE, as_text, drawing, gallery_output, show
from aesstyler_cli.evaluation.pairs import Pair, PairSet, spread
from aesstyler_cli.io.collections import folded
from aesstyler_cli.io.pictures import SUFFIXES, read_opaque

Point = tuple[float, float]  # shares of the width and the height
_GAP, _HEADER, _FONT = 0.03, 0.2, 9  # inches, inches and points
_EM = 0.62  # the width of a letter, as a share of the font's size
_ASPECTS = (0.5, 2)  # a row's shape is its photo's, within these limits
_SEARCH_SIDE = 96  # the detail that chooses a crop is that of faces and objects, not of grass


class Row(NamedTuple):
    pair: Pair
    centre: Point | None  # of the enlarged crop


def choose_rows(pairs: PairSet, wanted: Sequence[str], count: int, seed: int) -> list[Row]:
    """The `wanted` pairs, each `CONTENT__STYLE` or `CONTENT__STYLE@X,Y`, or else `count` that share the least."""
    if not wanted:
        return [Row(pair, None) for pair in spread(list(pairs.results), count, lambda pair: pair, Random(seed))]
    by_name = {folded(pair.name) + suffix: pair for pair in pairs.results for suffix in ("", *SUFFIXES)}
    rows = []
    for text in wanted:
        name, _, place = (text, "", "") if folded(text) in by_name else text.rpartition("@")
        if folded(name) not in by_name:
            raise InputError(f"{text}: is not a pair that every method has, such as {next(iter(pairs.results)).name}")
        rows.append(Row(by_name[folded(name)], _point(place, text) if place else None))
    return rows


def _point(place: str, text: str) -> Point:
    try:
        x, y = map(float, place.split(","))
    except ValueError:
        x = y = -1
    if not (0 <= x <= 1 and 0 <= y <= 1):
        raise InputError(f"{text}: the crop's centre must be two shares from 0 to 1, such as @0.5,0.3")
    return x, y


def _most_detailed(photo: Image.Image, zoom: float) -> Point:
    """Where edges are densest, with a preference for the middle, where subjects are."""
    grey = np.asarray(photo.convert("L").resize((_SEARCH_SIDE, _SEARCH_SIDE)), float)
    middle = np.hanning(_SEARCH_SIDE) ** 0.5
    detail = uniform_filter(np.hypot(*np.gradient(grey)) + 1e-3, round(_SEARCH_SIDE / zoom)) * np.outer(middle, middle)
    y, x = divmod(int(detail.argmax()), _SEARCH_SIDE)
    return (x + 0.5) / _SEARCH_SIDE, (y + 0.5) / _SEARCH_SIDE


class _Cell(NamedTuple):
    whole: Image.Image
    crop: Image.Image
    corner: Point  # of the crop in the whole


def _cell(image: Image.Image, centre: Point, zoom: float, side: int) -> _Cell:
    """Both fit `side` pixels, so that the memory that a figure takes does not depend on the pictures' sizes."""
    left, top = (min(max(middle - 0.5 / zoom, 0), 1 - 1 / zoom) for middle in centre)
    box = (left * image.width, top * image.height, (left + 1 / zoom) * image.width, (top + 1 / zoom) * image.height)
    size = (side, max(1, round(side * image.height / image.width)))
    whole, crop = (image.resize(size, Image.Resampling.LANCZOS, part) for part in (None, box))
    return _Cell(whole, crop, (left, top))


def _cells(pairs: PairSet, row: Row, zoom: float, fit: Fit, side: int) -> list[_Cell]:
    results = {method: read_opaque(source) for method, source in pairs.results[row.pair].items()}
    photo, results = aligned(read_opaque(pairs.contents[row.pair.content]), results, fit, row.pair.name)
    centre = row.centre or _most_detailed(photo, zoom)
    first, *rest = (_cell(image, centre, zoom, side) for image in (photo, *results.values()))
    style = read_opaque(pairs.styles[row.pair.style])
    marks = _cell(ImageOps.fit(style, _largest_within(style.size, photo.size)), (0.5, 0.5), zoom, side)
    return [first, marks._replace(whole=ImageOps.contain(style, (side, side))), *rest]


def _largest_within(size: tuple[int, int], shape: tuple[int, int]) -> tuple[int, int]:
    scale = min(size[0] / shape[0], size[1] / shape[1])
    return max(1, round(scale * shape[0])), max(1, round(scale * shape[1]))


def draw_comparison(pairs: PairSet, rows: Sequence[Row], zoom: float, fit: Fit, path: Path) -> None:
    """A page's width. A `zoom` of 1 leaves out the crops."""
    titles = ["Content", "Style", *pairs.methods]
    width = (PAGE - _GAP * (len(titles) - 1)) / len(titles)
    table = [_cells(pairs, row, zoom, fit, round(width * DPI)) for row in rows]
    heights = [width * float(np.clip(row[0].whole.height / row[0].whole.width, *_ASPECTS)) for row in table]
    lines = 2 if zoom > 1 else 1
    total = _HEADER + sum(lines * (height + _GAP) + _GAP for height in heights) - 2 * _GAP
    with drawing(gallery_output(path), (PAGE, total), layout=None) as figure:

        def place(image: Image.Image, column: int, top: float, height: float) -> Any:
            box = (column * (width + _GAP) / PAGE, 1 - (top + height) / total, width / PAGE, height / total)
            show(axes := figure.add_axes(box), image)
            return axes

        font = min(_FONT, 72 * width / (_EM * max(map(len, titles))))
        for column, title in enumerate(titles):
            x = (column * (width + _GAP) + width / 2) / PAGE
            figure.text(x, 1 - 0.7 * _HEADER / total, as_text(title), ha="center", fontsize=font)
        top = _HEADER
        for cells, height in zip(table, heights, strict=True):
            for column, cell in enumerate(cells):
                axes = place(cell.whole, column, top, height)
                if zoom > 1:
                    place(cell.crop, column, top + height + _GAP, height)
                if zoom > 1 and column != 1:  # the style's crop is simply its middle
                    _frame(axes, cell.corner, 1 / zoom)
            top += lines * (height + _GAP) + _GAP


def _frame(axes: Any, corner: Point, share: float) -> None:
    """Red on white, which shows on any picture."""
    from matplotlib.patches import Rectangle

    for colour, width in (("white", 1.4), ("red", 0.7)):
        place = (corner[0], 1 - corner[1] - share)
        axes.add_patch(Rectangle(place, share, share, fill=False, ec=colour, lw=width, transform=axes.transAxes))
