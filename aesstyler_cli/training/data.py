"""Training pictures: checked once, split by name, and cropped at random."""

import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.collections import find_pictures
from aesstyler_cli.io.pictures import read_opaque
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.streaming import stream


def fingerprint(names: Iterable[str]) -> str:
    """Stands for a data set in a run's settings, without saying where it lies."""
    listed = sorted(names)
    digest = hashlib.sha256(os.fsencode("\n".join(listed))).hexdigest()[:12]
    return f"{len(listed)} pictures ({digest})"


def hold_out[T](items: Iterable[T], name: Callable[[T], str], most: int = 2000) -> tuple[list[T], list[T]]:
    """Split into training and validation: a tenth is held out, chosen by a hash of each name."""
    ranked = sorted(items, key=lambda item: hashlib.sha256(os.fsencode(name(item))).digest())
    count = min(most, len(ranked) // 10)
    return ranked[count:], ranked[:count]


def readable(paths: list[Path], reporter: Reporter) -> list[Path]:
    return [path for path, _ in stream(lambda path: read_opaque(path).size, paths, reporter, "Checking pictures")]


class Folder:
    """A folder's readable pictures, a tenth of them held out."""

    def __init__(self, root: Path, reporter: Reporter) -> None:
        names = {path: path.relative_to(root).as_posix() for path in readable(find_pictures(root), reporter)}
        if not names:
            raise InputError(f"{root}: holds no readable pictures")
        self.training, self.validation = hold_out(names, names.__getitem__)
        self.fingerprint = fingerprint(names.values())

    def pick(self, random: np.random.Generator) -> Image.Image:
        return read_opaque(self.training[random.integers(len(self.training))])

    def examples(self, count: int) -> list[Image.Image]:
        """Held-out pictures first."""
        return [read_opaque(path) for path in (self.validation + self.training)[:count]]


def random_crop(image: Image.Image, side: int, short_side: float, random: np.random.Generator) -> Image.Image:
    """A square of `side` from the picture scaled to `short_side`, mirrored half of the time."""
    span = min(image.size) * min(1, side / short_side)
    left, top = (random.uniform(0, length - span) for length in image.size)
    crop = image.resize((side, side), Image.Resampling.BICUBIC, (left, top, left + span, top + span))
    return crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if random.random() < 0.5 else crop
