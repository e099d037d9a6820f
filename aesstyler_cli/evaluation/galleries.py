"""Figures made of pictures."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from aesstyler_cli.errors import InputError
from aesstyler_cli.evaluation.figures import PAGE, drawing, gallery_output, is_vector
from aesstyler_cli.io.pictures import read_opaque, write_picture
from aesstyler_cli.io.sheets import Cell, draw_sheet, thumbnail, wrapped

_SIDE = 300  # pixels: six cells fill a page's width at nearly the figures' DPI


def write_gallery(sheet: Image.Image, path: Path) -> None:
    if not is_vector(path):
        write_picture(sheet, path)
        return
    with drawing(gallery_output(path), (PAGE, PAGE * sheet.height / sheet.width), layout=None) as figure:
        axes = figure.add_axes((0, 0, 1, 1))
        axes.imshow(sheet, interpolation="none")
        axes.set_axis_off()


def _cell(path: str | Path, caption: str) -> Cell:
    return thumbnail(read_opaque(path), _SIDE), caption


def extremes(scores: Sequence[tuple[str, float]], most: int = 6) -> Image.Image:
    """The highest pictures above the lowest."""
    ranked = sorted(scores, key=lambda item: -item[1])
    middle = math.ceil(len(ranked) / 2)
    top, bottom = ranked[:middle][:most], ranked[middle:][::-1][:most]
    rows = [
        [_cell(path, f"{end} {place}: {score:.3f}\n{Path(path).stem}") for place, (path, score) in enumerate(row, 1)]
        for end, row in (("highest", top), ("lowest", bottom))
    ]
    return draw_sheet(rows, _SIDE)


def retrieved(rows: Sequence[dict[str, Any]], collection: Path, most: int = 24) -> Image.Image:
    """Each style beside the picture of its codebook entry."""
    cells = []
    for row in rows[:most]:
        if not (entry := collection / row["entry"]).is_file():
            raise InputError(f"{entry}: no such file; --collection must be the folder that the codebook was built from")
        cells += [
            _cell(row["style"], f"style: {row['style_score']:.3f}"),
            _cell(entry, f"its entry: {row['entry_score']:.3f}"),
        ]
    return draw_sheet(wrapped(cells, 6), _SIDE)


def deceptions(
    found: Sequence[tuple[float, Path, Path, Image.Image]], artists: dict[Path, str], most: int = 12
) -> Image.Image:
    cells: list[Cell] = []
    for probability, content, style, result in found[:most]:
        cells += [
            _cell(content, "content"),
            _cell(style, "style"),
            (result, f"{artists[style]}\n{probability:.0%} sure"),
        ]
    return draw_sheet(wrapped(cells, 6), _SIDE)
