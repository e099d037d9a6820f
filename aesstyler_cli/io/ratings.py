"""Tables of rated pictures: ours (`image,score,group,split`) and TAD66K's (`image,score`)."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, pstdev

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.names import folded
from aesstyler_cli.io.tables import read_table

_SPREAD = 0.1  # a standard deviation of ratings, on the scorer's scale
_TABLES = ("ratings.csv", "train.csv", "test.csv")
_FOLDERS = (".", "merge", "labels/merge")  # TAD66K keeps its tables in the last
_TRAINING, _VALIDATION = ("", "train", "training"), ("val", "valid", "validation", "dev")
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")


@dataclass(frozen=True)
class Rating:
    name: str
    path: Path
    score: float
    group: str
    split: str
    place: str  # its table and line

    @property
    def test(self) -> bool:
        return self.split == "test"

    @property
    def validation(self) -> bool:
        return self.split in _VALIDATION


def read_ratings(source: Path, images: Path | None = None, checked: bool = True, training: bool = True) -> list[Rating]:
    """Read a table, or a folder with `ratings.csv` or with `train.csv` and `test.csv`. Scores are 0 to 1.

    With a `group` column, scores are standardised by each group's rows outside the test split, and centred on 0.5.
    Without one they are ratings out of `scale_max`, or out of ten.
    `checked=False` takes every row as it stands, for a run that an earlier release began with them.
    `training=False` also takes a table that holds only a test split.
    """
    ratings = [
        _rating(row, table, line, images or table.parent, checked)
        for table in _tables(source)
        for line, row in read_table(table, ("image", "score"))
        if not (checked and row["image"].casefold().rstrip(":") in _SUMMARIES)
    ]
    if checked:
        _check_together(ratings)
    groups = defaultdict(list)
    only_test = not training and all(rating.test for rating in ratings)
    for rating in ratings:
        if only_test or not rating.test:
            groups[rating.group].append(rating.score)
    if not groups:
        raise InputError(f"{source}: has no training ratings; give a CSV file with the columns image,score")
    if unknown := {rating.group for rating in ratings} - set(groups):
        raise InputError(f"{source}: the group '{min(unknown)}' has no training ratings to standardise it by")
    scales = {group: (fmean(scores), pstdev(scores) or 1) for group, scores in groups.items()}
    return [
        replace(r, score=0.5 + _SPREAD * (r.score - scales[r.group][0]) / scales[r.group][1]) if r.group else r
        for r in ratings
    ]


def _tables(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    found = ([source / folder / name for name in _TABLES if (source / folder / name).is_file()] for folder in _FOLDERS)
    return next(filter(None, found), [])


def _rating(row: dict[str, str], table: Path, line: int, images: Path, checked: bool) -> Rating:
    place = f"{table}, line {line}"
    try:
        score, top = (float(text.replace(",", ".")) for text in (row["score"], row.get("scale_max") or "10"))
    except ValueError:
        score = top = math.nan
    if not math.isfinite(score + top):
        raise InputError(f"{place}: the score '{row['score']}' or its scale is not a number")
    group = row.get("group", "")
    group = folded(" ".join(group.split())).rstrip(".") if checked else group.casefold()
    if not (top > 0 and (group or 0 <= score <= top)):
        raise InputError(f"{place}: the score must be from 0 to {top:g}; add a scale_max column")
    split = row.get("split", "").casefold() or ("test" if table.stem.casefold() == "test" else "")
    return Rating(row["image"], images / row["image"].replace("\\", "/"), score / top, group, split, place)


def _check_together(ratings: list[Rating]) -> None:
    """Refuse rows that are sound alone, but would spoil the training or its figures."""
    grouped, with_suffixes = any(r.group for r in ratings), any(r.path.suffix for r in ratings)
    first: dict[Path, Rating] = {}
    for rating in ratings:
        earlier = first.setdefault(rating.path, rating)
        if not rating.name or (with_suffixes and not rating.path.suffix and not rating.path.is_file()):
            cause = f"'{rating.name}' names no picture; remove the row if it is a summary"
        elif rating.split not in (*_TRAINING, *_VALIDATION, "test"):
            cause = f"the split '{rating.split}' must be train, val or test"
        elif grouped and not rating.group:
            cause = "has no group, so its score would not be on the others' scale; give every row a group"
        elif (earlier.test, earlier.validation) != (rating.test, rating.validation):
            cause = f"{rating.name} is also in another split ({earlier.place}); keep it in one"
        else:
            continue
        raise InputError(f"{rating.place}: {cause}")
