"""Finding, naming and streaming the pictures of a folder."""

import hashlib
import os
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TypeVar

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.files import file_identity
from aesstyler_cli.io.kinds import PLOT, SHEET, picture_mark
from aesstyler_cli.io.pictures import SUFFIXES
from aesstyler_cli.io.progress import Reporter

T = TypeVar("T")
U = TypeVar("U")

RUN_STATE, RUN_SHEETS = "state.safetensors", "sheets"  # in a training run's folder
_LONGEST_NAME = 250  # bytes; file systems allow 255, with the extension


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


def folded(name: str) -> str:
    """Equal for names that differ only in case or in how Unicode spells them, as macOS and Windows may not tell."""
    return unicodedata.normalize("NFKC", name).casefold()


def unique_stems(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file's stem; files that share one also get their extension, and if need be a number."""
    counts = Counter(folded(path.stem) for path in paths)
    taken = set(counts)
    stems = {}
    for path in paths:
        stem = path.stem
        if counts[folded(stem)] > 1:
            stem = base = f"{path.stem}-{path.suffix[1:]}"
            number = 1
            while folded(stem) in taken:
                number += 1
                stem = f"{base}-{number}"
            taken.add(folded(stem))
        stems[path] = stem
    return stems


def pair_name(content_stem: str, style_stem: str) -> str:
    name = f"{content_stem}__{style_stem}"
    return name if len(os.fsencode(name)) <= _LONGEST_NAME else f"{shortened(content_stem)}__{shortened(style_stem)}"


def shortened(stem: str) -> str:
    """A stem that takes at most half of a name. A hash stands for what is cut off."""
    data, most = os.fsencode(stem), _LONGEST_NAME // 2 - 1
    ending = f"~{hashlib.sha256(data).hexdigest()[:8]}"
    return stem if len(data) <= most else data[: most - len(ending)].decode(errors="ignore") + ending


def hold_out(items: Iterable[T], name: Callable[[T], str], most: int = 2000) -> tuple[list[T], list[T]]:
    """Split into training and validation: a tenth is held out, chosen by a hash of each name."""
    ranked = sorted(items, key=lambda item: hashlib.sha256(os.fsencode(name(item))).digest())
    count = min(most, len(ranked) // 10)
    return ranked[count:], ranked[:count]


def ahead(work: Callable[[T], U], items: Iterable[T], depth: int = 4) -> Iterator[tuple[T, Future[U]]]:
    """Run `work` on other threads, in order, never more than `depth` items ahead of the caller."""
    with ThreadPoolExecutor(min(depth, os.cpu_count() or 1)) as pool:
        waiting: deque[tuple[T, Future[U]]] = deque()
        for item in items:
            waiting.append((item, pool.submit(work, item)))
            if len(waiting) > depth:
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()


def stream(
    read: Callable[[T], U], items: Sequence[T], reporter: Reporter, label: str, depth: int = 4
) -> Iterator[tuple[T, U]]:
    """Each item with what `read` makes of it. Unreadable ones go to the reporter."""
    for item, future in reporter.track(ahead(read, items, depth), len(items), label):
        try:
            value = future.result()
        except InputError as error:
            reporter.skip(error)
        else:
            yield item, value


def batches(items: Iterable[tuple[T, U]], size: int) -> Iterator[tuple[list[T], list[U]]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield [key for key, _ in batch], [value for _, value in batch]
