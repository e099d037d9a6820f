"""Points and intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aesstyler_cli.studies.answers import Answer

_POINTS = (3, 2, 1)
_RESAMPLES = 1000


def score_answers(answers: Sequence[Answer]) -> dict[str, Any]:
    """Each method's mean points, best first, with 95% intervals from resampling participants."""
    people = {name: row for row, name in enumerate(sorted({answer.participant for answer in answers}))}
    methods = sorted({method for answer in answers for method in answer.shown or answer.ranking})
    column = {method: index for index, method in enumerate(methods)}
    points, asked = np.zeros((2, len(people), len(methods)))
    rows = np.array([people[answer.participant] for answer in answers])[:, None]
    ranked = np.array([[column[method] for method in answer.ranking] for answer in answers])
    shown = np.array([[column[method] for method in answer.shown or methods] for answer in answers])
    np.add.at(points, (rows, ranked), _POINTS)  # type: ignore[arg-type]
    np.add.at(asked, (rows, shown), 1)  # type: ignore[arg-type]

    # Participants who answered alike are drawn as one kind, which keeps a huge study quick.
    kinds, counts = np.unique(np.hstack([points, asked]), axis=0, return_counts=True)
    random = np.random.default_rng(0)
    draws = np.array([random.multinomial(len(people), counts / len(people)) @ kinds for _ in range(_RESAMPLES)])
    drawn_points, drawn_asked = np.hsplit(draws, 2)
    bounds = np.nanquantile(drawn_points / np.where(drawn_asked > 0, drawn_asked, np.nan), [0.025, 0.975], axis=0)
    means = points.sum(0) / asked.sum(0)
    order = np.argsort(-means, kind="stable")
    return {
        "scores": {methods[i]: float(means[i]) for i in order},
        "intervals": {methods[i]: bounds[:, i].tolist() if len(people) > 1 else None for i in order},
        "participants": len(people),
        "answers": len(answers),
    }
