"""The deception rate: the share of results that a classifier attributes to the style's artist."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from PIL import Image

from aesstyler_cli.engine.pairs import paint_pairs
from aesstyler_cli.engine.stylizer import Stylizer
from aesstyler_cli.errors import InputError
from aesstyler_cli.evaluation.classifier import ArtistClassifier
from aesstyler_cli.evaluation.intervals import mean_interval
from aesstyler_cli.evaluation.selection import Pair, Selection
from aesstyler_cli.io.names import folded
from aesstyler_cli.io.pictures import read_opaque
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.results import results_in
from aesstyler_cli.io.sheets import thumbnail
from aesstyler_cli.io.streaming import batches, stream

Results = Iterable[tuple[Pair, Image.Image]]


class Deception(NamedTuple):
    probability: float
    content: Path
    style: Path
    result: Image.Image


def our_results(selection: Selection, stylizer: Stylizer, quality: str, reporter: Reporter) -> Results:
    paint = partial(stylizer.stylize, quality=quality)
    return paint_pairs(list(selection.pairs()), stylizer.prepare, paint, reporter, selection.read_content)


def their_results(selection: Selection, folder: Path, reporter: Reporter) -> Results:
    files, pairs = results_in(folder), selection.pairs()
    found = {pair: files[folded(name)] for pair, name in pairs.items() if folded(name) in files}
    if not found:
        raise InputError(
            f"{folder}: has none of the chosen pairs, such as {next(iter(pairs.values()))}; "
            "use the seed that --export had, or leave out --styles and --contents"
        )
    return stream(lambda pair: read_opaque(found[pair]), list(found), reporter, "Judging")


def _attributed[T](
    classifier: ArtistClassifier, pictures: Iterable[tuple[T, Image.Image]]
) -> Iterator[tuple[T, Image.Image, str, float]]:
    for keys, images in batches(pictures, classifier.batch):
        for key, image, (artist, probability) in zip(keys, images, classifier.attribute(images), strict=True):
            yield key, image, artist, probability


def _mean(hits: Iterable[bool]) -> float | None:
    listed = list(hits)
    return fmean(listed) if listed else None


def measure(
    selection: Selection, results: Results, classifier: ArtistClassifier, reporter: Reporter
) -> tuple[dict[str, Any], list[Deception]]:
    """The report, and each style's most convincing deception."""
    artists = selection.styles
    hits: dict[Pair, bool] = {}
    by_artist: dict[str, list[bool]] = defaultdict(list)
    best: dict[Path, Deception] = {}
    for (content, style), image, artist, probability in _attributed(classifier, results):
        hits[content, style] = artist == artists[style]
        by_artist[artists[style]].append(artist == artists[style])
        if artist == artists[style] and (style not in best or probability > best[style].probability):
            best[style] = Deception(probability, content, style, thumbnail(image, 384))
    if not hits:
        raise InputError("none of the results can be read")

    works = classifier.training_works
    contents, styles = (list(side) for side in zip(*hits, strict=True))
    photos = stream(selection.read_content, sorted(set(contents)), reporter, "Judging the photos")
    untouched = {content: artist for content, _, artist, _ in _attributed(classifier, photos)}
    recognised, seen = [], 0
    originals = stream(read_opaque, sorted(set(styles)), reporter, "Judging the styles")
    for style, image, artist, _ in _attributed(classifier, originals):
        recognised.append(artist == artists[style])
        seen += image in (works or ())
    sides = [list(map(str, side)) for side in (contents, styles)]
    report = {
        "deception_rate": fmean(hits.values()),
        "interval": mean_interval(list(hits.values()), sides, (0, 1), counted=True),
        "pairs": len(hits),
        "per_artist": {artist: fmean(own) for artist, own in by_artist.items()},
        "controls": {
            "contents": _mean(untouched[c] == artists[s] for c, s in hits if c in untouched),
            "styles": _mean(recognised),
        },
        "styles": len(set(styles)),
        "styles_seen": None if works is None else seen,
        "missing": [name for pair, name in selection.pairs().items() if pair not in hits],
    }
    return report, sorted(best.values(), key=lambda deception: -deception.probability)
