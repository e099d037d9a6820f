"""Tables as people save them: any common delimiter and encoding, with titles, blank rows and stray case."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from bs4.dammit import UnicodeDammit

from aesstyler_cli.errors import InputError

_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]  # in turn, where no byte order mark says


def read_table(path: Path, required: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header that has the `required` columns, with its line number."""
    try:
        text = UnicodeDammit(path.read_bytes(), user_encodings=_ENCODINGS).unicode_markup or ""
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    text = text.replace("\ufeff", "")  # files joined end to end have a mark before each header
    for delimiter in ",;\t|":  # the right one is the one that yields the header
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                header = [cell.strip().casefold() for cell in cells]
                if set(required) <= set(header):
                    break
            else:
                continue
            if twice := [name for name in required if header.count(name) > 1]:
                raise InputError(f"{path}, line {reader.line_num}: has two columns named '{twice[0]}'")
            for cells in reader:
                cells = [cell.strip() for cell in cells]
                if any(cells) and [cell.casefold() for cell in cells] != header:
                    yield reader.line_num, dict(zip(header, cells + [""] * len(header), strict=False))
            return
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: is not a table ({error})") from error
    raise InputError(f"{path}: has no header row with the columns {', '.join(required)}; it must be a CSV file")
