"""Redraw the figures of the README and the guide from the examples: `python docs/draw.py`."""

from pathlib import Path

from PIL import Image, ImageDraw

from aesstyler_cli import Stylizer
from aesstyler_cli.io.pictures import read_picture, write_picture
from aesstyler_cli.io.sheets import Cell, draw_sheet

DOCS = Path(__file__).parent
PHOTOS, STYLES = (
    {path.stem: read_picture(path) for path in sorted((DOCS.parent / "examples" / side).iterdir())}
    for side in ("photos", "styles")
)


def save(name: str, *rows: list[Cell], side: int = 360) -> None:
    write_picture(draw_sheet(rows, side), DOCS / "images" / f"{name}.jpg")


def main() -> None:
    paint = Stylizer().stylize
    woman, cat, cup, _ = PHOTOS.values()
    cafe, church, bridge, road = STYLES.values()
    save("result", [(woman, "photo"), (church, "artwork"), (paint(woman, church), "result")], side=512)
    save("strength", [(paint(cat, church, strength=s), f"--strength {s}") for s in (0, 0.5, 1, 2)])
    save(
        "keep-color",
        [
            (cup, "photo"),
            *((paint(cup, church, keep_color=k), "--keep-color" if k else "default") for k in (False, True)),
        ],
    )
    save("style-scale", [(paint(cup, church, style_scale=s), f"--style-scale {s}") for s in (0.5, 1, 2)])
    save(
        "blend",
        [(paint(cat, [cafe, bridge], weights=w), f"--weights {w[0]},{w[1]}") for w in ((1, 0), (2, 1), (1, 2), (0, 1))],
    )
    mask = Image.new("L", woman.size, 255)
    ImageDraw.Draw(mask).ellipse((135, 5, 315, 225), 0)
    masked = [
        (paint(woman, cafe, mask=mask), "--mask"),
        (paint(woman, [cafe, bridge], mask=mask), "--mask and --blend"),
    ]
    save("mask", [(mask, "mask"), *masked])
    save("refine", [(paint(cup, cafe, refine=steps), f"--refine {steps}") for steps in (0, 40)], side=540)
    large = [paint(cup, style, size=3000) for style in (road, church)]
    crops = [(picture.crop((1750, 700, 2110, 940)), "a detail at 100%") for picture in large]
    save("size", [(large[0], "--size 3000"), crops[0], (large[1], "--size 3000"), crops[1]])
    rows = [
        [(photo, name), *((paint(photo, style), "") for style in STYLES.values())] for name, photo in PHOTOS.items()
    ]
    save("grid", [None, *((style, name) for name, style in STYLES.items())], *rows, side=280)


if __name__ == "__main__":
    main()
