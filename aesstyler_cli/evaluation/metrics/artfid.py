"""ArtFID (Wright and Ommer 2022): (1 + LPIPS to the contents) x (1 + FID to the styles)."""

from collections.abc import Mapping, Sequence

from aesstyler_cli.evaluation.metrics.base import Metric, Statistics, published
from aesstyler_cli.evaluation.networks import Networks
from aesstyler_cli.evaluation.report import Column


class ArtFID(Metric):
    """With plain FID, as StyleID reports it, and with FID at infinitely many samples, as its authors do."""

    def __init__(self, networks: Networks) -> None:
        self.columns = [
            published(Column(key, title, "lower", "artfid", optional=key != "artfid"), networks, "alexnet", "inception")
            for key, title in (("artfid", "ArtFID"), ("artfid_inf", "ArtFID∞"))
        ]

    def values(self, pairs: Sequence[Statistics], known: Mapping[str, float]) -> dict[str, float | None]:
        parts = {key.removesuffix("_custom"): value for key, value in known.items()}
        return {
            column.key: (1 + parts["lpips"]) * (1 + parts[fid]) if fid in parts else None
            for column, fid in zip(self.columns, ("fid", "fid_inf"), strict=True)
        }
