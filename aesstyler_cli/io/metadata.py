"""The little that is taken from a photo's metadata: which way is up, its printed size, its date and its copyright."""

from numbers import Real
from typing import Any

from PIL import ExifTags, Image

from aesstyler_cli.io.decoding import Source, decoded

Tags = dict[int, str]

_Tag, _Turn = ExifTags.Base, Image.Transpose
_TURNS = {
    2: _Turn.FLIP_LEFT_RIGHT,
    3: _Turn.ROTATE_180,
    4: _Turn.FLIP_TOP_BOTTOM,
    5: _Turn.TRANSPOSE,
    6: _Turn.ROTATE_270,
    7: _Turn.TRANSVERSE,
    8: _Turn.ROTATE_90,
}
_INCH, _CENTIMETRE = 2, 3  # EXIF's units of resolution
_MOST_DPI = 65_535  # JPEG holds no more
_CAPTURE_TIME = (_Tag.DateTimeOriginal, _Tag.OffsetTimeOriginal, _Tag.SubsecTimeOriginal)
_KEPT = (*_CAPTURE_TIME, _Tag.DateTime, _Tag.Copyright)


def _exif(image: Image.Image) -> dict[int, Any]:
    try:
        return dict(image.getexif())
    except Exception:  # damaged metadata, in any of the ways that Pillow reports it, must not cost the picture
        return {}


def upright(picture: Image.Image, original: Image.Image) -> Image.Image:
    """`picture` turned as `original` says, with no metadata but its DPI.

    Pillow's `exif_transpose` also rewrites all of the EXIF data, and fails on any tag of an odd type.
    """
    exif = _exif(original)
    orientation, dpi = exif.get(_Tag.Orientation), _dpi(original, exif)
    if orientation in _TURNS:
        picture = picture.transpose(_TURNS[orientation])
        if dpi and orientation > 4:  # these orientations swap the axes
            dpi = dpi[::-1]
    elif picture is original:  # a copy lets go of the file, and leaves a caller's picture alone
        picture = picture.copy()
    picture.info = {"dpi": dpi} if dpi else {}
    return picture


def _dpi(image: Image.Image, exif: dict[int, Any]) -> tuple[float, ...] | None:
    per_inch = {_INCH: 1, _CENTIMETRE: 2.54}.get(exif.get(_Tag.ResolutionUnit, _INCH), 0)
    stated = [exif.get(_Tag.XResolution), exif.get(_Tag.YResolution)]
    from_exif = [per_inch * float(value) for value in stated if isinstance(value, Real)]
    for dpi in (image.info.get("dpi", ()), from_exif):
        if len(dpi) == 2 and all(isinstance(value, Real) and 1 < float(value) <= _MOST_DPI for value in dpi):
            return tuple(map(float, dpi))
    return None


def keep_printed_size(result: Image.Image, photo: Image.Image) -> Image.Image:
    """Give `result` the DPI at which it prints as large as `photo`."""
    if dpi := photo.info.get("dpi"):
        scale = max(result.size) / max(photo.size)
        result.info["dpi"] = tuple(min(max(1, value * scale), _MOST_DPI) for value in dpi)
    return result


def date_and_copyright(source: Source) -> Tags:
    """What `--keep-metadata` keeps. Naming the tags to keep is what leaves out the place and the camera."""
    with decoded(source) as image:
        tags = _exif(image)
        tags |= image.getexif().get_ifd(ExifTags.IFD.Exif) if tags else {}
    return {tag: tags[tag] for tag in _KEPT if isinstance(tags.get(tag), str)}


def exif_for(form: str, tags: Tags, dpi: tuple[float, float] | None) -> Image.Exif:
    """The EXIF data of a result. WebP and AVIF have no other place for its DPI."""
    exif = Image.Exif()
    for tag, text in tags.items():
        nested = tag in _CAPTURE_TIME and form != "TIFF"  # Pillow cannot nest tags in a compressed TIFF
        value = text if text.isascii() else text.encode("latin-1", "replace")  # the bytes that it was read from
        (exif.get_ifd(ExifTags.IFD.Exif) if nested else exif)[tag] = value
    if dpi and form in ("WEBP", "AVIF"):
        exif.update({_Tag.XResolution: dpi[0], _Tag.YResolution: dpi[1], _Tag.ResolutionUnit: _INCH})
    return exif
