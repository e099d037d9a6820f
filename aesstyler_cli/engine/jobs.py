"""The networks, controls and masks of one command, loaded and checked once for all its pictures."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from PIL import Image

from aesstyler_cli import __version__
from aesstyler_cli.engine.options import PaintOptions
from aesstyler_cli.engine.pairs import Pair, paint_pairs
from aesstyler_cli.engine.regions import Regions
from aesstyler_cli.engine.styles import PreparedStyle
from aesstyler_cli.engine.stylizer import Stylizer
from aesstyler_cli.io.hub import locate
from aesstyler_cli.io.inputs import Files, digest
from aesstyler_cli.io.masks import read_mask
from aesstyler_cli.io.metadata import keep_printed_size
from aesstyler_cli.io.pictures import read_picture, resize, scaled
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.video.clips import WHOLE, Excerpt
from aesstyler_cli.io.video.formats import is_animation, is_video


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
