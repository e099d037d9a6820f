"""Tables of rated pictures: ours (`image,score,group,split`) and TAD66K's (`image,score`)."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, pstdev

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.tables import read_table

_SPREAD = 0.1  # a standard deviation of ratings, on the scorer's scale


@dataclass(frozen=True)
class Rating:
    name: str
    path: Path
    score: float
    group: str
    test: bool


def read_ratings(source: Path, images: Path | None = None) -> list[Rating]:
    """Read a table, or a folder with `ratings.csv` or with `train.csv` and `test.csv`. Scores are 0 to 1.

    With a `group` column, scores are standardised by each group's training rows and centred on 0.5.
    Without one they are ratings out of `scale_max`, or out of ten.
    """
    tables = [source]
    if source.is_dir():
        tables = [source / name for name in ("ratings.csv", "train.csv", "test.csv") if (source / name).is_file()]
    ratings = [
        _rating(row, table, line, images or table.parent)
        for table in tables
        for line, row in read_table(table, ("image", "score"))
    ]
    groups = defaultdict(list)
    for rating in ratings:
        if not rating.test:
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


def _rating(row: dict[str, str], table: Path, line: int, images: Path) -> Rating:
    try:
        score, top = (float(text.replace(",", ".")) for text in (row["score"], row.get("scale_max") or "10"))
    except ValueError as error:
        raise InputError(f"{table}, line {line}: the score '{row['score']}' or its scale is not a number") from error
    group = row.get("group", "").casefold()
    if not (math.isfinite(score) and top > 0 and (group or 0 <= score <= top)):
        raise InputError(f"{table}, line {line}: the score must be from 0 to {top:g}; add a scale_max column")
    test = (row.get("split") or table.stem).casefold() == "test"
    return Rating(row["image"], images / row["image"].replace("\\", "/"), score / top, group, test)
