"""Folders of results named `<content stem>__<style stem>`, whichever method made them."""

from collections.abc import Sequence
from pathlib import Path

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.collections import find_pictures
from aesstyler_cli.io.names import folded, shortened, unique_stems
from aesstyler_cli.io.progress import Reporter


def results_in(folder: Path) -> dict[str, Path]:
    """A folder's results, by folded stem."""
    results: dict[str, Path] = {}
    for path in find_pictures(folder, recursive=False):
        if "__" in path.stem and results.setdefault(folded(path.stem), path) != path:
            raise InputError(f"{path}: is the same pair as {results[folded(path.stem)].name}; keep one")
    if not results:
        raise InputError(f"{folder}: holds no results named <content stem>__<style stem>")
    return results


def common_results(folders: Sequence[Path], reporter: Reporter) -> dict[str, dict[str, Path]]:
    """For each pair that every method has, each method's file. A method is named after its folder."""
    names = [folder.resolve().name for folder in folders]
    if len({*map(folded, names)}) < len(names):
        names = [str(folder) for folder in folders]
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError("a folder of results is given twice")
    methods = dict(zip(names, map(results_in, folders), strict=True))
    everything = set().union(*methods.values())
    common = everything.intersection(*methods.values())
    if not common:
        raise InputError(f"{', '.join(map(str, folders))}: have no pair in common")
    for name, results in methods.items():
        if missing := sorted(everything - set(results)):
            reporter.say(f"{name} lacks {len(missing)} pairs, which are left out for all methods: {some(missing)}")
    return {pair: {name: results[pair] for name, results in methods.items()} for pair in sorted(common)}


def some(names: Sequence[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def require_folder(path: Path, option: str, what: str) -> None:
    if not path.is_dir():
        raise InputError(f"{path}: no such folder; put {what} there, or name another with {option}")


class Inputs:
    """The contents and styles that results were made from."""

    def __init__(self, content_dir: Path, style_dir: Path) -> None:
        require_folder(style_dir, "--style-dir", "artworks (WikiArt, as <artist>/<work> or <artist>_<title>.jpg)")
        require_folder(content_dir, "--content-dir", "photos (such as COCO's)")
        self.content_dir, self.style_dir = content_dir, style_dir
        self.contents, self.styles = (unique_stems(find_pictures(folder)) for folder in (content_dir, style_dir))
        self._by_stem = [
            {folded(form): path for path, stem in side.items() for form in (stem, shortened(stem))}
            for side in (self.contents, self.styles)
        ]

    def of(self, result: Path) -> tuple[Path, Path]:
        """A result's content and style. Their own stems may contain the separator."""
        name, (contents, styles) = folded(result.stem), self._by_stem
        for at in range(len(name)):
            if name[at : at + 2] == "__" and name[:at] in contents and name[at + 2 :] in styles:
                return contents[name[:at]], styles[name[at + 2 :]]
        raise InputError(f"{result}: its content is not in {self.content_dir}, or its style not in {self.style_dir}")
