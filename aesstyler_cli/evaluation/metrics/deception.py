"""Deception: whether each artist classifier attributes the result to the style's artist."""

from collections.abc import Sequence
from pathlib import Path

from aesstyler_cli.errors import InputError
from aesstyler_cli.evaluation.classifier import ArtistClassifier, load_classifier
from aesstyler_cli.evaluation.metrics.base import Metric, Picture, Statistics
from aesstyler_cli.evaluation.networks import Networks
from aesstyler_cli.evaluation.report import Column
from aesstyler_cli.io.artists import artist_name
from aesstyler_cli.io.pictures import Source, read_opaque
from aesstyler_cli.io.results import some

_TITLES = {"vgg16": "VGG-16", "dinov2": "DINOv2"}


class Deception(Metric):
    """The first classifier's column is `deception`, and each other one's is `deception_<its name>`."""

    def __init__(self, networks: Networks) -> None:
        self.classifiers: dict[Column, ArtistClassifier] = {}
        for source in networks.classifiers:
            name, first = Path(source or "vgg16").stem, not self.classifiers
            key, title = "deception" if first else f"deception_{name}", _TITLES.get(str(source or name), name)
            if any(column.key == key for column in self.classifiers):
                raise InputError(f"{source}: has the name of another classifier in this table; rename one")
            column = Column(key, f"Deception, {title}", "higher", "deception", (0, 1), is_rate=True)
            backbone = networks.weights.get("backbone") if first else None
            self.classifiers[column] = ArtistClassifier(load_classifier(source), networks, backbone)
        self.columns = list(self.classifiers)
        self.known = {column: set(map(artist_name, own.artists)) for column, own in self.classifiers.items()}
        self.artists = {artist for own in self.classifiers.values() for artist in own.artists}

    def features(self, picture: Picture) -> list[str]:
        return [classifier.attribute([picture.whole])[0][0] for classifier in self.classifiers.values()]

    def statistics(self, result: list[str], reference: list[str], artist: str) -> Statistics:
        name = artist_name(artist)
        return {
            column.key: float(artist_name(verdict) == name) if name in known else None
            for (column, known), verdict in zip(self.known.items(), result, strict=True)
        }

    def remarks(self, styles: Sequence[tuple[Source, str]]) -> list[str]:
        remarks = []
        for column, classifier in self.classifiers.items():
            if unknown := sorted({artist for _, artist in styles if artist_name(artist) not in self.known[column]}):
                remarks.append(f"Deception leaves out artists whom the classifier does not know: {some(unknown)}.")
            works = classifier.training_works
            if seen := works and sum(read_opaque(style) in works for style, _ in styles):
                remarks.append(f"The classifier was trained on {seen} of the styles.")
        return list(dict.fromkeys(remarks))
