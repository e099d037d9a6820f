"""Contact sheets: pictures in a grid, with captions."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from aesstyler_cli.io.pictures import flatten

Cell = tuple[Image.Image, str] | None

CELL = 320  # pixels, the side of a grid's cell
_INSET = 4  # an input is shown in its result's corner at a quarter of that
_LONGEST_STRIP = 6  # results in a line, beyond which a grid of one photo or one style wraps
# DejaVu Sans, cut down to Latin, Greek and Cyrillic. Pillow's own font has no accents.
_FONT = Path(__file__).parent.parent / "fonts/captions.ttf"


def thumbnail(image: Image.Image, side: int = 256) -> Image.Image:
    if max(image.size) > side * min(image.size):  # `contain` would round the short side to nothing
        return flatten(image.resize((side, 1) if image.width > image.height else (1, side)))
    return flatten(ImageOps.contain(image, (side, side), Image.Resampling.LANCZOS))


def draw_sheet(rows: Sequence[Sequence[Cell]], side: int = 256) -> Image.Image:
    """Each picture fits a square of `side`. Rows are as high as their pictures and captions need."""
    gap, line = max(4, side // 40), max(14, side // 13)
    font = ImageFont.truetype(_FONT, line - 4)
    fitted = [
        [cell and (thumbnail(cell[0], side), unicodedata.normalize("NFC", cell[1]).splitlines()) for cell in row]
        for row in rows
    ]
    heights = [max((cell[0].height for cell in row if cell), default=0) for row in fitted]
    captions = [max((len(cell[1]) * line for cell in row if cell), default=0) for row in fitted]
    size = (gap + max(map(len, rows)) * (side + gap), gap + sum(heights) + sum(captions) + gap * len(rows))
    sheet = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(sheet)
    top = gap
    for row, height, caption in zip(fitted, heights, captions, strict=True):
        for column, cell in enumerate(row):
            if cell is None:
                continue
            image, lines = cell
            left = gap + column * (side + gap)
            sheet.paste(image, (left + (side - image.width) // 2, top + (height - image.height) // 2))
            for number, text in enumerate(lines):
                while draw.textlength(text, font) > side:
                    text = text[:-2] + "…"
                draw.text((left + side / 2, top + height + 3 + number * line), text, "black", font, anchor="ma")
        top += height + caption + gap
    return sheet


def wrapped(cells: Sequence[Cell], columns: int) -> list[Sequence[Cell]]:
    return [cells[start : start + columns] for start in range(0, len(cells), columns)]


def draw_grid(
    results: Mapping[tuple[Path, Path], Image.Image], inputs: Mapping[Path, tuple[Image.Image, str]]
) -> Image.Image:
    """A row for each photo and a column for each style. With only one of either, the results fill a square."""
    photos, styles = (list(dict.fromkeys(side)) for side in zip(*results, strict=True))
    if min(len(photos), len(styles)) > 1 or len(results) <= _LONGEST_STRIP:
        cells: dict[tuple[Path, Path], Cell] = {pair: (image, "") for pair, image in results.items()}
        rows = [[inputs[photo], *(cells.get((photo, style)) for style in styles)] for photo in photos]
        return draw_sheet([[None, *(inputs[style] for style in styles)], *rows], CELL)
    shared, varied = (photos[0], 1) if len(photos) == 1 else (styles[0], 0)
    line = [inputs[shared], *(_with_inset(image, *inputs[pair[varied]]) for pair, image in results.items())]
    return draw_sheet(wrapped(line, math.ceil(math.sqrt(len(line)))), CELL)


def _with_inset(result: Image.Image, source: Image.Image, caption: str) -> Cell:
    framed, inset = result.copy(), ImageOps.expand(thumbnail(source, CELL // _INSET), (2, 2, 0, 0), "white")
    framed.paste(inset, (result.width - inset.width, result.height - inset.height))
    return framed, caption
