"""Draw generators side by side on the examples, enlarged: `python benchmarks/zooms.py SHEET RUN...`."""

import sys
from pathlib import Path

from common import EXAMPLES, load
from PIL import Image

from aesstyler_cli.io.pictures import read_opaque, write_picture
from aesstyler_cli.io.sheets import Cell, draw_sheet

# A photo, a style, and the corner of the piece to show: a face, a sky and fur.
PIECES = (
    ("astronaut", "church-at-auvers", 130, 20),
    ("rocket", "langlois-bridge", 240, 90),
    ("chelsea", "cafe-terrace", 130, 60),
)
SIDE = 192


def main(sheet: Path, *runs: Path) -> None:
    methods = {run.name: load(str(run)) for run in runs}
    rows: list[list[Cell]] = []
    for photo_name, style_name, left, top in PIECES:
        photo, style = (
            read_opaque(EXAMPLES / f"photos/{photo_name}.jpg"),
            read_opaque(EXAMPLES / f"styles/{style_name}.jpg"),
        )
        box = (left, top, left + SIDE, top + SIDE)
        pieces = {name: prepare(style)(photo).crop(box) for name, prepare in methods.items()}
        zooms = [(piece.resize((2 * SIDE, 2 * SIDE), Image.Resampling.LANCZOS), name) for name, piece in pieces.items()]
        rows.append([(style, style_name), *zooms])
    write_picture(draw_sheet(rows, 2 * SIDE), sheet)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
