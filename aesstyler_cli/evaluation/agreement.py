"""How well a scorer agrees with people's ratings."""

from pathlib import Path
from typing import Any, NamedTuple

from scipy.stats import pearsonr, spearmanr

from aesstyler_cli.engine.scorer import Scorer
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.ratings import Rating


class Agreement(NamedTuple):
    report: dict[str, Any]
    ratings: list[float]
    scores: list[tuple[Path, float]]


def agreement(scorer: Scorer, ratings: list[Rating], table: Path, reporter: Reporter) -> Agreement:
    """On the test split if there is one, because the scorer may have been fitted on the rest."""
    chosen = [rating for rating in ratings if rating.test] or ratings
    by_path = dict(scorer.score_all(list(dict.fromkeys(rating.path for rating in chosen)), reporter))
    scored = [rating for rating in chosen if rating.path in by_path]
    true, predicted = [rating.score for rating in scored], [by_path[rating.path] for rating in scored]
    if len(scored) < 3 or len(set(true)) < 2 or len(set(predicted)) < 2:
        raise InputError(f"{table}: a correlation needs three readable pictures, with ratings and scores that differ")
    report = {
        "split": "test" if chosen[0].test else "all",
        "pictures": len(scored),
        "spearman": float(spearmanr(true, predicted).statistic),
        "pearson": float(pearsonr(true, predicted).statistic),
    }
    return Agreement(report, true, [(rating.path, by_path[rating.path]) for rating in scored])
