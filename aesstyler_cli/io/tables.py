"""Tables as people save them: any common delimiter and encoding, with titles, blank rows and stray case."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import chardet

from aesstyler_cli.errors import InputError

# What editors and spreadsheets write. Among all code pages, a few accents are too little to choose by.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
_DELIMITERS = ",;\t|"
_UNCLOSED = 'a quote (") opens a cell and does not close it, which hides the rows below; close it or remove it'


def read_table(path: Path, required: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header that has the `required` columns, with its line number."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    text = data.decode(encoding or "utf-8", "replace").replace(
        "\ufeff", ""
    )  # joined files have a BOM before each header
    lines = io.StringIO(text + "\n\n", newline=None).readlines()  # an open quote in the last row spans lines too
    for delimiter in _DELIMITERS:  # the right one is the one that yields the header
        records = _records(path, lines, delimiter)
        titles = ((line, [cell.casefold() for cell in cells]) for line, cells, _ in records)
        line, header = next(((line, names) for line, names in titles if set(required) <= set(names)), (0, []))
        if not header:
            continue
        if twice := [name for name in required if header.count(name) > 1]:
            raise InputError(f"{path}, line {line}: has two columns named '{twice[0]}'")
        for line, cells, own_lines in records:
            if _hides_rows(own_lines, delimiter, len(header)):
                raise InputError(f"{path}, line {line}: {_UNCLOSED}")
            if any(cells[len(header) :]):
                raise InputError(
                    f"{path}, line {line}: has more cells than the header's {len(header)}; "
                    f"name every column, and put any value that holds {delimiter!r} in quotes"
                )
            if any(cells) and cells != ["```"] and [cell.casefold() for cell in cells] != header:
                yield line, dict(zip(header, cells + [""] * len(header), strict=False))
        return
    raise InputError(f"{path}: has no header row with the columns {', '.join(required)}; it must be a CSV file")


def _records(path: Path, lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each record's first line number, its cells, and the lines that it spans."""
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for cells in reader:
            yield start + 1, [cell.strip() for cell in cells], lines[start : reader.line_num]
            start = reader.line_num
    except csv.Error as error:
        cause = _UNCLOSED if reader.line_num > start + 1 else f"is not a table ({error})"
        raise InputError(f"{path}, line {start + 1}: {cause}") from error


def _hides_rows(lines: list[str], delimiter: str, columns: int) -> bool:
    """Whether a record spans lines by mistake, unlike a comment with a line break that a spreadsheet has quoted."""
    if len(lines) == 1:
        return False
    try:
        cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    # A second stray quote may close the first. Then whole rows lie inside, and unlike prose they have no ", ".
    inside = [line for cell in cells for line in cell.split("\n")[1:]]
    return any(line.count(delimiter) - line.count(f"{delimiter} ") >= columns - 1 for line in inside)
