"""The one reader and the one writer of clips, whatever their format."""

from collections.abc import Iterator
from pathlib import Path

import av

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.decoding import source_name
from aesstyler_cli.io.files import atomic
from aesstyler_cli.io.inputs import Files
from aesstyler_cli.io.pictures import xmp_mark
from aesstyler_cli.io.video.animations import open_animation
from aesstyler_cli.io.video.clips import Clip, Excerpt, Frame
from aesstyler_cli.io.video.encoding import MP4, WEBM, write_video
from aesstyler_cli.io.video.formats import is_video
from aesstyler_cli.io.video.gif import write_gif
from aesstyler_cli.io.video.videos import open_video
from aesstyler_cli.io.video.webp import write_webp


def open_clip(path: Path, excerpt: Excerpt, files: Files) -> Clip:
    if is_video(path):
        return open_video(path, excerpt)
    return open_animation(source := files.source(path), source_name(source), excerpt)


def write_clip(path: Path, frames: Iterator[Frame], clip: Clip, mark: str, keep_metadata: bool = False) -> None:
    """Write `frames` in place of the clip's own, in the format of the extension."""
    suffix = path.suffix.lower()
    with atomic(path) as draft:
        if suffix == ".gif":
            with draft.open("wb") as stream:
                write_gif(stream, frames, clip, mark)
        elif suffix == ".webp":
            with draft.open("wb") as stream:
                write_webp(stream, frames, clip, xmp_mark(mark))
        else:
            tags = {"comment": mark, **(clip.tags if keep_metadata else {})}
            try:
                write_video(draft, WEBM if suffix == ".webm" else MP4, frames, clip, tags)
            except av.FFmpegError as error:
                raise InputError(f"{path}: cannot be written ({error.strerror})") from error
