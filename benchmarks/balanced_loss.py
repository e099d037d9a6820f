"""The pictures and the pooled figures of docs/balanced-loss.md.

    python benchmarks/balanced_loss.py paint PHOTOS STYLES RESULTS RUN...
    python benchmarks/balanced_loss.py summarise PAIRS.csv

Runs are named `<method>-classic` and `<method>-balanced`. The table is the `--csv` of `aesstyler evaluate`.
"""

import argparse
import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aesstyler_cli import Stylizer
from aesstyler_cli.evaluation.intervals import mean_interval
from aesstyler_cli.io.collections import find_pictures
from aesstyler_cli.io.pictures import write_picture

PHOTOS_A_STYLE = 6  # there are as many photos as styles, since the side with fewer pictures sets an interval's width
SIZE, STYLE_SCALE = 384, 0.67  # both give short sides near 256, the largest that the presets train on
CLAIMED_RATIO = 1.8  # "over 80% more deception"
LOSSES = ("classic", "balanced")
FIGURES = ("deception", "deception_dinov2", "structure", "balanced", "gram", "palette")


def paint(photos: Path, styles: Path, results: Path, runs: Sequence[Path]) -> None:
    artworks = find_pictures(styles)
    contents = find_pictures(photos)[: len(artworks)]
    for run in runs:
        stylizer = Stylizer(run)
        for first, artwork in enumerate(artworks):
            style = stylizer.prepare(artwork, STYLE_SCALE)
            for photo in {contents[(first + step) % len(contents)] for step in range(PHOTOS_A_STYLE)}:
                result = stylizer.stylize(photo, style, size=SIZE)
                write_picture(result, results / run.name / f"{photo.stem}__{artwork.stem}.png")


def summarise(table: Path) -> None:
    with table.open(newline="") as file:
        rows = {(row["method"], row["style"], row["content"]): row for row in csv.DictReader(file)}
    methods = sorted({run.rpartition("-")[0] for run, _, _ in rows})
    pairs = sorted({key[1:] for key in rows})
    sides = list(zip(*pairs, strict=True))

    def values(figure: str, loss: str, group: Sequence[str]) -> np.ndarray:
        """Each pair's mean over a group of methods."""
        return np.mean([[float(rows[f"{one}-{loss}", *pair][figure]) for pair in pairs] for one in group], 0)

    def estimate(differences: np.ndarray) -> str:
        return "{:+.3f} [{:+.3f}, {:+.3f}]".format(differences.mean(), *mean_interval(differences, sides))

    for group in (*([one] for one in methods), methods):
        print(", ".join(group))
        for figure in FIGURES:
            classic, balanced = (values(figure, loss, group) for loss in LOSSES)
            print(f"  {figure}: {classic.mean():.3f} to {balanced.mean():.3f}, {estimate(balanced - classic)}")
            if figure.startswith("deception"):
                print(f"    beyond the claim: {estimate(balanced - CLAIMED_RATIO * classic)}")
    for figure in ("gram", "classic", "balanced"):
        for loss in LOSSES:
            each = np.concatenate([values(figure, loss, [one]) for one in methods])
            print(f"{figure} of the {loss} runs, percentiles 5, 50 and 95: {np.percentile(each, [5, 50, 95]).round(3)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    painting, summary = commands.add_parser("paint"), commands.add_parser("summarise")
    for name in ("photos", "styles", "results"):
        painting.add_argument(name, type=Path)
    painting.add_argument("runs", type=Path, nargs="+")
    painting.set_defaults(command=paint)
    summary.add_argument("table", type=Path)
    summary.set_defaults(command=summarise)
    arguments = vars(parser.parse_args())
    arguments.pop("command")(**arguments)


if __name__ == "__main__":
    main()
