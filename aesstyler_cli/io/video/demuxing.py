"""Opening a video file, and reading through its packets, which is quick, to see that it is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.video.clips import Excerpt

_CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpegts"}  # others are playlists, which name further files
_SHORTFALL = 0.5  # seconds by which a whole file's packets may end before its stated length


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    """Whatever FFmpeg fails at, in the block too, is an `InputError`."""
    try:  # FFmpeg would take a relative name with a colon for a URL
        with av.open(path.absolute(), "r", container_options=_CONTAINERS) as container:
            yield container
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    except av.FFmpegError as error:
        raise InputError(f"{path}: is not a video, or is damaged or cut off") from error


def video_stream(container: InputContainer, path: Path) -> av.VideoStream:
    for stream in container.streams.video:
        if Disposition.attached_pic not in stream.disposition:  # cover art
            if stream.cctx is None:
                raise InputError(f"{path}: has a codec that cannot be read; export it as H.264 first")
            return stream
    raise InputError(f"{path}: holds no video")


def origin(container: InputContainer) -> float:
    """The time, on the file's own clock, at which playing begins."""
    return (container.start_time or 0) / av.time_base


def count_frames(path: Path, excerpt: Excerpt) -> int:
    """Roughly those of the excerpt. FFmpeg reads a file that is cut off as if it were shorter, so that is checked."""
    count, reached, damaged = 0, 0.0, False
    with opened(path) as container:
        video, zero = video_stream(container, path), origin(container)
        for packet in container.demux():
            if (stamp := packet.dts if packet.pts is None else packet.pts) is None:
                continue
            start, end = (float(time * packet.time_base) - zero for time in (stamp, stamp + (packet.duration or 0)))
            if damaged := packet.is_corrupt and packet.stream is video:
                reached = float((packet.dts or 0) * packet.time_base) - zero
                break
            reached = max(reached, end)
            count += packet.stream is video and excerpt.shows(start, end)
        stated = (container.duration or 0) / av.time_base - max(0, zero)
    if (damaged or reached < stated - _SHORTFALL) and excerpt.end > reached:
        advice = excerpt.advice(reached - _SHORTFALL)
        raise InputError(f"{path}: is cut off or damaged after {max(0, reached):.1f} s{advice}")
    if excerpt.start >= reached:
        raise excerpt.past_the_end(path, reached)
    return count


def stated_mark(path: Path) -> str:
    """The comment in which a result of ours has its mark."""
    try:
        with opened(path) as container:
            return _tags(container).get("comment", "")
    except InputError:
        return ""


def date_and_copyright(container: InputContainer) -> dict[str, str]:
    """Naming the tags to keep is what leaves out the place and the camera."""
    return {name: value for name, value in _tags(container).items() if name in ("creation_time", "copyright")}


def _tags(container: InputContainer) -> dict[str, str]:
    return {name.lower(): value for name, value in container.metadata.items()}  # Matroska's are in capitals
