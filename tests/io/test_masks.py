import numpy as np
import pytest
import torch
from helpers import PHOTO, pixels, save, small
from PIL import Image

from aesstyler_cli import InputError
from aesstyler_cli.io.masks import read_mask

LEFT = np.arange(96)[None].repeat(80, 0) < 40
WHITE = LEFT * np.uint8(255)


def with_alpha(colours, alpha):
    return Image.fromarray(np.dstack([colours] * (3 if colours.ndim == 2 else 1) + [alpha]).astype(np.uint8))


def labels(palette):
    image = Image.fromarray(LEFT.astype(np.uint8)).convert("P")
    image.putpalette(palette)
    return image


STRAY = np.full(LEFT.shape, 255)
STRAY[0, -1] = 254
MASKS = {
    "grey": Image.fromarray(WHITE),
    "one bit": Image.fromarray(LEFT),
    "labels": Image.fromarray(LEFT.astype(np.uint8)),
    "labels in a palette": labels([0, 0, 0, 128, 0, 0]),
    "labels in 16 bits": Image.fromarray(LEFT.astype(np.uint16)),
    "8 bits in 16": Image.fromarray(WHITE.astype(np.uint16)),
    "16 bits": Image.fromarray(LEFT * np.uint16(65535)),
    "one stray pixel": with_alpha(WHITE, STRAY),
    "black and white on a smaller layer": with_alpha(WHITE, 255 * (np.arange(96)[None].repeat(80, 0) < 70)),
    "black on nothing": with_alpha(0 * WHITE, WHITE),
    "a cut-out": with_alpha(np.asarray(small(PHOTO)), WHITE),
}


@pytest.mark.parametrize("name", MASKS)
def test_every_way_of_saving_a_mask_selects_the_same(tmp_path, name):
    assert (pixels(read_mask(save(MASKS[name], tmp_path / "mask.png"), (960, 800))) == WHITE).all()


def test_arrays_and_tensors_are_masks():
    for mask in (LEFT, WHITE, LEFT.astype(int), LEFT.astype(float), torch.from_numpy(LEFT)[None]):
        assert (pixels(read_mask(mask, (96, 80))) == WHITE).all()


def test_greys_stay_grey():
    assert read_mask(Image.new("L", (8, 8), 100), (96, 80)).getextrema() == (100, 100)


def test_a_sideways_mask_is_refused_unless_its_exif_turns_it(tmp_path):
    sideways, exif = MASKS["grey"].transpose(Image.Transpose.ROTATE_90), Image.Exif()
    with pytest.raises(InputError, match=r"mask\.png.*on its side"):
        read_mask(save(sideways, tmp_path / "mask.png"), (960, 800))
    exif[0x112] = 6
    assert (pixels(read_mask(save(sideways, tmp_path / "mask.png", exif=exif), (960, 800))) == WHITE).all()
