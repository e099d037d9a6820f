"""Faults that the eye sees and `aesstyler evaluate` does not: faces, edges, tints, banding, and prints.

    python benchmarks/pictures.py MEDIA LARGE_PHOTO METHOD...

MEDIA holds `photos/`, `styles/` and `faces.csv`, whose rows are photo, left, top, right and bottom, in fractions of the
sides. Each style paints one photo with faces, in turn. `common.load` says what a method can be.
"""

import argparse
import csv
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from statistics import fmean

import numpy as np
from common import Prepare, load, photo
from PIL import Image
from scipy.ndimage import gaussian_filter1d
from skimage.metrics import structural_similarity

from aesstyler_cli import evaluate
from aesstyler_cli.io.pictures import read_opaque

EDGE_LINES, INNER_LINES = slice(0, 2), slice(2, 8)
FEW = slice(None, None, 4)  # the styles on which the dearer figures are measured


def faces_and_edges(prepare: Prepare, media: Path, styles: list[Image.Image]) -> dict[str, float]:
    boxes = defaultdict(list)
    with (media / "faces.csv").open() as table:
        for name, *box in list(csv.reader(table))[1:]:
            boxes[name].append(np.array(box, float))
    crops, casts = [], []
    for style, name in zip(styles, cycle(boxes)):
        content = read_opaque(media / "photos" / name)
        result = prepare(style)(content)
        crops += ([one.crop(tuple(box * (content.size * 2))) for one in (result, content)] for box in boxes[name])
        pixels = np.asarray(result, float)
        sides = (pixels, pixels[::-1], pixels.swapaxes(0, 1), pixels.swapaxes(0, 1)[::-1])
        casts.append([side[EDGE_LINES].mean(1) - side[INNER_LINES].mean((0, 1)) for side in sides])
    return {"face structure": structure(crops), "edge cast": np.abs(np.mean(casts, 0)).max()}


def structure(crops: list[list[Image.Image]]) -> float:
    """Between each result's crop and its photo's. The metric reads no style, so any picture stands in for one."""
    results = {(str(index), "any"): result for index, (result, _) in enumerate(crops)}
    contents = {str(index): content for index, (_, content) in enumerate(crops)}
    value, _ = evaluate({"faces": results}, contents, {"any": crops[0][1]}, metrics=["structure"]).methods["faces"][
        "structure"
    ]
    return value


def tint(prepare: Prepare, content: Image.Image, styles: list[Image.Image]) -> float:
    """The largest difference between channels, under styles made grey."""
    results = (prepare(style.convert("L").convert("RGB"))(content) for style in styles)
    return max(np.ptp(np.asarray(result), axis=2).max() for result in results)


def banding(prepare: Prepare, styles: list[Image.Image]) -> float:
    """The contrast between rows of a smooth 8-bit sky, as a multiple of that in the same sky with grain."""
    ramp = np.linspace((90, 130, 200), (120, 150, 210), 384)[:, None].repeat(576, 1)
    skies = [ramp, ramp + np.random.default_rng(0).normal(0, 2, ramp.shape)]
    ratios = []
    for paint in map(prepare, styles):
        rows = [np.asarray(paint(Image.fromarray(sky.round().astype(np.uint8))).convert("L")).mean(1) for sky in skies]
        smooth, grainy = ((row - gaussian_filter1d(row, 8)).std() for row in rows)
        ratios.append(smooth / grainy)
    return fmean(ratios)


def prints(prepare: Prepare, large: Image.Image, styles: list[Image.Image]) -> dict[str, float]:
    """The SSIM of a 4K result, scaled down, with the result for a copy at 1024 px that either filter made."""
    found = defaultdict(list)
    for paint in map(prepare, styles):
        shrunk = np.asarray(paint(large).resize((1024, 576), Image.Resampling.LANCZOS))
        for method in (Image.Resampling.LANCZOS, Image.Resampling.BICUBIC):
            preview = np.asarray(paint(large.resize((1024, 576), method)))
            found[f"print SSIM, {method.name.lower()}"].append(structural_similarity(shrunk, preview, channel_axis=2))
    return {name: fmean(values) for name, values in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("media", type=Path)
    parser.add_argument("large", type=Path)
    parser.add_argument("methods", nargs="+")
    options = parser.parse_args()
    styles = [read_opaque(path) for path in sorted((options.media / "styles").iterdir())]
    for method in options.methods:
        prepare = load(method)
        figures = faces_and_edges(prepare, options.media, styles)
        figures["tint"] = tint(prepare, photo(options.large, (576, 384)), styles[FEW])
        figures["banding"] = banding(prepare, styles[FEW])
        figures |= prints(prepare, photo(options.large, (3840, 2160)), styles[FEW])
        print(f"{method}:", ", ".join(f"{name} {value:.2f}" for name, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
