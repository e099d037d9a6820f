"""Masks as people make them: drawn in an editor, cut out of the photo, or saved as labels by a segmentation model."""

import math

import numpy as np
from PIL import Image, ImageChops

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.arrays import Array, to_numpy
from aesstyler_cli.io.decoding import Source, decoded, source_name
from aesstyler_cli.io.metadata import upright
from aesstyler_cli.io.pictures import eight_bit_planes

_SAME_SHAPE = 0.03  # aspect ratios within 3% are one shape, since a smaller copy's sides are rounded
_NEAR = 16  # levels from 0 or 255 that still count as black or white, and as transparent or opaque
_STRAY = 0.001  # so small a share of the pixels is a slip of the brush, and no selection
_MOSTLY = 0.9  # of a drawn mask is black or white; the rest is its soft edge


def read_mask(source: Source, photo_size: tuple[int, int], invert: bool = False) -> Image.Image:
    """A mask in mode "L", at its own size and with its edges as they are: 255 selects, and greys select in part.

    It is a map of numbers, so colour profiles and gamma do not apply to it.
    """
    name = source_name(source, "mask")
    if isinstance(source, Array) and (values := to_numpy(source)).dtype.kind in "iu" and values.shape[2] == 1:
        source = Image.fromarray(values[..., 0].astype(np.int32))  # labels, such as an `argmax` gives
    with decoded(source) as original:
        mask = upright(_selection(original), original)
    ours, theirs = (math.log(width / height) for width, height in (mask.size, photo_size))
    if abs(ours + theirs) < _SAME_SHAPE < abs(theirs):
        raise InputError(
            f"{name}: is {mask.width} x {mask.height}, which is the photo's shape ({photo_size[0]} x {photo_size[1]}) "
            "turned on its side; turn the mask as the photo is shown"
        )
    return ImageChops.invert(mask) if invert else mask


def _selection(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") and 0 <= (values := np.asarray(image)).min() <= values.max() <= 255:
        image = Image.fromarray(values.astype(np.uint8))  # 8-bit values in a deeper file
    colours, alpha = eight_bit_planes(image)
    grey = colours.convert("L")
    if alpha:
        return ImageChops.multiply(grey, alpha) if _is_drawn_in_grey(grey, alpha) else alpha
    if grey.getextrema()[1] == 1:  # the labels 0 and 1
        return grey.point(lambda label: 255 * label)
    if image.mode == "P" and image.getextrema() == (0, 1) and grey.getextrema()[0] == 0:  # the same, shown in a colour
        return grey.point(lambda level: 255 * bool(level))
    return grey


def _is_drawn_in_grey(grey: Image.Image, alpha: Image.Image) -> bool:
    """Otherwise it is a cut-out, in which what is opaque selects, whatever its colour."""
    opaque = np.asarray(alpha) > 255 - _NEAR
    if opaque.mean() > 1 - _STRAY:
        return True
    levels = np.asarray(grey)[opaque]
    black, white = (np.count_nonzero(end) / max(1, levels.size) for end in (levels < _NEAR, levels > 255 - _NEAR))
    return bool(min(black, white) > _STRAY and black + white > _MOSTLY)
