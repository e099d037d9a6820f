"""The one reader and the one writer of pictures."""

import io
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.arrays import eight_bit, white_level
from aesstyler_cli.io.colour_spaces import to_srgb
from aesstyler_cli.io.decoding import MAX_PIXELS as MAX_PIXELS
from aesstyler_cli.io.decoding import Source as Source
from aesstyler_cli.io.decoding import decoded
from aesstyler_cli.io.files import atomic, check_suffix
from aesstyler_cli.io.kinds import SHEET, Kind
from aesstyler_cli.io.metadata import Tags, exif_for, upright

SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
SUFFIXES |= {".heic", ".heif", ".hif", ".avif"}
_JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_lzw"}
WRITERS: dict[str, dict[str, Any]] = {
    # Brushwork has no long repeats: run-length coding is as small as zlib's default, and far quicker.
    ".png": {"format": "PNG", "compress_type": zlib.Z_RLE},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"format": "WEBP", "quality": 95},
    ".avif": {"format": "AVIF", "quality": 90, "advanced": {"alpha:lossless": "1"}},
    ".tif": _TIFF,
    ".tiff": _TIFF,
}
_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:CreatorTool="{}"/>'
    "</rdf:RDF></x:xmpmeta>"
)
_LONGEST_SIDE = {"JPEG": 65_500, "WEBP": 16_383, "AVIF": 16_384}
_WHITE_IS_ZERO, _UNSIGNED = 0, (1,)  # a TIFF's photometric interpretation, and its sample format


def read_picture(source: Source) -> Image.Image:
    """An upright 8-bit sRGB picture with no metadata but its DPI: RGBA if any of it is transparent, otherwise RGB."""
    with decoded(source) as original:
        image, alpha = eight_bit_planes(original)
        image = to_srgb(image, original.info)
        if image.mode != "RGB" or (alpha and image is original):
            image = image.convert("RGB")
        if alpha:
            image.putalpha(alpha)
        return upright(image, original)


def read_opaque(source: Source) -> Image.Image:
    return flatten(read_picture(source))


def flatten(image: Image.Image) -> Image.Image:
    """The picture as it looks on white paper."""
    if image.mode != "RGBA":
        return image
    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=image)
    return paper


def eight_bit_planes(image: Image.Image) -> tuple[Image.Image, Image.Image | None]:
    """A decoded picture's colours as L, RGB or CMYK, and its opacity if any of it is transparent."""
    if image.mode.startswith("I") or image.mode == "F":
        image = _eight_bit_grey(image)
    alpha = None
    if image.has_transparency_data:
        grey = image.mode in ("1", "L", "LA", "La")
        image = image.convert("LA" if grey else "RGBA")
        alpha = image.getchannel("A")
        image = image.convert("L" if grey else "RGB")
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    return image, None if alpha is None or alpha.getextrema() == (255, 255) else alpha


def _eight_bit_grey(image: Image.Image) -> Image.Image:
    """Pillow leaves deep greys as the file stores them."""
    values, tags = np.asarray(image), getattr(image, "tag_v2", {})
    bits = tags.get(ExifTags.Base.BitsPerSample, (32,))[0]
    unsigned = bool(tags) and tags.get(ExifTags.Base.SampleFormat, _UNSIGNED) == _UNSIGNED
    if unsigned and image.mode == "I":
        values = values.view(np.uint32)
    grey = eight_bit(values, 2 ** (bits if unsigned else bits - 1) - 1 if bits <= 16 else white_level(values))
    if tags.get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO:
        grey = ImageOps.invert(grey)
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def check_format(path: Path | None) -> None:
    check_suffix(path, WRITERS)


def write_picture(image: Image.Image, path: Path, kind: Kind = SHEET) -> None:
    """Write a picture in the format of its extension, marked as of its kind."""
    data = encode_picture(image, path, kind.mark)
    with atomic(path) as draft:
        draft.write_bytes(data)


def encode_picture(
    image: Image.Image, path: Path, mark: str, tags: Tags | None = None, jpeg_quality: int | None = None
) -> bytes:
    """The bytes of the file `path`, with the picture's DPI. JPEG has no transparency, so there it is laid on white."""
    check_format(path)
    settings = dict(WRITERS[path.suffix.lower()])
    form, dpi = settings["format"], image.info.get("dpi")
    if max(image.size) > (limit := _LONGEST_SIDE.get(form, MAX_PIXELS)):
        raise InputError(f"{path}: {form} holds at most {limit} pixels a side; use .png")
    if form == "JPEG":
        image, settings["quality"] = flatten(image), jpeg_quality or settings["quality"]
    if dpi:
        settings["dpi"] = dpi
    if (exif := exif_for(form, tags or {}, dpi)) or tags:
        settings |= {"tiffinfo": dict(exif)} if form == "TIFF" else {"exif": exif.tobytes()}
    data = io.BytesIO()
    image.save(data, **settings, **_marked(form, mark))
    return data.getvalue()


def _marked(form: str, mark: str) -> dict[str, Any]:
    """Where each format keeps the name of the program that wrote it."""
    if form == "PNG":
        text = PngImagePlugin.PngInfo()
        text.add_text("Software", mark)
        return {"pnginfo": text}
    return {"JPEG": {"comment": mark}, "TIFF": {"software": mark}}.get(form) or {"xmp": xmp_mark(mark)}


def xmp_mark(mark: str) -> bytes:
    return _XMP.format(mark).encode()


def scaled(size: tuple[int, int], factor: float) -> tuple[int, int]:
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def resize(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image if image.size == size else image.resize(size, Image.Resampling.LANCZOS)


def with_short_side(image: Image.Image, side: int) -> Image.Image:
    return resize(image, scaled(image.size, side / min(image.size)))


def squash(image: Image.Image, side: int = 224) -> Image.Image:
    """The whole picture as a square, which is how TANet and the structure metric see it."""
    return image.resize((side, side), Image.Resampling.BILINEAR)


def centre(image: Image.Image, side: int = 224) -> Image.Image:
    """The largest central square, which is how the artist classifier sees a picture."""
    return ImageOps.fit(image, (side, side), Image.Resampling.BICUBIC)
