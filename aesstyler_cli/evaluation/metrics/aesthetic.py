"""TANet's score of the result."""

from aesstyler_cli.engine.scorer import Scorer
from aesstyler_cli.evaluation.metrics.base import Metric, Picture, Statistics
from aesstyler_cli.evaluation.networks import Networks
from aesstyler_cli.evaluation.report import Column


class Aesthetic(Metric):
    columns = (Column("aesthetic", "Aesthetic score", "higher", "aesthetic", (0, 1)),)

    def __init__(self, networks: Networks) -> None:
        self.scorer = Scorer(networks.weights.get("scorer"), networks.device)

    def features(self, picture: Picture) -> float:
        return self.scorer.score(picture.whole)

    def statistics(self, result: float, reference: float, artist: str) -> Statistics:
        return {"aesthetic": result}
