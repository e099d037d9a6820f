"""A video's sound tracks on their way into the result: as they are where that is possible, or else encoded again."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
from av.container import OutputContainer

from aesstyler_cli.io.video.clips import WHOLE, Excerpt
from aesstyler_cli.io.video.demuxing import opened, origin

_RATE = 48_000  # samples in a second, which both encoders take
_BITS = 96_000  # in a second, for each channel
_LAYOUTS = {1: "mono", 6: "5.1"}  # by the number of channels; any other is mixed to stereo


class SoundFormat(NamedTuple):
    encoder: str
    copied: tuple[str, ...]  # the codecs that players take in this container


def add_tracks(path: Path, excerpt: Excerpt, output: OutputContainer, form: SoundFormat) -> list[Iterator[av.Packet]]:
    """Add a stream for each track, and give its packets. An excerpt is encoded again, to cut it to the sample."""
    tracks = []
    with opened(path) as container:
        for index, stream in enumerate(container.streams.audio):
            if stream.cctx is None:  # such as the spatial track that an iPhone records beside the ordinary one
                continue
            if excerpt == WHOLE and stream.cctx.name in form.copied:
                tracks.append(_copied(path, index, output.add_stream_from_template(stream)))
            else:
                layout = _LAYOUTS.get(stream.cctx.layout.nb_channels, "stereo")
                ours = output.add_stream(form.encoder, _RATE, layout=layout)
                assert isinstance(ours, av.AudioStream)
                ours.cctx.bit_rate = _BITS * ours.cctx.layout.nb_channels
                tracks.append(_encoded(path, index, excerpt, ours))
    return tracks


def _copied(path: Path, index: int, ours: av.AudioStream) -> Iterator[av.Packet]:
    with opened(path) as container:
        for packet in container.demux(audio=index):
            if packet.pts is not None:
                packet.pts = packet.dts = packet.pts - round(origin(container) / float(packet.time_base))
                packet.stream = ours
                yield packet


def _encoded(path: Path, index: int, excerpt: Excerpt, ours: av.AudioStream) -> Iterator[av.Packet]:
    layout, written = ours.cctx.layout, 0
    for time, frame in _decoded(path, index, excerpt, av.AudioResampler("fltp", layout, _RATE)):
        first = round((time - excerpt.start) * _RATE)
        if abs(first - written) < _RATE // 100:  # a container's clock is coarser than the samples
            first = written
        begin, end = max(first, written), round(min(first + frame.samples, (excerpt.end - excerpt.start) * _RATE))
        if begin < end:
            samples = frame.to_ndarray()[:, begin - first : end - first].copy()
            part = av.AudioFrame.from_ndarray(samples, "fltp", layout.name)
            part.sample_rate, part.time_base, part.pts, written = _RATE, Fraction(1, _RATE), begin, end
            yield from ours.encode(part)
    yield from ours.encode(None)


def _decoded(
    path: Path, index: int, excerpt: Excerpt, resampler: av.AudioResampler
) -> Iterator[tuple[float, av.AudioFrame]]:
    with opened(path) as container:
        for frame in container.decode(audio=index):
            for part in resampler.resample(frame):
                if excerpt.is_over(time := (part.time or 0) - origin(container)):
                    return
                yield time, part
