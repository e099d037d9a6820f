"""Which files are videos or animations, and which of those can be written."""

from pathlib import Path

from PIL import Image

from aesstyler_cli.io.decoding import VIDEO_SUFFIXES, Source

CLIP_WRITERS = (".mp4", ".webm", ".gif", ".webp")
_ANIMATED = ("GIF", "WEBP", "PNG")  # the further pictures of a JPEG or a TIFF are not frames


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def is_animation(source: Source) -> bool:
    try:
        with Image.open(source, formats=_ANIMATED) as image:  # type: ignore[arg-type]
            return getattr(image, "is_animated", False)
    except Exception:  # Pillow's readers raise many types; the picture reader will name the cause
        return False
