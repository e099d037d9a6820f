"""The seeded choice of styles and contents on which a deception rate is measured."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random

from PIL import Image

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.artists import works_by_artist
from aesstyler_cli.io.collections import pair_name
from aesstyler_cli.io.files import check_outputs, save_csv
from aesstyler_cli.io.pictures import read_opaque, with_short_side, write_picture
from aesstyler_cli.io.reports import Reporter
from aesstyler_cli.io.results import Inputs, some


@dataclass(frozen=True)
class Selection:
    inputs: Inputs
    styles: dict[Path, str]  # with their artists
    contents: list[Path]
    size: int

    def read_content(self, path: Path) -> Image.Image:
        return with_short_side(read_opaque(path), self.size)

    def pairs(self) -> dict[tuple[Path, Path], str]:
        """Every content and style, style by style, with the stem of their result."""
        return {
            (content, style): pair_name(self.inputs.contents[content], self.inputs.styles[style])
            for style in self.styles
            for content in self.contents
        }

    def export(self, folder: Path, reporter: Reporter) -> None:
        files = {folder / "contents" / f"{self.inputs.contents[path]}.png": path for path in self.contents}
        files |= {folder / "styles" / f"{self.inputs.styles[path]}.png": path for path in self.styles}
        check_outputs(files, [*self.inputs.contents, *self.inputs.styles])
        if stale := [
            path for side in ("contents", "styles") for path in (folder / side).glob("[!.]*") if path not in files
        ]:
            raise InputError(f"{stale[0]}: is not part of this selection; export to an empty folder")
        for out, path in reporter.track(files.items(), len(files), "Exporting"):
            write_picture(self.read_content(path) if out.parent.name == "contents" else read_opaque(path), out)
        rows = [
            (self.inputs.contents[content], self.inputs.styles[style], self.styles[style], name)
            for (content, style), name in self.pairs().items()
        ]
        save_csv(folder / "pairs.csv", [("content", "style", "artist", "result"), *rows])


def _shuffled_readable(paths: Iterable[Path], random: Random, reporter: Reporter) -> Iterator[Path]:
    listed = list(paths)
    for path in random.sample(listed, len(listed)):
        try:
            read_opaque(path)
        except InputError as error:
            reporter.skip(error)
        else:
            yield path


def select(
    inputs: Inputs,
    known: Collection[str],
    styles: int,
    contents: int,
    size: int,
    seed: int,
    reporter: Reporter,
) -> Selection:
    """One work for each of `styles` known artists. With one seed, a smaller selection lies within a larger."""
    works = works_by_artist(inputs.style_dir, known)
    artists, unknown = [a for a in works if a in known], [a for a in works if a not in known]
    Random(f"artists {seed}").shuffle(artists)
    picks = (
        (path, artist)
        for artist in artists
        for path in islice(_shuffled_readable(works[artist], Random(f"{artist} {seed}"), reporter), 1)
    )
    chosen = dict(islice(picks, styles))
    strangers = f"the classifier does not know {some(unknown, 5)}"
    if len(chosen) < styles:
        raise InputError(
            f"{inputs.style_dir}: has works by {len(chosen)} artists whom the classifier knows, not {styles}"
            + (f"; {strangers}. Lower --styles or train a --classifier" if unknown else "; lower --styles")
        )
    if unknown:
        reporter.say(f"Left out, because {strangers}")
    photos = list(islice(_shuffled_readable(inputs.contents, Random(f"contents {seed}"), reporter), contents))
    if len(photos) < contents:
        raise InputError(f"{inputs.content_dir}: has {len(photos)} readable photos, not {contents}; lower --contents")
    return Selection(inputs, dict(sorted(chosen.items(), key=lambda item: item[1])), sorted(photos), size)
