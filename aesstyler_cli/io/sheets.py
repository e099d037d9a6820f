"""Contact sheets: pictures in a grid, with captions."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from aesstyler_cli.io.pictures import flatten

Cell = tuple[Image.Image, str] | None


def thumbnail(image: Image.Image, side: int = 256) -> Image.Image:
    if max(image.size) > side * min(image.size):  # `contain` would round the short side to nothing
        return flatten(image.resize((side, 1) if image.width > image.height else (1, side)))
    return flatten(ImageOps.contain(image, (side, side), Image.Resampling.LANCZOS))


def _font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's DejaVu, found without importing it. Pillow's own font has no accents."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)


def draw_sheet(rows: Sequence[Sequence[Cell]], side: int = 256) -> Image.Image:
    """Each picture fits a square of `side`. Rows are as high as their pictures and captions need."""
    gap, line = max(4, side // 40), max(14, side // 13)
    font = _font(line - 4)
    fitted = [[cell and (thumbnail(cell[0], side), cell[1].splitlines()) for cell in row] for row in rows]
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
