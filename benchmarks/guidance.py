"""Paint the arms of the aesthetic guidance experiment, for `aesstyler evaluate` and `quality.py` to measure.

python benchmarks/guidance.py PHOTOS STYLES RESULTS
"""

import sys
from pathlib import Path

import torch

from aesstyler_cli import Stylizer
from aesstyler_cli.io.collections import find_pictures
from aesstyler_cli.io.pictures import write_picture


def with_random_entries() -> Stylizer:
    """The codebook's keys are shuffled, so a style's nearest key leads to an entry that has nothing to do with it."""
    stylizer = Stylizer()
    keys = stylizer.retriever.codebook.keys
    keys.copy_(keys[torch.randperm(len(keys), generator=torch.Generator().manual_seed(0))])
    return stylizer


def main(photos: Path, styles: Path, results: Path) -> None:
    usual = Stylizer()
    arms = {"off": (usual, 0), "default": (usual, 1), "double": (usual, 2), "random-entry": (with_random_entries(), 1)}
    for arm, (stylizer, aesthetic) in arms.items():
        for artwork in find_pictures(styles):
            style = stylizer.prepare(artwork)
            for photo in find_pictures(photos):
                result = stylizer.stylize(photo, style, aesthetic=aesthetic)
                write_picture(result, results / arm / f"{photo.stem}__{artwork.stem}.png")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
