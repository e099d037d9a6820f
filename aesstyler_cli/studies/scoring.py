"""Points, preference rates and their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aesstyler_cli.evaluation.intervals import mean_interval
from aesstyler_cli.studies.answers import Answer

_POINTS = {3: (3, 2, 1), 2: (1, 0)}  # by the places ranked; a forced choice's mean is its preference rate


def score_answers(answers: Sequence[Answer]) -> dict[str, Any]:
    """Each method's mean points, best first, with 95% intervals from resampling participants and questions."""
    methods = sorted({method for answer in answers for method in answer.shown or answer.ranking})
    column, awards = {method: index for index, method in enumerate(methods)}, _POINTS[len(answers[0].ranking)]
    rows = np.arange(len(answers))[:, None]
    points = np.full((len(answers), len(methods)), np.nan)  # NaN where a question did not show the method
    points[rows, [[column[method] for method in answer.shown or methods] for answer in answers]] = 0
    points[rows, [[column[method] for method in answer.ranking] for answer in answers]] = awards
    people, questions = (np.unique([answer[side] for answer in answers], return_inverse=True)[1] for side in (0, 1))

    scores, intervals = {}, {}
    for index in np.argsort(-np.nanmean(points, 0), kind="stable"):
        shown = ~np.isnan(points[:, index])
        own, sides = points[shown, index], (people[shown], questions[shown])
        scores[methods[index]] = float(own.mean())
        intervals[methods[index]] = mean_interval(own, sides, (0, awards[0]), counted=True) if people.any() else None
    return {
        "scores": scores,
        "intervals": intervals,
        "participants": int(people.max()) + 1,
        "answers": len(answers),
        "questions": int(questions.max()) + 1,
        "measure": "points" if len(awards) == 3 else "preference",
    }
