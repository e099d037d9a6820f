"""Comparing file names, and naming results so that they neither clash nor grow too long."""

import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

_LONGEST_NAME = 250  # bytes; file systems allow 255, with the extension


def folded(name: str) -> str:
    """Equal for names that differ only in case or in how Unicode spells them, as macOS and Windows may not tell."""
    return unicodedata.normalize("NFKC", name).casefold()


def unique_stems(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file's stem; files that share one also get their extension, and if need be a number."""
    counts = Counter(folded(path.stem) for path in paths)
    taken = set(counts)
    stems = {}
    for path in paths:
        stem = path.stem
        if counts[folded(stem)] > 1:
            stem = base = f"{path.stem}-{path.suffix[1:]}"
            number = 1
            while folded(stem) in taken:
                number += 1
                stem = f"{base}-{number}"
            taken.add(folded(stem))
        stems[path] = stem
    return stems


def pair_name(content_stem: str, style_stem: str) -> str:
    name = f"{content_stem}__{style_stem}"
    return name if len(os.fsencode(name)) <= _LONGEST_NAME else f"{shortened(content_stem)}__{shortened(style_stem)}"


def shortened(stem: str) -> str:
    """A stem that takes at most half of a name. A hash stands for what is cut off."""
    data, most = os.fsencode(stem), _LONGEST_NAME // 2 - 1
    ending = f"~{hashlib.sha256(data).hexdigest()[:8]}"
    return stem if len(data) <= most else data[: most - len(ending)].decode(errors="ignore") + ending
