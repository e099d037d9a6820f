"""Writes that are all or nothing, and never land on an input."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO
from uuid import uuid4

from aesstyler_cli.errors import InputError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden file beside `path`, which takes its place only if the block finishes."""
    draft = path.parent / f".{uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def file_identity(path: Path) -> tuple[int, int] | None:
    """The same for every spelling of a path and every link to it; None where there is no file."""
    try:
        status = path.resolve().stat()  # resolved, so that `new/../a.png` is found before `new` exists
    except OSError:
        return None
    return status.st_dev, status.st_ino


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None]) -> None:
    """Refuse, before any work is done, an output that is a folder or one of the inputs."""
    taken = {file_identity(Path(path)) for path in inputs if path is not None} - {None}
    for path in filter(None, outputs):
        identity = file_identity(path)
        if identity and path.resolve().is_dir():
            raise InputError(f"{path}: is a folder, but the output is a file")
        if identity in taken:
            raise InputError(f"{path}: is also an input; choose another output")


def check_suffix(path: Path | None, allowed: Collection[str]) -> None:
    if path is not None and path.suffix.lower() not in allowed:
        raise InputError(f"{path}: the extension must be one of {', '.join(allowed)}")


def write_csv(stream: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    csv.writer(stream, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell for cell in row]
        for row in rows
    )


def save_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with atomic(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        write_csv(stream, rows)
