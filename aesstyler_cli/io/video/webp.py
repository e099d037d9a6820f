"""Writing an animated WebP a frame at a time, since Pillow's `save_all` holds every frame in memory.

Pillow encodes each frame. The chunks around them are those of RFC 9649, section 2.7.
"""

import io
from collections.abc import Iterable
from typing import IO

from PIL import Image

from aesstyler_cli.io.video.clips import Clip, Frame

_QUALITY, _EFFORT = 85, 2  # fine enough to keep the brushwork, and quick
_ALPHA, _XMP, _ANIMATION = 0x10, 0x04, 0x02  # the file's flags
_REPLACE = b"\x02"  # a frame's flags: it is not blended with the last
_RIFF_HEAD, _VP8X = 12, 18  # bytes
_LEAST_DURATION = 11  # milliseconds; browsers play shorter frames slowly


def write_webp(stream: IO[bytes], frames: Iterable[Frame], clip: Clip, xmp: bytes) -> None:
    stream.write(b"RIFF\0\0\0\0WEBP")
    shown = 0
    for frame in frames:
        size = b"".join(_uint(side - 1, 3) for side in frame.image.size)
        if not shown:
            flags = _ANIMATION | _XMP | (_ALPHA if clip.transparent else 0)
            stream.write(_chunk(b"VP8X", _uint(flags, 4) + size))
            stream.write(_chunk(b"ANIM", bytes(4) + _uint(clip.plays, 2)))
        duration = round(1000 * frame.end) - shown
        if duration >= _LEAST_DURATION or not shown:
            shown += (duration := max(duration, _LEAST_DURATION))
            stream.write(_chunk(b"ANMF", bytes(6) + size + _uint(duration, 3) + _REPLACE + _encoded(frame.image)))
    stream.write(_chunk(b"XMP ", xmp))
    length = stream.tell()
    stream.seek(4)
    stream.write(_uint(length - 8, 4))


def _encoded(image: Image.Image) -> bytes:
    """The chunks of a still WebP that hold its opacity and its colours."""
    still = io.BytesIO()
    image.save(still, "WEBP", quality=_QUALITY, method=_EFFORT)
    chunks = still.getvalue()[_RIFF_HEAD:]
    return chunks[_VP8X:] if chunks.startswith(b"VP8X") else chunks


def _chunk(name: bytes, data: bytes) -> bytes:
    return name + _uint(len(data), 4) + data + bytes(len(data) % 2)


def _uint(value: int, length: int) -> bytes:
    return min(value, 256**length - 1).to_bytes(length, "little")
