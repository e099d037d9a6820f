"""Writes that are all or nothing, and the one rule on which files they may replace."""

import csv
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO
from uuid import uuid4

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.kinds import PLOT, PROGRAM, TEXT_TABLE, Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DRAFTS = f".{'[0-9a-f]' * 32}.part"  # a glob for the hidden files of `atomic`, and for nobody else's

Output = tuple[Path | None, Kind]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden file beside `path`, which takes its place only if the block finishes."""
    draft = path.parent / f".{uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("r+b") as stream:  # or a power cut could keep the new name and lose the bytes
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def file_identity(path: Path) -> tuple[int, int] | str | None:
    """The same for every spelling of a path and every link to it; None where there is no file."""
    real = Path(os.path.realpath(path))  # so that `new/../a.png` is found before `new` exists
    try:
        status = real.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(real)  # some network drives say 0


def check_outputs(outputs: Iterable[Output], inputs: Iterable[Path | str | None], force: bool = False) -> None:
    """The overwrite rule. Every command calls this before its work starts, with each file that it will write:

        check_outputs([(plot, kinds.PLOT), (gallery, kinds.SHEET)], pictures, force)

    A file that is already there may be replaced if it is empty, or if AesStyler wrote it and it is of the same kind.
    Anything else needs `force`, and an input is never replaced. None stands for an option that was not given.
    """
    taken = {file_identity(Path(path)) for path in inputs if path is not None} - {None}
    planned = set()
    for path, kind in outputs:
        if path is None:
            continue
        if (real := Path(os.path.realpath(path))) in planned:
            raise InputError(f"{path}: is named for two outputs; give each a file of its own")
        planned.add(real)
        if (identity := file_identity(real)) is None:
            folder = next(parent for parent in real.parents if file_identity(parent))
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise InputError(f"{path}: cannot be written ({folder} is not a folder that you may write in)")
        elif not real.is_file():
            raise InputError(f"{path}: is a {'folder' if real.is_dir() else 'device'}, but the output is a file")
        elif identity in taken:
            raise InputError(f"{path}: is also an input; choose another output")
        elif not (force or real.stat().st_size == 0 or kind.recognises(real)):
            raise InputError(
                f"{path}: is already there, and is no {kind.name} that {PROGRAM} wrote; "
                "choose another output, or replace it with --force"
            )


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


def save_text_table(path: Path, text: str) -> None:
    """A LaTeX or Markdown table, below a comment that marks it as `TEXT_TABLE`."""
    comment = f"% {TEXT_TABLE.mark}" if path.suffix.lower() == ".tex" else f"<!-- {TEXT_TABLE.mark} -->\n"
    write_text(path, f"{comment}\n{text}")


def save_plot(figure: Figure, path: Path) -> None:
    """A figure as PNG, PDF or SVG, marked as a `PLOT`, at the 300 dpi that publishers ask for."""
    form = path.suffix[1:].lower()
    with atomic(path) as draft:
        figure.savefig(draft, format=form, dpi=300, metadata={"Software" if form == "png" else "Creator": PLOT.mark})
