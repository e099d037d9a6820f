"""From whatever the user has to a decoded picture, still in its own mode, colours and orientation."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.arrays import Array, eight_bit, from_array, white_level

Source = str | os.PathLike[str] | Image.Image | bytes | IO[bytes] | Array

MAX_PIXELS = 250_000_000  # above a phone's 200 megapixels; a small file that claims more could fill the memory
RAW_SUFFIXES = {".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".raf", ".orf", ".rw2", ".pef", ".srw"}

_Tag = ExifTags.Base
_RAW = "is a camera's RAW file; export it as JPEG or TIFF first"
VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".3gp", ".webm", ".mkv", ".avi", ".mts", ".m2ts"}
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_END_OF_JPEG = b"\xff\xd9"
_PNG_HEAD = 1 << 16  # bytes, which hold the chunks that come before the pixels


class _Refusal(Exception):
    """A cause, to which `decoded` adds the picture's name."""


def source_name(source: object, role: str = "picture") -> str:
    """What a message calls it: its path if it has one, or else "the picture"."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else f"the {role}"


@contextmanager
def decoded(source: Source) -> Iterator[Image.Image]:
    """Yield the picture, which the block must not change. Whatever goes wrong, in the block too, is an `InputError`.

    Where the file states its colour space by ITU-T H.273's codes, `info["nclx_profile"]` holds them.
    """
    name = source_name(source)
    try:
        with ExitStack() as files:
            if isinstance(source, Image.Image):
                yield _loaded(source)
            elif isinstance(source, Array):
                yield _loaded(from_array(source))
            else:
                yield _decode(_stream(source, files))
    except InputError:
        raise
    except _Refusal as error:
        raise InputError(f"{name}: {error}") from None
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: is larger than PIL.Image.MAX_IMAGE_PIXELS allows in this program") from error
    except UnidentifiedImageError as error:
        if Path(name).suffix.lower() in VIDEO_SUFFIXES:
            raise InputError(f"{name}: is a video, and a picture is needed here") from error
        raise InputError(f"{name}: is not a picture, or is damaged") from error
    except MemoryError as error:
        raise InputError(f"{name}: there is not enough memory to read it") from error
    except Exception as error:  # decoders raise every type there is, and one file must not end a folder
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise InputError(f"{name}: cannot be read ({cause})") from error


def _stream(source: Any, files: ExitStack) -> IO[bytes]:
    stream: IO[bytes]
    if isinstance(source, str | os.PathLike):
        stream = files.enter_context(Path(source).open("rb"))  # noqa: SIM115 (`files` closes it)
        if Path(source).suffix.lower() in RAW_SUFFIXES:
            raise _Refusal(_RAW)
    elif isinstance(source, bytes | bytearray | memoryview):
        stream = io.BytesIO(source)
    elif isinstance(source, io.TextIOBase):
        raise _Refusal('is open as text; open it with mode "rb"')
    elif hasattr(source, "read"):
        stream = source
    else:
        raise _Refusal(f"is a {type(source).__name__}; give a path, PIL image, array, tensor, bytes or open file")
    return stream if hasattr(stream, "seekable") and stream.seekable() else io.BytesIO(stream.read())


def _read(stream: IO[bytes], size: int = -1) -> bytes:
    stream.seek(0)
    data = stream.read(size)
    stream.seek(0)
    return data


def _decode(stream: IO[bytes]) -> Image.Image:
    head = _read(stream, 64)  # the signature, and all of HEIF's list of brands
    if head.startswith(_TIFF_SIGNATURES):
        return _decode_tiff(stream)
    if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS and b"avif" not in head:
        from pillow_heif import HeifImageFile  # not registered with Pillow, which would change the host program

        return _loaded(HeifImageFile(stream))
    image = Image.open(stream)
    try:
        return _loaded(image)
    except OSError:
        if image.format in ("JPEG", "MPO") and (whole := _jpeg_without_end(_read(stream))):
            return whole
        raise


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise _Refusal(f"is larger than the limit of {MAX_PIXELS // 10**6} megapixels")
    if not width * height:
        raise _Refusal("has no pixels")


def _loaded(image: Image.Image) -> Image.Image:
    _check_size(*image.size)
    if (stream := getattr(image, "fp", None)) and (codes := _colour_codes(image.format, stream)):
        image.info["nclx_profile"] = codes
    image.load()
    return image


def _colour_codes(form: str | None, stream: IO[bytes]) -> dict[str, Any] | None:
    """Pillow reads neither AVIF's `nclx` box nor PNG's `cICP` chunk."""
    if form == "AVIF":
        from pillow_heif import open_heif  # it has no AV1 decoder, but knows which box is the main picture's

        try:
            return open_heif(_read(stream)).info.get("nclx_profile")
        except ValueError, RuntimeError, EOFError:  # an animation with no still picture
            return None
    if form == "PNG" and (chunk := re.search(rb"(?s)\x00\x00\x00\x04cICP(..)", _read(stream, _PNG_HEAD))):
        return dict(zip(("color_primaries", "transfer_characteristics"), chunk[1], strict=True))
    return None


def _jpeg_without_end(data: bytes) -> Image.Image | None:
    """Some phones leave out a panorama's end marker. If no pixels are missing, further bytes change none."""
    whole, padded = (Image.open(io.BytesIO(data + more + _END_OF_JPEG)) for more in (b"", bytes(range(1, 255))))
    return whole if whole.tobytes() == padded.tobytes() else None


def _decode_tiff(stream: IO[bytes]) -> Image.Image:
    """The first page, unless that is a thumbnail. RAW files are TIFFs too, whose pages are only previews."""
    import tifffile

    with tifffile.TiffFile(stream, name="picture") as tiff:  # type: ignore[arg-type]
        pages = [page.aspage() for page in tiff.pages]
        if not pages:
            raise UnidentifiedImageError
        page, largest = pages[0], max(pages, key=lambda page: page.imagewidth * page.imagelength)
        scale = largest.imagewidth / page.imagewidth
        if page.is_reduced or (scale >= 2 and abs(largest.imagelength / scale - page.imagelength) <= 1):
            page = largest
        if pages[0].is_dng or (page.is_reduced and page.subifds):
            raise _Refusal(_RAW)
        _check_size(page.imagewidth, page.imagelength)
        try:
            image: Image.Image = Image.open(stream)
            image.seek(pages.index(page))
        except UnidentifiedImageError, SyntaxError:  # Pillow has no mode for colour in floats or in 32 bits
            if page.photometric not in (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.MINISBLACK):
                raise
            values = np.moveaxis(page.asarray(), 0, 2) if page.axes == "SYX" else page.asarray()
            image = eight_bit(values, white_level(values))
            image.info["icc_profile"] = page.iccprofile
            for tag in (_Tag.Orientation, _Tag.ResolutionUnit, _Tag.XResolution, _Tag.YResolution):
                if (value := page.tags.valueof(tag)) is not None:
                    image.getexif()[tag] = value[0] / value[1] if isinstance(value, tuple) else value
    return _loaded(image)
