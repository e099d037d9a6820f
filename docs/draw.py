"""Redraw the figures of the README and the guide from the examples: `python docs/draw.py`."""

from pathlib import Path

from PIL import Image, ImageDraw

from aesstyler_cli import Stylizer
from aesstyler_cli.io.pictures import encode_picture, read_picture
from aesstyler_cli.io.sheets import Cell, draw_sheet

DOCS = Path(__file__).parent
PHOTOS = {path.stem: read_picture(path) for path in sorted((DOCS.parent / "examples/photos").iterdir())}
MEDIA = ("church-at-auvers", "watercolour", "stained-glass", "pencil", "linocut", "pointillism")


def save(name: str, *rows: list[Cell], side: int = 360) -> None:
    path = DOCS / "images" / f"{name}.jpg"
    path.write_bytes(encode_picture(draw_sheet(rows, side), path, "AesStyler sheet", jpeg_quality=85))


def main() -> None:
    paint = Stylizer().stylize
    woman, cat, cup, _ = PHOTOS.values()
    church, cafe = "church-at-auvers", "cafe-terrace"
    media = [(paint(cat, name, size=900), name) for name in MEDIA]
    save("result", media[:3], media[3:], side=560)
    save("quality", [(paint(cup, church, quality=q), f"--quality {q}") for q in ("fast", "fine", "best")], side=540)
    faces = [
        (paint(woman, style, faces=faces).crop((100, 0, 350, 250)), f"{style}{'' if faces else ' --no-faces'}")
        for style in (church, "stained-glass")
        for faces in (True, False)
    ]
    save("faces", faces)
    save("strength", [(paint(cat, church, strength=s), f"--strength {s}") for s in (0, 0.5, 1, 2)])
    guided = [(paint(cup, "watercolour", aesthetic=a), f"--aesthetic {a}") for a in (0, 1, 2)]
    save("aesthetic", guided, [(paint(cat, cafe, aesthetic=a), f"--aesthetic {a}") for a in (0, 1, 2)], side=480)
    kept = [(paint(cup, church, keep_color=keep), "--keep-color" if keep else "default") for keep in (False, True)]
    save("keep-color", [(cup, "photo"), *kept])
    save("style-scale", [(paint(cup, church, style_scale=s), f"--style-scale {s}") for s in (0.5, 1, 2)])
    weights = ((1, 0), (2, 1), (1, 2), (0, 1))
    save("blend", [(paint(cat, [cafe, "harvest"], weights=w), f"--weights {w[0]},{w[1]}") for w in weights])
    mask = Image.new("L", woman.size, 255)
    ImageDraw.Draw(mask).ellipse((135, 5, 315, 225), 0)
    masked = [(paint(woman, cafe, mask=mask), "--mask"), (paint(woman, [cafe, "pencil"], mask=mask), "and --blend")]
    save("mask", [(mask, "mask"), *masked])
    large = [paint(cup, style, size=3000) for style in ("pencil", church)]
    crops = [(picture.crop((1750, 700, 2110, 940)), "a detail at 100%") for picture in large]
    save("size", [(large[0], "--size 3000"), crops[0], (large[1], "--size 3000"), crops[1]])
    rows = [[(photo, name), *((paint(photo, style), style) for style in MEDIA[:4])] for name, photo in PHOTOS.items()]
    save("grid", *rows, side=280)


if __name__ == "__main__":
    main()
