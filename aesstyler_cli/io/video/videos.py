"""Reading a video's frames as a player shows them: upright, with square pixels, and in sRGB."""

import struct
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Interpolation, VideoReformatter
from PIL import Image, ImageFilter

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.colour_spaces import to_srgb
from aesstyler_cli.io.pictures import resize
from aesstyler_cli.io.video.clips import Clip, Excerpt, Frame
from aesstyler_cli.io.video.demuxing import count_frames, date_and_copyright, opened, origin, video_stream

_Turn = Image.Transpose
_TURNS = {  # by the first two columns of the display matrix's first two rows (ISO/IEC 14496-12)
    (-1, 0, 0, 1): _Turn.FLIP_LEFT_RIGHT,
    (-1, 0, 0, -1): _Turn.ROTATE_180,
    (1, 0, 0, -1): _Turn.FLIP_TOP_BOTTOM,
    (0, 1, 1, 0): _Turn.TRANSPOSE,
    (0, 1, -1, 0): _Turn.ROTATE_270,
    (0, -1, -1, 0): _Turn.TRANSVERSE,
    (0, -1, 1, 0): _Turn.ROTATE_90,
}
_USUAL_RATE = 25  # frames in a second, where the file does not say
_UNSTATED = 2  # ITU-T H.273's code
_MOST_SD_LINES = 576  # where a file names no matrix, players take BT.601 up to this height, and BT.709 above
_LATTICE = 52  # levels of each channel in a table of colours: every fifth
_PRECISE = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_PRE_ROLL = 1.0  # seconds: where a file has no index, seeking may land late


def open_video(path: Path, excerpt: Excerpt) -> Clip:
    count = count_frames(path, excerpt)
    with opened(path) as container:
        stream = video_stream(container, path)
        rate, transparent, tags = _rate(stream), _is_transparent(stream), date_and_copyright(container)
    return Clip(_frames(path, excerpt), count, rate, excerpt, transparent, sound=path, tags=tags)


def _rate(stream: av.VideoStream) -> float:
    return float(stream.average_rate or stream.guessed_rate or _USUAL_RATE)


def _has_side_alpha(stream: av.VideoStream) -> bool:
    """WebM keeps opacity beside the frames, where only libvpx's own decoders look."""
    return {name.lower(): value for name, value in stream.metadata.items()}.get("alpha_mode") == "1"


def _is_transparent(stream: av.VideoStream) -> bool:
    form = stream.cctx.format
    return _has_side_alpha(stream) or bool(form and any(component.is_alpha for component in form.components))


def _frames(path: Path, excerpt: Excerpt) -> Iterator[Frame]:
    size = None
    with opened(path) as container:
        stream, converter = video_stream(container, path), VideoReformatter()
        for frame, start, end in _timed(container, stream, excerpt.start):
            if excerpt.is_over(start):
                break
            if excerpt.shows(start, end):
                if frame.is_corrupt:
                    raise InputError(f"{path}: is damaged at {start:.1f} s{excerpt.advice(start)}")
                image = _picture(frame, stream, converter)
                size = size or image.size  # recordings of calls change size as they go
                yield excerpt.frame(resize(image, size), start, end)
    if size is None:
        raise InputError(f"{path}: has no frames{' after --start' if excerpt.start else ''}")


def _timed(
    container: InputContainer, stream: av.VideoStream, start: float
) -> Iterator[tuple[av.VideoFrame, float, float]]:
    """Frames from some time before `start`. Each lasts until the next, whatever length the file states for it."""
    zero, usual = origin(container), 1 / _rate(stream)
    if start > _PRE_ROLL:
        container.seek(int((zero + start - _PRE_ROLL) * av.time_base))
    decoder = stream.cctx
    if _has_side_alpha(stream):
        decoder = av.VideoCodecContext.create("libvpx-vp9" if decoder.name == "vp9" else "libvpx", "r")  # type: ignore[assignment]
    last, since = None, -usual
    for packet in container.demux(stream):
        for frame in decoder.decode(packet):
            time = since if frame.pts is None else float(frame.pts * stream.time_base) - zero
            if last is not None:
                time = time if time > since else since + usual
                yield last, since, time
            last, since = frame, time
    if last is not None:
        yield last, since, since + (float(last.duration * stream.time_base) or usual)


def _picture(frame: av.VideoFrame, stream: av.VideoStream, converter: VideoReformatter) -> Image.Image:
    rgb = converter.reformat(
        frame,
        width=round(frame.width * float(stream.sample_aspect_ratio or 1)),
        format="rgba" if _is_transparent(stream) else "rgb24",
        src_colorspace="itu709" if frame.colorspace == _UNSTATED and frame.height > _MOST_SD_LINES else None,
        interpolation=_PRECISE,
    )
    image = Image.fromarray(rgb.to_ndarray())
    if table := _colour_table(frame.color_primaries, frame.color_trc):
        image = image.filter(table)
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
        scale = max(abs(a), abs(b), 1)
        if (turn := _TURNS.get((round(a / scale), round(b / scale), round(c / scale), round(d / scale)))) is not None:
            image = image.transpose(turn)
    return image


@lru_cache(maxsize=4)
def _colour_table(primaries: int, transfer: int) -> ImageFilter.Color3DLUT | None:
    """The stills' conversion of HDR and wide gamuts. As one table, it treats every frame's highlights alike."""
    levels = np.linspace(0, 255, _LATTICE).round().astype(np.uint8)
    colours = np.stack(np.meshgrid(levels, levels, levels, indexing="ij")[::-1], -1)  # red changes fastest
    lattice = Image.fromarray(colours.reshape(_LATTICE, -1, 3))
    converted = to_srgb(lattice, {"nclx_profile": {"color_primaries": primaries, "transfer_characteristics": transfer}})
    return None if converted is lattice else ImageFilter.Color3DLUT(_LATTICE, np.asarray(converted).ravel() / 255)
