"""The kinds of file that AesStyler writes, and how a later command knows each for its own.

`files.check_outputs` replaces a file only if it is of the kind about to be written.

    kind                     written by                          known by
    RESULT, SHEET, EXPORT    `write_picture(image, path, ...)`   a mark in its metadata, such as "AesStyler sheet"
    PLOT                     `files.save_plot`                   the same, in PNG, PDF or SVG
    TEXT_TABLE               `files.save_text_table`             the same, in a comment on its first line
    csv_table(header, ...)   `files.save_csv`                    its header
    checkpoint("codebook")   `save_checkpoint`                   the kind in its description
    STUDY_KEY, STUDY_PAGE    `study-make`                        the kind that it states; its title
"""

import csv
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

PROGRAM = "AesStyler"
_HEAD = 4096  # bytes, which hold any header, title or mark of ours
_LARGEST_DOCUMENT = 50 << 20  # bytes; a key or a plot of ours is a hundredth of this
_MATPLOTLIB_PDF = b"%PDF-1.4\n%\xac\xdc \xab\xba"  # a paper that includes our plot holds its mark, but starts otherwise
_TIFF_SOFTWARE = 305  # a tag


class Kind(NamedTuple):
    name: str  # as in "is not a NAME that AesStyler wrote"
    recognises: Callable[[Path], bool]

    @property
    def mark(self) -> str:
        return f"{PROGRAM} {self.name}"


def _head(path: Path, size: int = _HEAD) -> bytes:
    with path.open("rb") as stream:
        return stream.read(size)


def picture_mark(path: Path) -> list[str]:
    """The words of our mark in a picture or a video, such as `["AesStyler", "sheet"]`. Anyone else's has none."""
    from PIL import Image  # slow to import, for `--help`

    from aesstyler_cli.io.video.formats import is_video

    if is_video(path):
        from aesstyler_cli.io.video.demuxing import stated_mark  # stills do without PyAV

        return _words([stated_mark(path)])
    try:
        with Image.open(path) as image:
            tool = re.search(rb'xmp:CreatorTool="([^"]*)"', image.info.get("xmp") or b"")
            tags = getattr(image, "tag_v2", {})
            found = (image.info.get("Software"), image.info.get("comment"), tags.get(_TIFF_SOFTWARE), tool and tool[1])
    except Exception:  # Pillow's readers raise many types, and a file that they cannot open is not ours
        return []
    return _words(found)


def _words(found: Sequence[object]) -> list[str]:
    texts = (text.decode("latin-1") if isinstance(text, bytes) else str(text) for text in found)
    return next((text.split() for text in texts if re.fullmatch(rf"{PROGRAM}( [a-z]+( [0-9a-f]+)*)?", text)), [])


def _picture(name: str) -> Kind:
    """Up to 0.2.0 the mark was the program's name alone, whatever the picture showed."""
    return Kind(name, lambda path: picture_mark(path)[:2] in ([PROGRAM], [PROGRAM, name]))


def _is_plot(path: Path) -> bool:
    data = _head(path, _LARGEST_DOCUMENT)
    if data.startswith(_MATPLOTLIB_PDF):
        return f"/Creator ({PLOT.mark})".encode() in data
    return f"<dc:title>{PLOT.mark}</dc:title>".encode() in data[:_HEAD] or picture_mark(path) == PLOT.mark.split()


def _is_study_key(path: Path) -> bool:
    try:
        return json.loads(_head(path, _LARGEST_DOCUMENT))["kind"] == "study key"
    except ValueError, KeyError, TypeError:
        return False


RESULT = _picture("result")  # a painted photo or clip
SHEET = _picture("sheet")  # a grid or a gallery
EXPORT = _picture("export")  # a photo or a style, made ready for another method
PLOT = Kind("plot", _is_plot)
TEXT_TABLE = Kind("table", lambda path: re.match(rf"(<!--|%) {PROGRAM} table\b".encode(), _head(path)) is not None)
STUDY_KEY = Kind("study key", _is_study_key)
STUDY_PAGE = Kind("questionnaire", lambda path: b"<title>Picture study</title>" in _head(path))


def csv_table(*headers: Sequence[str]) -> Kind:
    """A CSV file with exactly one of these headers. One to which somebody has added a column is theirs."""

    def recognises(path: Path) -> bool:
        first = _head(path).decode("utf-8-sig", "replace").splitlines()[:1]
        return any(row == list(header) for row in csv.reader(first) for header in headers)

    return Kind(f"table of {','.join(headers[0])}", recognises)


def checkpoint(kind: str) -> Kind:
    """Such as "generator" or "codebook": one never takes the place of the other."""

    def recognises(path: Path) -> bool:
        from safetensors import SafetensorError, safe_open

        try:
            with safe_open(path, "numpy") as file:
                return json.loads((file.metadata() or {})["aesstyler"])["kind"] == kind
        except SafetensorError, ValueError, KeyError, TypeError:
            return False

    return Kind(kind, recognises)
