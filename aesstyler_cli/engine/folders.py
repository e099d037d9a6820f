"""Carrying out a plan of outputs: stills, grids and clips are painted here while other threads write."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from time import monotonic

from PIL import Image

from aesstyler_cli.engine.jobs import PaintJob
from aesstyler_cli.engine.pairs import blame
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.inputs import PIPE
from aesstyler_cli.io.plans import Output
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.saving import Saver
from aesstyler_cli.io.sheets import CELL, draw_grid, thumbnail
from aesstyler_cli.io.streaming import prefetch

_BURST = 0.4  # seconds of painting whose results are written together


def write_outputs(outputs: Sequence[Output], job: PaintJob, saver: Saver, reporter: Reporter) -> Iterator[Path]:
    """Paint and save whatever is not done yet, and yield each file's path."""
    pending = saver.pending(outputs)
    if len(pending) < len(outputs):
        reporter.say(f"Left {len(outputs) - len(pending)} result(s) that are already there")
    yield from _write_stills([output for output in pending if not output.moving], job, saver, reporter)
    yield from _write_clips([output for output in pending if output.moving], job, saver, reporter)


def _write_clips(pending: Sequence[Output], job: PaintJob, saver: Saver, reporter: Reporter) -> Iterator[Path]:
    prepare = lru_cache(1)(job.prepare)
    for output in reporter.track(pending, len(pending), "Painting clips") if pending[1:] else pending:
        from aesstyler_cli.engine.video.clips import paint_clip  # stills do without PyAV

        culprit = output.styles[0]
        try:
            paint, culprit = partial(job.paint_frames, prepare(culprit)), output.photos[0]
            paint_clip(output, paint, saver, reporter)
        except Exception as error:
            reporter.skip(blame(culprit, error))
        else:
            yield output.path


def _write_stills(pending: Sequence[Output], job: PaintJob, saver: Saver, reporter: Reporter) -> Iterator[Path]:
    if saver.to.grid:
        results: Iterable[tuple[Output, Image.Image]] = ((one, _grid(one, job, reporter)) for one in pending)
    else:
        by_pair = {(output.photos[0], output.styles[0]): output for output in pending}
        results = ((by_pair[pair], image) for pair, image in job.paint_pairs(list(by_pair), reporter))

    # Quick results are written several at once: torch's threads all wait for the one that a lone writer displaces.
    with ThreadPoolExecutor() as pool:

        def save_all(burst: list[tuple[Output, Image.Image]]) -> list[BaseException | None]:
            return [saving.exception() for saving in [pool.submit(saver.save, *result) for result in burst]]

        for burst, errors in prefetch(save_all, _bursts(results), 1):
            for (output, _), error in zip(burst, errors.result(), strict=True):
                if error is None:
                    yield output.path
                else:
                    reporter.skip(blame(output.path, error))


def _bursts(results: Iterable[tuple[Output, Image.Image]]) -> Iterator[list[tuple[Output, Image.Image]]]:
    burst, start = [], monotonic()
    for result in results:
        burst.append(result)
        if monotonic() - start > _BURST:
            yield burst
            burst, start = [], monotonic()
    yield burst


def _grid(output: Output, job: PaintJob, reporter: Reporter) -> Image.Image:
    pairs = [(photo, style) for style in output.styles for photo in output.photos]
    results = {pair: thumbnail(image, CELL) for pair, image in job.paint_pairs(pairs, reporter)}
    if not results:
        raise InputError("no pair of pictures could be read")
    inputs = {
        path: (thumbnail(job.read(path), CELL), "" if path == PIPE else " ".join(path.stem.split()))
        for path in {path for pair in results for path in pair}
    }
    return draw_grid(results, inputs)
