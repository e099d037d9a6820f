"""Redraw the bundled swatches: `python swatches/draw.py`, or with the names of some."""

import sys
from pathlib import Path

import numpy as np
from media import MEDIA
from PIL import Image
from scene import draw_scene

STYLES = Path(__file__).parent.parent / "aesstyler_cli/styles"

if __name__ == "__main__":
    scene = draw_scene(np.random.default_rng(1))
    for medium in MEDIA:
        name = medium.__name__.replace("_", "-")
        if name in sys.argv[1:] or not sys.argv[1:]:
            colours = medium(scene, np.random.default_rng(0))
            picture = Image.fromarray((255 * colours.clip(0, 1)).round().astype(np.uint8))
            picture.save(STYLES / f"{name}.webp", quality=82, method=6)
