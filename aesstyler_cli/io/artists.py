"""Who painted what, from the way a collection is laid out."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from aesstyler_cli.io.collections import find_pictures
from aesstyler_cli.io.names import folded

_STROKED = str.maketrans("øłđ", "old")  # accents that Unicode does not count as such


def artist_name(text: str) -> str:
    """`Claude Monet`, `Claude_Monet` and `claude-monet` are one artist."""
    return re.sub(r"[\s_-]+", "-", folded(text).strip())


def without_accents(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)).translate(_STROKED)


def works_by_artist(root: Path, known: Collection[str] = ()) -> dict[str, list[Path]]:
    """Read `<artist>/<work>`, `<Movement>/<artist>_<title>` or a flat `<artist>_<title>` layout.

    Folders are movements if nearly every file name has a prefix, the prefixes are names (unlike
    `IMG_1` and `1889_irises`), and the folders are not named after `known` artists.
    A name that differs from a `known` one only in its accents is spelt as that one is.
    """
    spellings = {without_accents(name): name for name in known}

    def as_known(text: str) -> str:
        name = artist_name(text)
        return name if name in known else spellings.get(without_accents(name), name)

    def prefix(stem: str) -> str:
        """Up to the first underscore, or the last that leaves a known name, as in `Albrecht_Dürer_12`."""
        names = [as_known(stem[: underscore.start()]) for underscore in re.finditer("_|$", stem)]
        return next((name for name in reversed(names) if name in known), names[0])

    paths = find_pictures(root)
    prefixes = {path: prefix(path.stem) for path in paths}
    folders = {path: as_known(path.parent.name) for path in paths}
    named = sum("_" in path.stem for path in paths)
    full_names = sum(bool(re.match(r"[^\W\d]+-[^\W\d]", prefix)) or prefix in known for prefix in prefixes.values())
    movements = named >= 0.9 * len(paths) and full_names >= 0.5 * len(paths)
    works = defaultdict(list)
    for path in paths:
        in_name = path.parent == root or (movements and folders[path] not in known)
        works[prefixes[path] if in_name else folders[path]].append(path)
    return dict(sorted(works.items()))
