"""Writing MP4 and WebM that browsers and phones play: 8-bit 4:2:0 in BT.709, with each frame at its own time."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from heapq import merge
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, Interpolation, VideoReformatter
from PIL import Image

from aesstyler_cli.io.pictures import flatten
from aesstyler_cli.io.video.clips import Clip, Frame
from aesstyler_cli.io.video.sound import SoundFormat, add_tracks

_TICKS = 120_000  # in a second: whole for 23.976, 24, 25, 29.97, 30, 50, 59.94, 60, 120 and 240 frames
_THREADS = 2  # enough to keep up with painting; each holds frames of its own
_BT709 = 1  # ITU-T H.273's code for the matrix


class VideoFormat(NamedTuple):
    container: str
    flags: dict[str, str]
    encoder: str
    settings: dict[str, str]  # fine enough to keep the brushwork, much quicker than painting, and with few frames held
    sound: SoundFormat
    transparency: bool


MP4 = VideoFormat(
    "mp4",
    {"movflags": "+faststart"},  # so that it plays while it downloads
    "libx264",
    {"crf": "19", "preset": "veryfast", "rc-lookahead": "4", "bf": "1"},
    SoundFormat("aac", ("aac",)),
    transparency=False,
)
WEBM = VideoFormat(
    "webm",
    {},
    "libvpx-vp9",
    {"crf": "26", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1", "lag-in-frames": "0"},
    SoundFormat("libopus", ("opus", "vorbis")),
    transparency=True,
)


def write_video(path: Path, form: VideoFormat, frames: Iterator[Frame], clip: Clip, tags: dict[str, str]) -> None:
    """`frames` take the place of the clip's own."""
    first = next(frames)
    with av.open(path.absolute(), "w", form.container, container_options=form.flags) as output:
        output.metadata.update(tags)
        stream = output.add_stream(form.encoder, Fraction(clip.rate).limit_denominator(1001), form.settings)
        assert isinstance(stream, av.VideoStream)
        codec = stream.cctx
        codec.width, codec.height = (side + side % 2 for side in first.image.size)
        codec.pix_fmt = "yuva420p" if form.transparency and clip.transparent else "yuv420p"
        codec.thread_count = _THREADS
        codec.time_base = stream.time_base = Fraction(1, _TICKS)
        codec.colorspace, codec.color_range = _BT709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        tracks = add_tracks(clip.sound, clip.excerpt, output, form.sound) if clip.sound else []
        for packet in merge(_encoded(chain([first], frames), stream), *tracks, key=_time):
            output.mux(packet)


def _time(packet: av.Packet) -> float:
    return float((packet.dts or 0) * packet.time_base)


def _encoded(frames: Iterable[Frame], stream: av.VideoStream) -> Iterator[av.Packet]:
    converter, durations, last = VideoReformatter(), {}, -1
    for frame in chain(frames, [None]):
        picture = None
        if frame:
            picture = _yuv(frame.image, stream.cctx, converter)
            picture.pts = last = max(last + 1, round(frame.start * _TICKS))
            picture.time_base, durations[last] = Fraction(1, _TICKS), max(1, round(frame.end * _TICKS) - last)
        for packet in stream.encode(picture):
            packet.duration = durations.pop(packet.pts or 0)  # or the last frame would have the usual length
            yield packet


def _yuv(image: Image.Image, codec: av.VideoCodecContext, converter: VideoReformatter) -> av.VideoFrame:
    """4:2:0 needs even sides, so an odd one repeats its last pixel."""
    transparent = codec.pix_fmt == "yuva420p"
    pixels = np.asarray(image.convert("RGBA") if transparent else flatten(image))
    pixels = np.pad(pixels, ((0, image.height % 2), (0, image.width % 2), (0, 0)), "edge")
    return converter.reformat(
        av.VideoFrame.from_ndarray(pixels, "rgba" if transparent else "rgb24"),
        format=codec.pix_fmt,
        dst_colorspace=Colorspace.ITU709,
        dst_color_range=ColorRange.MPEG,
        interpolation=Interpolation.BICUBIC | Interpolation.ACCURATE_RND,
    )
