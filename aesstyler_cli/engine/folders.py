"""Painting many pairs: each style is prepared once, while other threads read and write."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import monotonic

from PIL import Image

from aesstyler_cli.engine.stylizer import PreparedStyle
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.collections import ahead
from aesstyler_cli.io.pictures import read_opaque, read_picture, write_picture
from aesstyler_cli.io.plans import Plan
from aesstyler_cli.io.reports import Reporter
from aesstyler_cli.io.sheets import Cell, draw_sheet, thumbnail

Pair = tuple[Path, Path]
Prepare = Callable[[Path], PreparedStyle]
Paint = Callable[[Image.Image, PreparedStyle], Image.Image]

_MOST_CELLS = 1000
_CELL = 320
_BURST = 0.4  # seconds of painting


def paint_pairs(
    pairs: Sequence[Pair],
    prepare: Prepare,
    paint: Paint,
    reporter: Reporter,
    read: Callable[[Path], Image.Image] = read_picture,
) -> Iterator[tuple[Pair, Image.Image]]:
    """Paint (content, style) pairs that are grouped by style. A broken picture is reported once."""
    broken: set[Path] = set()
    ready: dict[Path, PreparedStyle] = {}
    photos = ahead(lambda pair: read(pair[0]), pairs, depth=1)
    for (content, style), photo in reporter.track(photos, len(pairs), "Painting"):
        if broken & {content, style}:
            continue
        try:
            if style not in ready:
                ready = {style: prepare(style)}
            image = photo.result()
        except InputError as error:
            broken.add(content if style in ready else style)
            reporter.skip(error)
        else:
            yield (content, style), paint(image, ready[style])


def _bursts(results: Iterable[tuple[Path, Image.Image]]) -> Iterator[dict[Path, Image.Image]]:
    burst, start = {}, monotonic()
    for path, image in results:
        burst[path] = image
        if monotonic() - start > _BURST:
            yield burst
            burst, start = {}, monotonic()
    yield burst


def write_results(outputs: dict[Pair, Path], prepare: Prepare, paint: Paint, reporter: Reporter) -> Iterator[Path]:
    """Quick results are written several at once: torch's threads all wait for the one that a lone writer displaces."""
    results = ((outputs[pair], image) for pair, image in paint_pairs(list(outputs), prepare, paint, reporter))
    with ThreadPoolExecutor() as pool:
        for burst, written in ahead(lambda new: [*pool.map(write_picture, new.values(), new)], _bursts(results), 1):
            written.result()
            yield from burst


def draw_grid(plan: Plan, prepare: Prepare, paint: Paint, reporter: Reporter) -> Image.Image:
    """A row for each content and a column for each style."""
    pairs = [(content, style) for style in plan.styles for content in plan.contents]
    if len(pairs) > _MOST_CELLS:
        raise InputError(f"a grid holds at most {_MOST_CELLS} results, not {len(pairs)}")
    cells: dict[Pair, Cell] = {
        pair: (thumbnail(image, _CELL), "") for pair, image in paint_pairs(pairs, prepare, paint, reporter)
    }
    if not cells:
        raise InputError("no pair of pictures could be read")
    contents, styles = (list(dict.fromkeys(side)) for side in zip(*cells, strict=True))

    def labelled(path: Path) -> Cell:
        return thumbnail(read_opaque(path), _CELL), " ".join(path.stem.split())

    rows = [[labelled(content), *(cells[content, style] for style in styles)] for content in contents]
    return draw_sheet([[None, *map(labelled, styles)], *rows], _CELL)
