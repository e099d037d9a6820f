"""The photos and styles that a command names: files, folders, folder trees, standard input and bundled styles."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from aesstyler_cli.errors import InputError
from aesstyler_cli.io import kinds
from aesstyler_cli.io.collections import find_pictures, without_figures
from aesstyler_cli.io.decoding import RAW_SUFFIXES, VIDEO_SUFFIXES, Source
from aesstyler_cli.io.files import file_identity
from aesstyler_cli.io.pictures import SUFFIXES
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.video.formats import is_video

PIPE, PIPE_NAME = Path("-"), "standard input"
_DIGITS = 16  # of a digest: 64 bits, so that no two photos of any library share one


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:_DIGITS]


@dataclass
class Files:
    """Opens and digests a command's inputs. `piped` is what came on standard input, and stands for `PIPE`."""

    piped: bytes = b""
    _digests: dict[Path, str] = field(default_factory=dict)

    def source(self, path: Path) -> Source:
        if path != PIPE:
            return path
        stream = io.BytesIO(self.piped)
        stream.name = PIPE_NAME
        return stream

    def digest(self, paths: Sequence[Path]) -> str:
        """Of the files' bytes, so it stays the same wherever they are moved, and tells nothing of where they lie."""
        for path in paths:
            if path not in self._digests:
                try:
                    with io.BytesIO(self.piped) if path == PIPE else path.open("rb") as stream:
                        self._digests[path] = hashlib.file_digest(stream, "sha256").hexdigest()
                except OSError:  # the picture reader will name the cause
                    self._digests[path] = ""
        return digest(*(self._digests[path] for path in paths))


def find_inputs(
    path: Path, out_folder: Path, recursive: bool, reporter: Reporter, videos: bool | None = None
) -> list[Path]:
    """A file, or a folder's pictures. Where results are written among them, earlier results are not inputs.

    `videos` says whether a folder's videos are taken too, or counted. Among styles they are neither.
    """
    if not path.is_dir():
        return [path] if path == PIPE else find_pictures(path)
    _say_what_is_left(path, out_folder, recursive, videos, reporter)
    found = find_pictures(path, recursive, SUFFIXES | VIDEO_SUFFIXES if videos else SUFFIXES)
    paths, out = without_figures(found), out_folder.resolve()
    if file_identity(path) in map(file_identity, [out, *out.parents] if recursive else [out]):
        paths = [one for one in paths if not (kinds.RESULT.recognises(one) or kinds.SHEET.recognises(one))]
        if not paths:
            raise InputError(f"{path}: holds only earlier results; to paint them again, choose another --out")
    return paths


def _say_what_is_left(folder: Path, out_folder: Path, recursive: bool, videos: bool | None, reporter: Reporter) -> None:
    entries = [entry for entry in (folder.rglob("*") if recursive else folder.iterdir()) if entry.name[0] != "."]
    if raw := sum(entry.suffix.lower() in RAW_SUFFIXES for entry in entries):
        reporter.say(f"{folder}: passed over {raw} RAW file(s); export them as JPEG or TIFF to paint them")
    if videos is False and (count := sum(map(is_video, entries))):
        reporter.say(f"{folder}: passed over {count} video(s); --videos paints them too")
    if not recursive and (count := sum(e.is_dir() and file_identity(e) != file_identity(out_folder) for e in entries)):
        reporter.say(f"{folder}: passed over {count} subfolder(s); --recursive reads them too")
