"""Finding the pictures of a folder."""

import os
from collections.abc import Collection
from pathlib import Path

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.files import file_identity
from aesstyler_cli.io.kinds import PLOT, SHEET, picture_mark
from aesstyler_cli.io.pictures import SUFFIXES

RUN_STATE, RUN_SHEETS = "state.safetensors", "sheets"  # in a training run's folder


def find_pictures(path: Path, recursive: bool = True, suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    """A file itself, or a folder's pictures in name order, without hidden ones and training runs' sheets."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [path]
    found: list[Path] = []
    visited = set()
    for folder, subfolders, names in os.walk(path, followlinks=True):
        if (identity := file_identity(Path(folder))) in visited:
            subfolders.clear()
            continue
        visited.add(identity)
        if RUN_STATE in names and RUN_SHEETS in subfolders:
            subfolders.remove(RUN_SHEETS)
        subfolders[:] = sorted(name for name in subfolders if recursive and not name.startswith("."))
        files = (Path(folder, name) for name in names if not name.startswith("."))
        found += (file for file in files if file.suffix.lower() in suffixes)
    if not found:
        raise InputError(f"{path}: holds no pictures")
    return sorted(found)


def without_figures(paths: list[Path]) -> list[Path]:
    """Our plots and sheets that lie among pictures are not part of the collection."""
    figures = (SHEET.mark.split(), PLOT.mark.split())
    return [path for path in paths if picture_mark(path)[:2] not in figures] or paths
