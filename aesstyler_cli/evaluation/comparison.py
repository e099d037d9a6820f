"""The papers' figure: content, style and each method's result, with enlarged crops below."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter

from aesstyler_cli.errors import InputError
from aesstyler_cli.evaluation.alignment import Fit, aligned
from aesstyler_cli.evaluation.figures import DPI, PAGE, as_text, drawing, gallery_output, show
from aesstyler_cli.evaluation.pairs import Pair, PairSet, spread
from aesstyler_cli.io.names import folded
from aesstyler_cli.io.pictures import SUFFIXES, read_opaque, resize, scaled

Point = tuple[float, float]  # shares of the width and the height
Box = tuple[float, float, float, float]  # left, top, width and height, as such shares
_PAGE_HEIGHT, _NARROWEST = 8.5, 0.8  # inches: a page less a caption, and a column that still shows something
_GAP, _HEADER, _FONT = 0.03, 0.2, 9  # inches, inches and points
_EM = 0.62  # the width of a letter, as a share of the font's size
_ASPECTS = (0.5, 2)  # a row's shape is its photo's, within these limits
_CROP_ASPECTS = (0.5, 0.75)  # low, so that more rows fit a page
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
    box: Box  # of the crop in the whole


def _cell(image: Image.Image, centre: Point, zoom: float, size: tuple[int, int]) -> _Cell:
    """A crop of `size`, and the whole at that width, so that memory does not grow with the pictures' sizes."""
    span = min(image.width / zoom, image.height * size[0] / size[1])
    width, height = span / image.width, min(1, span * size[1] / size[0] / image.height)
    left, top = (
        min(max(middle - share / 2, 0), 1 - share) for middle, share in zip(centre, (width, height), strict=True)
    )
    right, bottom = min(1, left + width), min(1, top + height)
    pixels = (left * image.width, top * image.height, right * image.width, bottom * image.height)
    whole = resize(image, scaled(image.size, min(1, size[0] / image.width)))
    return _Cell(whole, image.resize(size, Image.Resampling.LANCZOS, pixels), (left, top, width, height))


def _cells(pairs: PairSet, row: Row, zoom: float, fit: Fit, side: int) -> list[_Cell]:
    results = {method: read_opaque(source) for method, source in pairs.results[row.pair].items()}
    photo, results = aligned(read_opaque(pairs.contents[row.pair.content]), results, fit, row.pair.name)
    centre = row.centre or _most_detailed(photo, zoom)
    size = (side, round(side * float(np.clip(photo.height / photo.width, *_CROP_ASPECTS))))
    first, *rest = (_cell(image, centre, zoom, size) for image in (photo, *results.values()))
    return [first, _cell(read_opaque(pairs.styles[row.pair.style]), (0.5, 0.5), zoom, size), *rest]


def draw_comparison(pairs: PairSet, rows: Sequence[Row], zoom: float, fit: Fit, path: Path) -> None:
    """As wide as a page, or narrower if that lets it fit one. A `zoom` of 1 leaves out the crops."""
    titles = ["Content", "Style", *pairs.methods]
    width = (PAGE + _GAP) / len(titles) - _GAP
    table = [_cells(pairs, row, zoom, fit, round(width * DPI)) for row in rows]
    lines: list[tuple[float, list[_Cell], bool]] = []  # each line's height over its width, and whether it has crops
    for cells in table:
        whole, crop, _ = cells[0]
        lines.append((float(np.clip(whole.height / whole.width, *_ASPECTS)), cells, False))
        if zoom > 1:
            lines.append((crop.height / crop.width, cells, True))
    aspects, margins = sum(line[0] for line in lines), _HEADER + _GAP * (len(lines) - 1)
    width = min(width, max(_NARROWEST, (_PAGE_HEIGHT - margins) / aspects))
    across, down = len(titles) * (width + _GAP) - _GAP, margins + aspects * width
    with drawing(gallery_output(path), (across, down), layout=None) as figure:
        font = min(_FONT, 72 * width / (_EM * max(map(len, titles))))
        lefts = [column * (width + _GAP) / across for column in range(len(titles))]
        for left, title in zip(lefts, titles, strict=True):
            figure.text(left + width / 2 / across, 1 - 0.7 * _HEADER / down, as_text(title), ha="center", size=font)
        bottom = down - _HEADER + _GAP
        for aspect, cells, crops in lines:
            bottom -= aspect * width + _GAP
            for left, cell in zip(lefts, cells, strict=True):
                axes = figure.add_axes((left, bottom / down, width / across, aspect * width / down))
                show(axes, cell.crop if crops else cell.whole)
                if zoom > 1 and not crops:
                    _frame(axes, cell.box)


def _frame(axes: Any, box: Box) -> None:
    """Red on white, which shows on any picture."""
    from matplotlib.patches import Rectangle

    left, top, width, height = box
    for colour, line in (("white", 1.2), ("red", 0.7)):
        style = {"fill": False, "edgecolor": colour, "linewidth": line, "transform": axes.transAxes}
        axes.add_patch(Rectangle((left, 1 - top - height), width, height, **style))
