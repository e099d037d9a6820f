"""What an evaluation finds: the typed results of `evaluate`."""

from dataclasses import dataclass
from math import inf
from typing import Any, Literal, NamedTuple

from aesstyler_cli.evaluation.intervals import Interval


class Column(NamedTuple):
    """One figure of a table."""

    key: str  # in JSON and CSV
    title: str  # in a paper
    better: Literal["higher", "lower"] | None
    metric: str  # the name that `--metrics` picks it by
    limits: Interval = (0, inf)
    is_rate: bool = False
    optional: bool = False  # tables leave it out where it has no value


class Estimate(NamedTuple):
    value: float
    interval: Interval | None  # 95%; None for one pair, and for a figure that is not a mean


Estimates = dict[str, Estimate | None]  # by column; None where nothing could be measured


@dataclass(frozen=True)
class Evaluation:
    methods: dict[str, Estimates]
    controls: dict[str, Estimates]  # "contents" and "styles", each measured as if it were the result
    reference: str
    differences: dict[str, Estimates]  # each other method less the reference, pair by pair
    rows: list[dict[str, Any]]  # one for each pair and method
    columns: list[Column]  # those that were asked for; estimates and rows also hold their by-products
    protocol: str  # a caption: what was measured, and at what size

    @property
    def pairs(self) -> int:
        return len(self.rows) // len(self.methods)

    def as_json(self) -> dict[str, dict[str, Any]]:
        """Only methods are at the top, so each one repeats the controls."""
        shared = {"controls": {name: _spelled(own) for name, own in self.controls.items()}, "protocol": self.protocol}
        differences = {name: {"from": self.reference} | _spelled(own) for name, own in self.differences.items()}
        return {
            method: {"pairs": self.pairs} | _spelled(own) | {"difference": differences.get(method)} | shared
            for method, own in self.methods.items()
        }


def _spelled(estimates: Estimates) -> dict[str, Any]:
    values: dict[str, Any] = {key: own and own.value for key, own in estimates.items()}
    return values | {"intervals": {key: own and own.interval for key, own in estimates.items()}}
