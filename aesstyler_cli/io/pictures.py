"""The one reader and the one writer of pictures."""

import io
import os
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pi_heif
from PIL import Image, ImageCms, ImageFile, ImageOps, PngImagePlugin, UnidentifiedImageError

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.files import atomic, check_suffix
from aesstyler_cli.io.kinds import SHEET, Kind, picture_mark

Source = str | os.PathLike[str] | Image.Image

MAX_PIXELS = 250_000_000
SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
SUFFIXES |= {".heic", ".heif", ".hif", ".avif"}
_JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_lzw"}
_WRITERS: dict[str, dict[str, Any]] = {
    # Brushwork has no long repeats: run-length coding is as small as zlib's default, and far quicker.
    ".png": {"format": "PNG", "compress_type": zlib.Z_RLE},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"format": "WEBP", "quality": 95},
    ".avif": {"format": "AVIF", "quality": 90},
    ".tif": _TIFF,
    ".tiff": _TIFF,
}
_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:CreatorTool="{}"/>'
    "</rdf:RDF></x:xmpmeta>"
)
_LONGEST_SIDE = {"JPEG": 65_500, "WEBP": 16_383, "AVIF": 16_384}
_DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)
_BITS_PER_SAMPLE = 258  # a TIFF tag

pi_heif.register_heif_opener()
if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's own limit lies below what 200 MP phones take
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def read_picture(source: Source) -> Image.Image:
    """An upright 8-bit sRGB picture without metadata: RGBA if any of it is transparent, otherwise RGB."""
    name = "the picture" if isinstance(source, Image.Image) else os.fspath(source)
    too_large = InputError(f"{name}: is larger than the limit of {MAX_PIXELS // 10**6} megapixels")
    try:
        if isinstance(source, Image.Image):
            if not 0 < source.width * source.height <= MAX_PIXELS:
                raise too_large if all(source.size) else InputError(f"{name}: has no pixels")
            return _plain(ImageOps.exif_transpose(source))
        with Path(source).open("rb") as stream:
            image = Image.open(stream)
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            ImageOps.exif_transpose(image, in_place=True)
            return _plain(image)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: is not a picture, or is damaged") from error
    except _DECODING_ERRORS as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise InputError(f"{name}: cannot be read ({cause})") from error


def read_opaque(source: Source) -> Image.Image:
    return flatten(read_picture(source))


def flatten(image: Image.Image) -> Image.Image:
    """The picture as it looks on white paper."""
    if image.mode != "RGBA":
        return image
    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=image)
    return paper


def _plain(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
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
    if profile and (transform := _to_srgb(profile, image.mode)):
        image = transform.apply(image)
    if image.mode != "RGB" or isinstance(image, ImageFile.ImageFile):  # a copy lets go of the file
        image = image.convert("RGB")
    if alpha is not None and alpha.getextrema() != (255, 255):
        image.putalpha(alpha)
    image.info = {}
    image.getexif().clear()
    return image


def _eight_bit_grey(image: Image.Image) -> Image.Image:
    """Pillow's `convert` clips deep greys instead of scaling them."""
    values = np.asarray(image)
    if image.mode == "F":
        return Image.fromarray((np.nan_to_num(values).clip(0, 1) * 255).round().astype(np.uint8))
    bits = getattr(image, "tag_v2", {}).get(_BITS_PER_SAMPLE, (16,))[0]
    grey = Image.fromarray((values >> (bits - 8)).clip(0, 255).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the profile is sRGB already, or is one that viewers ignore (damaged, or another mode's)."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    probe = Image.frombytes(mode, (64, 64), np.random.default_rng(0).bytes(64 * 64 * 4))
    change = np.asarray(transform.apply(probe), dtype=int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 1 else None


def check_format(path: Path | None) -> None:
    check_suffix(path, _WRITERS)


def write_picture(image: Image.Image, path: Path, kind: Kind = SHEET) -> None:
    """Write a picture that is marked as of its kind. JPEG has no transparency, so there it is laid on white."""
    check_format(path)
    settings = _WRITERS[path.suffix.lower()]
    if max(image.size) > (limit := _LONGEST_SIDE.get(settings["format"], MAX_PIXELS)):
        raise InputError(f"{path}: {settings['format']} holds at most {limit} pixels a side; use .png")
    with atomic(path) as draft:
        (flatten(image) if settings is _JPEG else image).save(
            draft, **settings, **_marked(settings["format"], kind.mark)
        )


def _marked(form: str, mark: str) -> dict[str, Any]:
    """Where each format keeps the name of the program that wrote it."""
    if form == "PNG":
        text = PngImagePlugin.PngInfo()
        text.add_text("Software", mark)
        return {"pnginfo": text}
    return {"JPEG": {"comment": mark}, "TIFF": {"software": mark}}.get(form) or {"xmp": _XMP.format(mark).encode()}


def is_our_own(path: Path) -> bool:
    return bool(picture_mark(path))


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
