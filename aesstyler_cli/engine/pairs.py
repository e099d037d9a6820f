"""Painting many pairs: each style is prepared once, and a picture that fails does not stop the rest."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from PIL import Image

from aesstyler_cli.engine.styles import PreparedStyle
from aesstyler_cli.errors import InputError, is_out_of_memory
from aesstyler_cli.io.inputs import PIPE, PIPE_NAME
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.streaming import prefetch

Pair = tuple[Path, Path]


def paint_pairs(
    pairs: Sequence[Pair],
    prepare: Callable[[Path], PreparedStyle],
    paint: Callable[[Image.Image, PreparedStyle], Image.Image],
    reporter: Reporter,
    read: Callable[[Path], Image.Image],
) -> Iterator[tuple[Pair, Image.Image]]:
    """Paint (photo, style) pairs that are grouped by style. A picture that fails is reported once."""
    broken: set[Path] = set()
    ready: dict[Path, PreparedStyle] = {}
    photos = prefetch(lambda pair: read(pair[0]), pairs, depth=1)
    for (content, style), photo in reporter.track(photos, len(pairs), "Painting"):
        if broken & {content, style}:
            continue
        try:
            if style not in ready:
                ready = {style: prepare(style)}
            result = paint(photo.result(), ready[style])
        except Exception as error:
            broken.add(culprit := content if style in ready else style)
            reporter.skip(blame(culprit, error))
        else:
            yield (content, style), result


def blame(path: Path, error: BaseException) -> InputError:
    """A failure that concerns one picture, as a line that starts with its name. Any other is raised."""
    name = PIPE_NAME if path == PIPE else path
    if isinstance(error, InputError):
        return InputError(f"{name}: {str(error).removeprefix(f'{name}: ')}")
    if is_out_of_memory(error):
        return InputError(f"{name}: there is not enough memory; try a smaller --size")
    raise error
