"""Who painted what, from the way a collection is laid out."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from aesstyler_cli.io.collections import find_pictures, folded


def artist_name(text: str) -> str:
    """`Claude Monet`, `Claude_Monet` and `claude-monet` are one artist."""
    return re.sub(r"[\s_-]+", "-", folded(text).strip())


def works_by_artist(root: Path, known: Collection[str] = ()) -> dict[str, list[Path]]:
    """Read `<artist>/<work>`, `<Movement>/<artist>_<title>` or a flat `<artist>_<title>` layout.

    Folders are movements if nearly every file name has a prefix, the prefixes are names (unlike
    `IMG_1` and `1889_irises`), and the folders are not named after `known` artists.
    """
    paths = find_pictures(root)
    prefixes = {path: artist_name(path.stem.partition("_")[0]) for path in paths}
    folders = {path: artist_name(path.parent.name) for path in paths}
    named = sum("_" in path.stem for path in paths)
    full_names = sum(bool(re.match(r"[^\W\d]+-[^\W\d]", prefix)) or prefix in known for prefix in prefixes.values())
    movements = named >= 0.9 * len(paths) and full_names >= 0.5 * len(paths)
    works = defaultdict(list)
    for path in paths:
        in_name = path.parent == root or (movements and folders[path] not in known)
        works[prefixes[path] if in_name else folders[path]].append(path)
    return dict(sorted(works.items()))
