import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from aesstyler_cli.io.pictures import read_opaque
from aesstyler_cli.io.sheets import thumbnail

ROOT = Path(__file__).parent.parent
WEIGHTS = ROOT / "weights"
PHOTOS, STYLES = ROOT / "examples/photos", ROOT / "examples/styles"
PHOTO, STYLE, OTHER_STYLE = PHOTOS / "astronaut.jpg", STYLES / "cafe-terrace.jpg", STYLES / "langlois-bridge.jpg"
DATA = ROOT.parent / "shared/data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the picture sets are not beside the checkout")
COMMAND = [sys.executable, "-m", "aesstyler_cli"]


def small(path, size=(96, 80)):
    with Image.open(path) as image:
        return image.convert("RGB").resize(size)


def pixels(source):
    if isinstance(source, Image.Image):
        return np.asarray(source).astype(float)
    with Image.open(source) as image:
        return pixels(image)


def difference(a, b):
    return np.abs(pixels(a) - pixels(b)).mean()


def mean_colour(source):
    return pixels(source).mean((0, 1))


def place_on(sheet, picture, side):
    """The row and the column of the cell that shows `picture`, on a sheet whose cells fit in `side` pixels."""
    import cv2

    sought = np.asarray(thumbnail(read_opaque(picture), side))
    errors = cv2.matchTemplate(np.asarray(read_opaque(sheet)), sought, cv2.TM_SQDIFF) / sought.size
    assert errors.min() < 8**2, f"{sheet} does not show {picture}"  # JPEG's errors are smaller
    top, left = np.unravel_index(errors.argmin(), errors.shape)
    return int(top + sought.shape[0] / 2) // side, int(left + sought.shape[1] / 2) // side


def save(image, path, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def in_new_process(*arguments, **environment):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, env=os.environ | environment
    )
