"""Measuring every result of a set of pairs, with the untouched contents and the styles as controls."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

import torch
from PIL import Image

from aesstyler_cli.errors import InputError
from aesstyler_cli.evaluation.alignment import Fit, aligned, at_one_size
from aesstyler_cli.evaluation.metrics.base import Metric, Picture, Statistics
from aesstyler_cli.evaluation.pairs import Pair, PairSet
from aesstyler_cli.io.pictures import read_opaque, resize, with_short_side
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.streaming import stream

Features = dict[Metric, Any]
_KEPT_STYLES = 256  # a style's features take 1.5 MB


class Measured(NamedTuple):
    pair: Pair
    methods: dict[str, Statistics]
    controls: dict[str, Statistics]
    side: int  # the short side of the smallest result


class _Content(NamedTuple):
    picture: Picture
    features: Features
    against_itself: Statistics


class Evaluator:
    """Measures one picture at a time, so that no figure can depend on batch size or order."""

    def __init__(self, metrics: Sequence[Metric], pairs: PairSet, size: int, fit: Fit) -> None:
        self.metrics, self.pairs, self.size, self.fit = metrics, pairs, size, fit
        self.by_content, self.by_style = ([m for m in metrics if m.against == side] for side in ("content", "style"))
        self._photo = lru_cache(1)(lambda name: read_opaque(pairs.contents[name]))
        self._style = lru_cache(_KEPT_STYLES)(self._read_style)
        self._contents: dict[tuple[str, tuple[int, int]], _Content] = {}

        # Stretching each style over every content would cost as much as another method, so each gets one.
        shuffled = Random(0).sample(list(pairs.results), len(pairs.results))
        self._stretched = set({pair.style: pair for pair in shuffled}.values())

    def _picture(self, image: Image.Image, size: tuple[int, int] | None = None) -> Picture:
        return Picture(image, resize(image, size) if size else with_short_side(image, self.size))

    def _read_style(self, name: str) -> Features:
        return _features(self.by_style, self._picture(read_opaque(self.pairs.styles[name])))

    def _content(self, name: str, photo: Image.Image) -> _Content:
        """The latest is kept. Its size tells a crop from the whole."""
        if (key := (name, photo.size)) not in self._contents:
            picture = self._picture(photo)
            features = _features(self.metrics, picture)
            self._contents = {key: _Content(picture, features, _statistics(self.by_content, features, features, ""))}
        return self._contents[key]

    @torch.inference_mode()
    def measure(self, pair: Pair, results: Mapping[str, Image.Image], artist: str) -> Measured:
        photo, style = self._photo(pair.content), self._style(pair.style)
        if must_align := bool(self.by_content or self.fit):
            photo, results = aligned(photo, results, self.fit, pair.name)
        content, results = self._content(pair.content, photo), at_one_size(results)
        size = content.picture.small.size if must_align else None
        references = content.features | style
        methods = {
            method: _statistics(self.metrics, _features(self.metrics, self._picture(image, size)), references, artist)
            for method, image in results.items()
        }
        controls = {
            "contents": content.against_itself | _statistics(self.by_style, content.features, style, artist),
            "styles": _statistics(self.by_style, style, style, artist),
        }
        if self.by_content and pair in self._stretched:
            stretched = _features(self.by_content, self._picture(read_opaque(self.pairs.styles[pair.style]), size))
            controls["styles"] |= _statistics(self.by_content, stretched, content.features, artist)
        return Measured(pair, methods, controls, min(min(image.size) for image in results.values()))

    def measure_all(self, artists: Mapping[str, str], reporter: Reporter) -> Iterator[Measured]:
        """A pair with a broken content, style or result is left out for all methods. Each file is named once."""
        broken: set[str] = set()

        def read(pair: Pair) -> dict[str, Image.Image]:
            return {method: read_opaque(source) for method, source in self.pairs.results[pair].items()}

        for pair, results in stream(read, list(self.pairs.results), reporter, "Measuring", depth=2):
            try:
                with torch.inference_mode():
                    self._photo(pair.content), self._style(pair.style)
            except InputError as error:
                if str(error) not in broken:
                    broken.add(str(error))
                    reporter.skip(error)
            else:
                yield self.measure(pair, results, artists.get(pair.style, ""))


def _features(metrics: Sequence[Metric], picture: Picture) -> Features:
    return {metric: metric.features(picture) for metric in metrics}


def _statistics(metrics: Sequence[Metric], result: Features, reference: Features, artist: str) -> Statistics:
    found = (metric.statistics(result[metric], reference[metric], artist) for metric in metrics)
    return {key: value for own in found for key, value in own.items()}
