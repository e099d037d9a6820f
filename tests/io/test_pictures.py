import io
import os
import struct
import zlib

import numpy as np
import pytest
from helpers import DATA, PHOTO, difference, needs_data, pixels, save, small
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from aesstyler_cli import InputError
from aesstyler_cli.io.pictures import SUFFIXES, read_picture, write_picture

FORMATS = DATA / "formats"
T = Image.Transpose
STORED_AS = {2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM, 5: T.TRANSPOSE}
STORED_AS |= {6: T.ROTATE_90, 7: T.TRANSVERSE, 8: T.ROTATE_270}


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_orientation_comes_out_upright_and_stays_so(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x112] = orientation
    path = save(small(PHOTO).transpose(STORED_AS[orientation]), tmp_path / f"a{suffix}", exif=exif, lossless=True)
    assert difference(read_picture(path), small(PHOTO)) == 0
    assert difference(read_picture(read_picture(path)), small(PHOTO)) == 0
    with Image.open(path) as opened:
        assert difference(read_picture(opened), small(PHOTO)) == 0


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 99), st.sampled_from(["PNG", "TIFF"]))
def test_sixteen_bit_grey_is_scaled_not_clipped(width, height, seed, kind):
    grey = np.random.default_rng(seed).integers(0, 256, (height, width), np.uint16)
    file = io.BytesIO()
    Image.fromarray(grey * 257).save(file, kind)
    assert (pixels(read_picture(Image.open(file))) == grey[..., None]).all()


def test_cmyk_without_a_profile_follows_the_plain_formula(tmp_path):
    path = save(Image.new("CMYK", (2, 2), (51, 102, 0, 51)), tmp_path / "a.tif")
    assert read_picture(path).getpixel((0, 0)) == pytest.approx((163, 122, 204), abs=1)


def test_an_srgb_or_damaged_profile_changes_nothing(tmp_path):
    for profile in (ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), b"rubbish"):
        assert difference(read_picture(save(small(PHOTO), tmp_path / "a.png", icc_profile=profile)), small(PHOTO)) == 0


def test_a_callers_image_is_left_alone():
    image = small(PHOTO)
    image.info["comment"] = "mine"
    assert read_picture(image) is not image
    assert image.info["comment"] == "mine"


@pytest.mark.parametrize("side", [16_000, 60_000])
def test_a_picture_past_the_limit_is_refused_from_its_header(cli, tmp_path, side):
    data = bytearray(save(Image.new("L", (1, 1)), tmp_path / "a.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    assert "a.png: is larger than the limit of 250 megapixels" in cli.refuses("score", "a.png")


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif", ".avif"])
def test_each_format_is_written_and_a_truncated_file_is_named(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    write_picture(small(PHOTO), path)
    assert difference(read_picture(path), small(PHOTO)) < 5
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=path.name):
        read_picture(path)


def test_jpeg_lays_transparency_on_white(tmp_path):
    write_picture(Image.new("RGBA", (8, 8), (255, 0, 0, 0)), tmp_path / "a.jpg")
    assert pixels(tmp_path / "a.jpg").min() == 255


@pytest.mark.parametrize("mishap", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interrupted_write_keeps_the_old_file_and_leaves_nothing(tmp_path, monkeypatch, mishap):
    def fail(_):
        raise mishap

    (tmp_path / "a.png").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((KeyboardInterrupt, InputError)):
        write_picture(small(PHOTO), tmp_path / "a.png")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@needs_data
def test_every_public_test_file_reads():
    paths = [path for path in FORMATS.rglob("*") if path.suffix.lower() in SUFFIXES]
    assert len(paths) > 200
    assert {read_picture(path).mode for path in paths} == {"RGB", "RGBA"}


@needs_data
@pytest.mark.parametrize(
    ("file", "twin", "tolerance"),
    [
        ("heif/RGB_10__128x128.heif", "heif/RGB_16__128x128.png", 3),
        ("exif/Portrait_6.jpg", "exif/Portrait_1.jpg", 3),
        ("exif/Landscape_7.jpg", "exif/Landscape_1.jpg", 4),
        ("pillow/hopper.avif", "pillow/hopper.png", 6),
        ("pillow/tiff_16bit_RGB.tiff", "pillow/tiff_16bit_RGB_target.png", 1),
        ("pillow/16bit.MM.cropped.tif", "pillow/16bit.cropped.tif", 0),
    ],
)
def test_a_file_reads_as_its_twin(file, twin, tolerance):
    assert difference(read_picture(FORMATS / file), read_picture(FORMATS / twin)) <= tolerance


@needs_data
@pytest.mark.parametrize("name", ["tbbn0g04", "tbwn0g16", "tbrn2c08", "tbbn2c16", "tbgn2c16", "tbbn3p08"])
def test_a_transparent_colour_is_found_at_every_depth(name):
    ours, twin = (read_picture(FORMATS / f"pngsuite/{stem}.png") for stem in (name, "tp1n3p08"))
    assert ours.mode == "RGBA"
    assert difference(ours.getchannel("A"), twin.getchannel("A")) < 4


@needs_data
def test_adobe_rgb_is_converted():
    with Image.open(FORMATS / "adobe_rgb_finch.JPEG") as raw:
        twin = ImageCms.profileToProfile(raw, io.BytesIO(raw.info["icc_profile"]), ImageCms.createProfile("sRGB"))
        assert difference(read_picture(raw.filename), twin) == 0 < difference(raw, twin)
