"""Files that cameras, scanners and scientific programs write, each beside the plain picture that it shows."""

import io
import struct

import numpy as np
import pillow_heif
import pytest
import tifffile
import torch
from helpers import PHOTO, difference, pixels, save, small
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from aesstyler_cli import InputError
from aesstyler_cli.io.pictures import WRITERS, read_picture, write_picture

RGB = np.asarray(small(PHOTO))
GREY = np.asarray(small(PHOTO).convert("L"))
LIGHT = np.where(RGB <= 10, RGB / 255 / 12.92, ((RGB / 255 + 0.055) / 1.055) ** 2.4)
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])  # ITU-R BT.2087
TO_P3 = np.array([[0.8225, 0.1774, 0], [0.0332, 0.9669, 0], [0.0171, 0.0724, 0.9108]])


def encoded(image, form, **options):
    data = io.BytesIO()
    image.save(data, form, **options)
    return data.getvalue()


def pq(light):
    power = (light * 203 / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(light):
    shown = light * 0.203
    scene = shown * (shown @ [[0.2627], [0.6780], [0.0593]] + 1e-12) ** (-0.2 / 1.2)
    return np.where(scene < 1 / 12, np.sqrt(3 * scene), 0.17883 * np.log((12 * scene - 0.28467).clip(1e-9)) + 0.55991)


def srgb(light):
    return np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def tagged(signal, form, primaries, transfer):
    image, data = Image.fromarray((255 * signal).round().astype(np.uint8)), io.BytesIO()
    if form == "PNG":
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"cICP", bytes([primaries, transfer, 0, 1]))
        return encoded(image, form, pnginfo=chunks)
    if form == "AVIF":
        plain = encoded(image, form, quality=100, subsampling="4:4:4")
        return plain.replace(b"nclx\0\1\0\x0d", b"nclx" + struct.pack(">HH", primaries, transfer))
    codes = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 0}
    pillow_heif.from_pillow(image).save(data, quality=-1, chroma=444, **codes)
    return data.getvalue()


@pytest.mark.parametrize("form", ["AVIF", "HEIC", "PNG"])
def test_hdr_and_wide_gamut_pictures_look_as_they_should(form):
    for signal, primaries, transfer in (
        (pq(LIGHT @ TO_BT2020.T), 9, 16),
        (hlg(LIGHT @ TO_BT2020.T), 9, 18),
        (srgb(LIGHT @ TO_P3.T), 12, 13),
    ):
        assert difference(read_picture(tagged(signal, form, primaries, transfer)), small(PHOTO)) < 3  # 8-bit PQ


def test_only_the_highlights_are_compressed():
    light = np.array([0.05, 0.18, 0.6, 1, 2, 5])[None, :, None].repeat(3, 2)
    levels = pixels(read_picture(tagged(pq(light), "PNG", 9, 16)))[0, :, 0]
    assert levels[:3] == pytest.approx([63, 118, 203], abs=2)
    assert 230 < levels[3] < levels[4] < levels[5] == 255


@pytest.mark.parametrize("gamma", [1, 1 / 1.8])
def test_a_pngs_gamma_is_applied(gamma):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", round(gamma * 100_000)))
    stored = Image.fromarray((255 * LIGHT**gamma).round().astype(np.uint8))
    assert difference(read_picture(encoded(stored, "PNG", pnginfo=chunks)), small(PHOTO)) < 1


DEPTHS = [("f4", 1), ("f4", 255), ("f8", 1), ("f4", 65535), ("i2", 32767), ("u2", 65535)]
DEPTHS += [("i4", 255), ("i4", 65535), ("i4", 2**31 - 1), ("u4", 2**32 - 1)]


