"""The pairs that every method has a result for, from folders or from pictures in memory."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.artists import works_by_artist
from aesstyler_cli.io.names import pair_name
from aesstyler_cli.io.pictures import Source
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.results import Inputs, common_results, some


class Pair(NamedTuple):
    content: str
    style: str

    @property
    def name(self) -> str:
        return pair_name(*self)


@dataclass(frozen=True)
class PairSet:
    contents: Mapping[str, Source]
    styles: Mapping[str, Source]
    results: dict[Pair, dict[str, Source]]  # by pair and method; the pairs of one content are together
    inputs: Inputs | None = None  # the folders that contents and styles were found in

    @property
    def methods(self) -> list[str]:
        return list(next(iter(self.results.values())))

    def files(self) -> list[Path]:
        groups = (self.contents, self.styles, *self.results.values())
        return [source for group in groups for source in group.values() if isinstance(source, Path)]

    def artists(self, known: Collection[str]) -> dict[str, str]:
        """Each style's artist, from the folder's layout or from a name such as `<artist>_<title>`."""
        if self.inputs is None:
            return {style: style.partition("_")[0] for style in self.styles}
        works = works_by_artist(self.inputs.style_dir, known)
        return {self.inputs.styles[path]: artist for artist, paths in works.items() for path in paths}


def pairs_in_folders(folders: Sequence[Path], content_dir: Path, style_dir: Path, reporter: Reporter) -> PairSet:
    common, inputs = common_results(folders, reporter), Inputs(content_dir, style_dir)
    results: dict[Pair, dict[str, Source]] = {}
    for files in common.values():
        content, style = inputs.of(next(iter(files.values())))
        results[Pair(inputs.contents[content], inputs.styles[style])] = dict(files)
    contents, styles = ({stem: path for path, stem in side.items()} for side in (inputs.contents, inputs.styles))
    return PairSet(contents, styles, dict(sorted(results.items())), inputs)


def pairs_in_memory(
    methods: Mapping[str, Mapping[tuple[str, str], Source]],
    contents: Mapping[str, Source],
    styles: Mapping[str, Source],
    reporter: Reporter,
) -> PairSet:
    everything = {Pair(*key) for own in methods.values() for key in own}
    common = sorted(pair for pair in everything if all(pair in own for own in methods.values()))
    if not common:
        raise InputError("the methods have no pair in common")
    if left_out := sorted(pair.name for pair in everything.difference(common)):
        reporter.say(f"Left out, because not every method has them: {some(left_out)}")
    if strays := [pair for pair in common if pair.content not in contents or pair.style not in styles]:
        raise InputError(f"{tuple(strays[0])}: its content is not among the contents, or its style among the styles")
    return PairSet(contents, styles, {pair: {name: own[pair] for name, own in methods.items()} for pair in common})


def spread[T](items: Sequence[T], count: int, pair_of: Callable[[T], tuple[object, object]], random: Random) -> list[T]:
    """Up to `count` items at random, but no style twice before every style once, and contents as evenly as can be."""
    left = {item: pair_of(item) for item in random.sample(items, len(items))}
    contents, styles, chosen = Counter[object](), Counter[object](), list[T]()
    while left and len(chosen) < count:
        chosen.append(min(left, key=lambda item: (styles[left[item][1]], contents[left[item][0]])))
        content, style = left.pop(chosen[-1])
        contents[content] += 1
        styles[style] += 1
    return chosen
