"""Time each feature at its usual size and at ten times that, through the command and through the Python API.

    python benchmarks/features.py PHOTOS ARTWORKS [--only WORD]

It needs 100 photos, and a flat folder of `<artist>_<title>` works by artists whom the bundled classifier knows.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from common import COMMAND, EXAMPLES, QUALITIES, STYLE, photo, process, seconds
from PIL import Image, ImageSequence

from aesstyler_cli import Scorer, Stylizer, evaluate

PORTRAIT, SCENE = EXAMPLES / "photos/astronaut.jpg", EXAMPLES / "photos/coffee.jpg"
HEAD = 125, 20, 325, 220  # its box in the portrait
PAN = 3  # pixels a frame


class Feature(NamedTuple):
    name: str  # with its usual size
    command: list[object]
    api: Callable[[], object] | None = None


def saved(image: Image.Image, path: Path, **options: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def stills(stylizer: Stylizer, times: int, folder: Path) -> Iterator[Feature]:
    size = round(1224 * times**0.5), round(816 * times**0.5)
    scene = saved(photo(SCENE, size), folder / "scene.jpg")
    mask = saved(Image.linear_gradient("L").resize(size), folder / "mask.png")
    paint, stylize = partial(stylizer.stylize, scene), ["stylize", scene, STYLE, "-o", folder / "out.jpg"]
    for quality in QUALITIES:
        yield Feature(
            f"{quality}, 1 megapixel", [*stylize, "--quality", quality], partial(paint, STYLE, quality=quality)
        )
    yield Feature(
        "mask, blend and kept colour, 1 megapixel",
        [*stylize, "--mask", mask, "--blend", "ink", "--keep-color"],
        partial(paint, [STYLE, "ink"], mask=mask, keep_color=True),
    )
    yield Feature("refining, 2 steps", [*stylize, "--refine", 2 * times], partial(paint, STYLE, refine=2 * times))
    yield Feature("all bundled styles, 1 megapixel", ["styles", scene, "-o", folder / "styles.jpg"])
    crowd, head = Image.new("RGB", (1280, 640), "grey"), Image.open(PORTRAIT).crop(HEAD).resize((128, 128))
    for index in range(4 * times):
        crowd.paste(head, (index % 10 * 128, index // 10 * 128))
    command = ["stylize", saved(crowd, folder / "crowd.png"), STYLE, "-o", folder / "out.jpg"]
    yield Feature("small faces, 4", command, partial(stylizer.stylize, crowd, STYLE))


def video(stylizer: Stylizer, times: int, folder: Path) -> Iterator[Feature]:
    wide = photo(SCENE, (1280, 480))
    first, *rest = (wide.crop((PAN * index, 0, PAN * index + 854, 480)) for index in range(10 * times))
    clip = saved(first, folder / "pan.webp", save_all=True, append_images=rest, duration=40, method=0)
    yield Feature(
        "video, 10 frames",
        ["stylize", clip, STYLE, "-o", folder / "pan.mp4"],
        lambda: sum(1 for _ in stylizer.stylize_frames(map(Image.Image.copy, frames(clip)), STYLE)),
    )


def frames(clip: Path) -> Iterator[Image.Image]:
    with Image.open(clip) as animation:
        yield from ImageSequence.Iterator(animation)


def collections(stylizer: Stylizer, times: int, folder: Path, photos: Path, artworks: Path) -> Iterator[Feature]:
    contents, ours, theirs, artwork = folder / "photos", folder / "ours", folder / "theirs", min(artworks.iterdir())
    style = stylizer.prepare(artwork)
    paths = [saved(photo(one, (512, 384)), contents / one.name) for one in sorted(photos.iterdir())[: 10 * times]]
    for path in paths:
        for results, strength in ((ours, 1), (theirs, 0)):
            result = stylizer.stylize(path, style, quality="fast", strength=strength)
            saved(result, results / f"{path.stem}__{artwork.stem}.jpg")
    stylize, inputs = ["stylize", contents, artwork, "--quality", "fast"], ["--content-dir", contents]
    inputs += ["--style-dir", artworks]
    yield Feature(
        "a folder, 10 photos",
        [*stylize, "-o", folder / "painted"],
        lambda: [stylizer.stylize(path, style, quality="fast").size for path in paths],
    )
    yield Feature("a grid, 10 photos", [*stylize, "--grid", "-o", folder / "grid.jpg"])
    yield Feature("score, 10 photos", ["score", contents], lambda: [*map(Scorer().score, paths)])
    yield Feature("evaluate, 10 results", ["evaluate", ours, *inputs], partial(evaluate, [ours], contents, artworks))
    yield Feature("deceive, 10 results", ["deceive", "--results", ours, *inputs])
    yield Feature("compare, 2 rows", ["compare", ours, theirs, *inputs, "--rows", 2 * times, "-o", folder / "a.pdf"])
    study = ["study-make", ours, theirs, *inputs, "--questions", 10 * times, "-o", folder / "study.html"]
    yield Feature("study-make, 10 questions", study)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("artworks", type=Path)
    parser.add_argument("--only", default="", help="time the features whose names hold this")
    options, stylizer = parser.parse_args(), Stylizer()
    stylizer.stylize(PORTRAIT, STYLE)  # loads what is loaded on first use
    groups = stills, video, partial(collections, photos=options.photos, artworks=options.artworks)
    print("| Feature, at its usual size | Command | At ten times | API | At ten times |\n|---|---:|---:|---:|---:|")
    with TemporaryDirectory() as scratch:
        for group in groups:
            for pair in zip(*(group(stylizer, times, Path(scratch, str(times))) for times in (1, 10)), strict=True):
                if options.only in pair[0].name:
                    cells = [f"{process(*COMMAND, *one.command)[0]:.1f} s" for one in pair]
                    cells += [f"{seconds(one.api):.2f} s" if one.api else "" for one in pair]
                    print(f"| {pair[0].name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