@pytest.mark.parametrize(("dtype", "white"), DEPTHS)
def test_a_tiff_of_any_depth_reads_as_its_eight_bit_twin(tmp_path, dtype, white):
    for twin, photometric in ((GREY, "minisblack"), (RGB, "rgb")):
        tifffile.imwrite(tmp_path / "a.tif", (twin * (white / 255)).astype(dtype), photometric=photometric)
        assert np.abs(pixels(read_picture(tmp_path / "a.tif")) - np.atleast_3d(twin)).max() <= 1


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_white_is_zero(tmp_path, dtype, white):
    tifffile.imwrite(tmp_path / "a.tif", ((255 - GREY) * (white / 255)).astype(dtype), photometric="miniswhite")
    assert (pixels(read_picture(tmp_path / "a.tif")) == GREY[..., None]).all()


@pytest.mark.parametrize("mode", ["I", "F"])
def test_pillows_deep_modes_keep_their_levels(mode):
    assert (pixels(read_picture(Image.fromarray(GREY).convert(mode))) == GREY[..., None]).all()


@pytest.mark.parametrize("flag", [0, 1])
def test_a_tiffs_thumbnail_is_passed_over(tmp_path, flag):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(RGB[::4, ::4], subfiletype=flag)
        tiff.write(RGB)
    assert difference(read_picture(tmp_path / "a.tif"), small(PHOTO)) == 0


@pytest.mark.parametrize("tags", [[], [(50706, "B", 4, (1, 4, 0, 0))]])
def test_a_raw_file_is_refused_whatever_its_name(tmp_path, tags):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(RGB[::4, ::4], subfiletype=1, subifds=1, extratags=tags)
        tiff.write(GREY)
    with pytest.raises(InputError, match=r"a\.tif.*RAW.*export"):
        read_picture(tmp_path / "a.tif")


def test_a_rotated_jpeg_whose_resolution_is_text():
    entries = struct.pack("<HHII", 0x112, 3, 1, 6) + struct.pack("<HHI4s", 0x11A, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)
    assert read_picture(encoded(small(PHOTO), "JPEG", exif=exif)).size == (80, 96)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_not_its_pixels(options):
    data = encoded(small(PHOTO), "JPEG", **options)
    assert difference(read_picture(data[:-2]), read_picture(data)) == 0
    for missing in (60, 300, 1000):
        with pytest.raises(InputError, match="truncated"):
            read_picture(data[:-missing])


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_keeps_dpi_and_transparency(tmp_path, suffix):
    alpha = Image.fromarray(np.random.default_rng(0).integers(0, 256, GREY.shape, np.uint8))
    image = read_picture(save(small(PHOTO), tmp_path / "photo.jpg", dpi=(300, 300)))
    image.putalpha(alpha)
    write_picture(image, tmp_path / f"a{suffix}")
    again = read_picture(tmp_path / f"a{suffix}")
    assert again.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert "jp" in suffix or difference(again.getchannel("A"), alpha) == 0


@given(st.integers(5, 9), st.integers(1, 9), st.sampled_from([(), (3,), (4,)]), st.integers(0, 99))
def test_arrays_tensors_bytes_and_files_are_the_same_picture(height, width, channels, seed):
    values = np.random.default_rng(seed).integers(0, 256, (height, width, *channels), np.uint8)
    expected, data = read_picture(Image.fromarray(values)), encoded(Image.fromarray(values), "PNG")
    tensor = torch.from_numpy(np.atleast_3d(values)).permute(2, 0, 1)
    floats = (tensor / 255).requires_grad_()
    for source in (values, values / 255, tensor, floats, floats[None], data, bytearray(data), io.BytesIO(data)):
        assert difference(read_picture(source), expected) == 0


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (None, "NoneType"),
        (3, "int"),
        ([[0, 1]], "list"),
        (b"text", "not a picture"),
        (io.StringIO(), '"rb"'),
        (np.zeros((8, 8, 2), np.uint8), "shape"),
        (np.zeros((0, 8), np.uint8), "shape"),
        (torch.zeros(2, 3, 8, 8), "shape"),
        (RGB.astype(np.int64), "int64"),
        (RGB.astype(float), "from 0 to 1"),
        (np.full((8, 8), np.nan), "from 0 to 1"),
    ],
)
def test_anything_else_is_an_input_error(source, said):
    with pytest.raises(InputError, match=said):
        read_picture(source)
