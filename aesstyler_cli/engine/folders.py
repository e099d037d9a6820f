"""Painting many pairs: each style is prepared once, while other threads read and write."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from time import monotonic
from typing import Any

from PIL import Image

from aesstyler_cli import __version__
from aesstyler_cli.engine.options import PaintOptions
from aesstyler_cli.engine.regions import Regions
from aesstyler_cli.engine.styles import PreparedStyle
from aesstyler_cli.engine.stylizer import Stylizer
from aesstyler_cli.errors import InputError, is_out_of_memory
from aesstyler_cli.io.collections import ahead
from aesstyler_cli.io.hub import locate
from aesstyler_cli.io.inputs import PIPE, PIPE_NAME, Files, digest
from aesstyler_cli.io.masks import read_mask
from aesstyler_cli.io.metadata import keep_printed_size
from aesstyler_cli.io.pictures import read_picture, resize, scaled
from aesstyler_cli.io.plans import Output
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.saving import Saver
from aesstyler_cli.io.sheets import CELL, draw_grid, thumbnail
from aesstyler_cli.io.video.clips import WHOLE, Excerpt
from aesstyler_cli.io.video.formats import is_animation, is_video

Pair = tuple[Path, Path]

_BURST = 0.4  # seconds of painting


class PaintJob:
    """One command's way of painting: all but the photo and the first style.

    `networks` are `Stylizer`'s arguments that name weights, and `controls` are those of `Stylizer.stylize`.
    """

    def __init__(
        self,
        files: Files,
        networks: Mapping[str, str | None],
        device: str | None,
        controls: Mapping[str, Any],
        blends: Sequence[Path] = (),
        masks: Sequence[Path] = (),
        excerpt: Excerpt = WHOLE,
    ) -> None:
        self.files, self.controls, self.masks = files, controls, list(masks)
        self.excerpt = excerpt
        self.read = lru_cache(1)(self._read)
        self.stylizer = Stylizer(**networks, device=device)
        self.further = [self.prepare(path) for path in blends]
        # Controls and masks that cannot be used are refused here, once, and not for each photo.
        options = PaintOptions(**controls)
        Regions(1 + len(blends), options.weights, [read_mask(mask, (1, 1)) for mask in masks])
        stored_as = {"model": "generator", "vgg": "model"}
        named = {
            name: files.digest([locate(source, f"{stored_as.get(name, name)}.safetensors")])
            for name, source in networks.items()
            if source
        }
        # The version stands for the code, and for the weights that are bundled with it.
        shared = __version__, named, files.digest(blends), files.digest(masks), excerpt
        self.digest = digest(*shared, asdict(options))
        self.clip_digest = digest(*shared, asdict(PaintOptions.for_frames(**controls)), "clip")

    def _read(self, path: Path) -> Image.Image:
        """Shrunk here to the result's size, so that one photo in many styles is decoded and shrunk once."""
        if is_video(path) or (self.excerpt != WHOLE and is_animation(self.files.source(path))):
            from aesstyler_cli.io.video.files import open_clip  # stills do without PyAV

            photo = next(open_clip(path, self.excerpt, self.files).frames).image
        else:
            photo = read_picture(self.files.source(path))
        factor = min(1, (self.controls.get("size") or math.inf) / max(photo.size))
        return keep_printed_size(resize(photo, scaled(photo.size, factor)), photo)

    def prepare(self, style: Path) -> PreparedStyle:
        return self.stylizer.prepare(style, self.controls.get("style_scale"))

    def paint(self, photo: Image.Image, style: PreparedStyle, reporter: Reporter) -> Image.Image:
        styles = [style, *self.further]
        return self.stylizer.stylize(photo, styles, mask=self.masks, reporter=reporter, **self.controls)

    def paint_frames(self, style: PreparedStyle, frames: Iterable[Image.Image]) -> Iterator[Image.Image]:
        return self.stylizer.stylize_frames(frames, [style, *self.further], mask=self.masks, **self.controls)

    def paint_pairs(self, pairs: Sequence[Pair], reporter: Reporter) -> Iterator[tuple[Pair, Image.Image]]:
        return paint_pairs(pairs, self.prepare, partial(self.paint, reporter=reporter), reporter, self.read)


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
    photos = ahead(lambda pair: read(pair[0]), pairs, depth=1)
    for (content, style), photo in reporter.track(photos, len(pairs), "Painting"):
        if broken & {content, style}:
            continue
        try:
            if style not in ready:
                ready = {style: prepare(style)}
            result = paint(photo.result(), ready[style])
        except Exception as error:
            broken.add(culprit := content if style in ready else style)
            reporter.skip(_blame(culprit, error))
        else:
            yield (content, style), result


def _blame(path: Path, error: BaseException) -> InputError:
    """A failure that concerns one picture, as a line that starts with its name. Any other is raised."""
    name = PIPE_NAME if path == PIPE else path
    if isinstance(error, InputError):
        return InputError(f"{name}: {str(error).removeprefix(f'{name}: ')}")
    if is_out_of_memory(error):
        return InputError(f"{name}: there is not enough memory; try a smaller --size")
    raise error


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
            reporter.skip(_blame(culprit, error))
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

        for burst, errors in ahead(save_all, _bursts(results), 1):
            for (output, _), error in zip(burst, errors.result(), strict=True):
                if error is None:
                    yield output.path
                else:
                    reporter.skip(_blame(output.path, error))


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
        path: (thumbnail(job.read(path), CELL), " ".join(path.stem.split()) * (path != PIPE))
        for path in {path for pair in results for path in pair}
    }
    return draw_grid(results, inputs)
