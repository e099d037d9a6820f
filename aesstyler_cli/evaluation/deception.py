"""The deception rate: the share of results that a classifier attributes to the style's artist."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from PIL import Image

from aesstyler_cli.engine.folders import Pair, paint_pairs
from aesstyler_cli.engine.stylizer import Stylizer
from aesstyler_cli.errors import InputError
from aesstyler_cli.evaluation.judge import Judge
from aesstyler_cli.evaluation.selection import Selection
from aesstyler_cli.io.collections import batches, folded, stream
from aesstyler_cli.io.pictures import read_opaque
from aesstyler_cli.io.reports import Reporter
from aesstyler_cli.io.results import results_in
from aesstyler_cli.io.sheets import thumbnail

T = TypeVar("T")
Results = Iterable[tuple[Pair, Image.Image]]


class Deception(NamedTuple):
    probability: float
    content: Path
    style: Path
    result: Image.Image


def our_results(selection: Selection, stylizer: Stylizer, reporter: Reporter) -> Results:
    return paint_pairs(list(selection.pairs()), stylizer.prepare, stylizer.stylize, reporter, selection.read_content)


def their_results(selection: Selection, folder: Path, reporter: Reporter) -> Results:
    files, pairs = results_in(folder), selection.pairs()
    found = {pair: files[folded(name)] for pair, name in pairs.items() if folded(name) in files}
    if not found:
        raise InputError(
            f"{folder}: has none of the chosen pairs, such as {next(iter(pairs.values()))}; "
            "use the options and seed that --export had"
        )
    return stream(lambda pair: read_opaque(found[pair]), list(found), reporter, "Judging")


def interval(hits: np.ndarray, resamples: int = 2000) -> tuple[float, float]:
    """95%, from resampling whole styles and whole contents: results that share one are not independent.

    `hits` is `[styles, contents]`, with NaN for pairs that were not judged.
    """
    random = np.random.default_rng(0)
    styles, contents = (random.multinomial(n, np.full(n, 1 / n), resamples) for n in hits.shape)
    deceived, judged = ((styles @ table * contents).sum(1) for table in (np.nan_to_num(hits), ~np.isnan(hits)))
    low, high = np.quantile(deceived[judged > 0] / judged[judged > 0], [0.025, 0.975])
    return float(low), float(high)


def _attributed(judge: Judge, pictures: Iterable[tuple[T, Image.Image]]) -> Iterator[tuple[T, Image.Image, str, float]]:
    for keys, images in batches(pictures, judge.batch):
        for key, image, (artist, probability) in zip(keys, images, judge.attribute(images), strict=True):
            yield key, image, artist, probability


def measure(
    selection: Selection, results: Results, judge: Judge, reporter: Reporter
) -> tuple[dict[str, Any], list[Deception]]:
    """The report, and each artist's most convincing deception."""
    artists = selection.styles
    row, column = ({path: index for index, path in enumerate(side)} for side in (artists, selection.contents))
    hits = np.full((len(row), len(column)), np.nan)
    best: dict[Path, Deception] = {}
    for (content, style), image, artist, probability in _attributed(judge, results):
        hits[row[style], column[content]] = artist == artists[style]
        if artist == artists[style] and (style not in best or probability > best[style].probability):
            best[style] = Deception(probability, content, style, thumbnail(image, 384))
    if np.isnan(hits).all():
        raise InputError("none of the results can be read")

    photos = stream(selection.read_content, selection.contents, reporter, "Judging the photos")
    untouched = [artist for _, _, artist, _ in _attributed(judge, photos)]
    originals = stream(read_opaque, list(artists), reporter, "Judging the styles")
    recognised = [artist == artists[style] for style, _, artist, _ in _attributed(judge, originals)]
    report = {
        "deception_rate": float(np.nanmean(hits)),
        "interval": interval(hits),
        "pairs": int((~np.isnan(hits)).sum()),
        "per_artist": {
            artist: float(np.nanmean(rates))
            for artist, rates in zip(artists.values(), hits, strict=True)
            if not np.isnan(rates).all()
        },
        "controls": {
            "contents": sum(map(untouched.count, artists.values())) / hits.size,
            "styles": sum(recognised) / len(recognised),
        },
        "missing": [name for (c, s), name in selection.pairs().items() if np.isnan(hits[row[s], column[c]])],
    }
    return report, sorted(best.values(), key=lambda deception: -deception.probability)
