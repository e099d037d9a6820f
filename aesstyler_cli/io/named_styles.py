"""The styles that come with AesStyler. `styles/styles.json` describes and credits them."""

import json
import os
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import NamedTuple

from aesstyler_cli.errors import InputError
from aesstyler_cli.io import kinds
from aesstyler_cli.io.artists import artist_name, without_accents
from aesstyler_cli.io.pictures import SUFFIXES

FOLDER = Path(__file__).parent.parent / "styles"


class NamedStyle(NamedTuple):
    name: str
    medium: str
    credit: str

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.name}.webp"


@cache
def named_styles() -> dict[str, NamedStyle]:
    return {entry["name"]: NamedStyle(**entry) for entry in json.loads((FOLDER / "styles.json").read_bytes())}


def find_style[T](source: T) -> T | Path:
    """A bundled style's file, if `source` is its name and no file or folder of artworks has that name."""
    if not isinstance(source, str | os.PathLike):
        return source
    path = Path(source)
    name = without_accents(artist_name(str(path)))  # "Night Café" is night-cafe
    if name in named_styles() and not (path.is_file() or _holds_artworks(path)):
        return named_styles()[name].path
    if not path.exists():
        near = get_close_matches(path.stem.casefold(), named_styles(), n=1)
        hint = f"did you mean {near[0]}?" if near else "`aesstyler styles` lists the bundled ones"
        raise InputError(f"{path}: no such file, folder or style; {hint}")
    return path


def _holds_artworks(folder: Path) -> bool:
    """After `stylize photos mosaic -o mosaic`, the folder `mosaic` holds results, and the name is still the style's."""
    return any(path.suffix.lower() in SUFFIXES and not kinds.picture_mark(path) for path in folder.rglob("*"))
