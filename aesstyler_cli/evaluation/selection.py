"""The seeded choice of styles and contents on which a deception rate is measured."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random

from PIL import Image

from aesstyler_cli.errors import InputError
from aesstyler_cli.io import kinds
from aesstyler_cli.io.artists import works_by_artist
from aesstyler_cli.io.files import check_outputs, save_csv
from aesstyler_cli.io.names import pair_name
from aesstyler_cli.io.pictures import read_opaque, with_short_side, write_picture
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.results import Inputs, results_in, some

Pair = tuple[Path, Path]  # a content and a style
_PAIR_COLUMNS = ("content", "style", "artist", "result")


@dataclass(frozen=True)
class Selection:
    inputs: Inputs
    styles: dict[Path, str]  # with their artists
    contents: list[Path]
    size: int
    only: Container[Pair] | None = None  # where not every content meets every style

    def read_content(self, path: Path) -> Image.Image:
        return with_short_side(read_opaque(path), self.size)

    def pairs(self) -> dict[Pair, str]:
        """Style by style, with the stem of their result."""
        return {
            (content, style): pair_name(self.inputs.contents[content], self.inputs.styles[style])
            for style in self.styles
            for content in self.contents
            if self.only is None or (content, style) in self.only
        }

    def export(self, folder: Path, reporter: Reporter, force: bool = False) -> None:
        files = {folder / "contents" / f"{self.inputs.contents[path]}.png": path for path in self.contents}
        files |= {folder / "styles" / f"{self.inputs.styles[path]}.png": path for path in self.styles}
        outputs = [*((path, kinds.EXPORT) for path in files), (folder / "pairs.csv", kinds.csv_table(_PAIR_COLUMNS))]
        check_outputs(outputs, [*self.inputs.contents, *self.inputs.styles], force)
        if stale := [
            path for side in ("contents", "styles") for path in (folder / side).glob("[!.]*") if path not in files
        ]:
            raise InputError(f"{stale[0]}: is not part of this selection; export to an empty folder")
        for out, path in reporter.track(files.items(), len(files), "Exporting"):
            image = self.read_content(path) if out.parent.name == "contents" else read_opaque(path)
            write_picture(image, out, kinds.EXPORT)
        rows = [
            (self.inputs.contents[content], self.inputs.styles[style], self.styles[style], name)
            for (content, style), name in self.pairs().items()
        ]
        save_csv(folder / "pairs.csv", [_PAIR_COLUMNS, *rows])


def _shuffled_readable(paths: Iterable[Path], random: Random, reporter: Reporter) -> Iterator[tuple[Path, Image.Image]]:
    listed = list(paths)
    for path in random.sample(listed, len(listed)):
        try:
            yield path, read_opaque(path)
        except InputError as error:
            reporter.skip(error)


def _known_works(inputs: Inputs, known: Collection[str]) -> tuple[dict[str, list[Path]], list[str]]:
    """The works of each known artist, and the other artists' names."""
    works = works_by_artist(inputs.style_dir, known)
    return {a: paths for a, paths in works.items() if a in known}, [a for a in works if a not in known]


def _one_work_each(
    works: Mapping[str, list[Path]], seen: Container[Image.Image], held: Container[Path], seed: int, reporter: Reporter
) -> Iterator[tuple[Path, str]]:
    """In the seed's order: works that are `held`, then works that are not `seen`, then the rest."""
    artists = list(works)
    Random(f"artists {seed}").shuffle(artists)
    with_results = {artist: [path for path in works[artist] if path in held] for artist in artists}
    last: dict[str, Path] = {}
    for artist in sorted(artists, key=lambda artist: not with_results[artist]):
        candidates = _shuffled_readable(with_results[artist] or works[artist], Random(f"{artist} {seed}"), reporter)
        for path, image in candidates:
            if with_results[artist] or image not in seen:
                last.pop(artist, None)
                yield path, artist
                break
            last.setdefault(artist, path)
    yield from ((path, artist) for artist, path in last.items())


def select(
    inputs: Inputs,
    known: Collection[str],
    styles: int,
    contents: int,
    size: int,
    seed: int,
    reporter: Reporter,
    seen: Container[Image.Image] = (),
    held: Container[Path] = (),
) -> Selection:
    """One work for each of `styles` known artists. With one seed, a smaller selection lies within a larger.

    Works that the classifier has `seen` in training come last, because it knows them by heart. Works for which
    results are `held` come first, so that a folder is judged whichever classifier or release chose its styles.
    """
    works, unknown = _known_works(inputs, known)
    chosen = dict(islice(_one_work_each(works, seen, held, seed, reporter), styles))
    strangers = f"the classifier does not know {some(unknown, 5)}"
    if len(chosen) < styles:
        raise InputError(
            f"{inputs.style_dir}: has works by {len(chosen)} artists whom the classifier knows, not {styles}"
            + (f"; {strangers}. Lower --styles or train a --classifier" if unknown else "; lower --styles")
        )
    if unknown:
        reporter.say(f"Left out, because {strangers}")
    readable = _shuffled_readable(inputs.contents, Random(f"contents {seed}"), reporter)
    photos = [path for path, _ in islice(readable, contents)]
    if len(photos) < contents:
        raise InputError(f"{inputs.content_dir}: has {len(photos)} readable photos, not {contents}; lower --contents")
    return Selection(inputs, dict(sorted(chosen.items(), key=lambda item: item[1])), sorted(photos), size)


def select_held(inputs: Inputs, known: Collection[str], folder: Path, size: int, reporter: Reporter) -> Selection:
    """The pairs that a folder has results for, where the classifier knows the artist."""
    artists = {path: artist for artist, paths in _known_works(inputs, known)[0].items() for path in paths}
    pairs, strays = set(), []
    for path in results_in(folder).values():
        try:
            pairs.add(inputs.of(path))
        except InputError as error:
            strays.append(error)
    if not pairs:
        raise strays[0]
    if strays:
        reporter.say(f"Left out {len(strays)} results such as {strays[0]}")
    unknown = sorted({inputs.styles[style] for _, style in pairs if style not in artists})
    if not (pairs := {pair for pair in pairs if pair[1] in artists}):
        raise InputError(f"{folder}: the classifier knows none of the artists of {some(unknown, 5)}")
    if unknown:
        reporter.say(f"Left out, because the classifier does not know the artists of {some(unknown, 5)}")
    contents, styles = (set(side) for side in zip(*pairs, strict=True))
    return Selection(inputs, {path: a for path, a in artists.items() if path in styles}, sorted(contents), size, pairs)
