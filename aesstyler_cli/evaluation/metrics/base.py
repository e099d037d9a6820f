"""What a metric is: features of each picture, statistics of each pair, and values of the whole set."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from PIL import Image

from aesstyler_cli.evaluation.networks import Networks
from aesstyler_cli.evaluation.report import Column
from aesstyler_cli.io.pictures import Source

Statistics = dict[str, Any]


class Picture(NamedTuple):
    whole: Image.Image  # for networks that have a size of their own
    small: Image.Image  # at the measuring size


class Metric:
    """A column's value is the mean of the statistic that has its key, unless `values` gives it."""

    against: Literal["content", "style"] = "style"  # a result must be aligned with its content, but not with its style
    columns: Sequence[Column]
    artists: Collection[str] = ()  # those whom it can recognise

    def __init__(self, networks: Networks) -> None:
        self.networks = networks

    def features(self, picture: Picture) -> Any:
        return None

    def statistics(self, result: Any, reference: Any, artist: str) -> Statistics:
        """From the features of a result and of what it is measured `against`. `artist` is the style's."""
        return {}

    def values(self, pairs: Sequence[Statistics], known: Mapping[str, float]) -> dict[str, float | None]:
        """The figures that are not means. `known` holds those of the metrics before this one."""
        return {}

    def remarks(self, styles: Sequence[tuple[Source, str]]) -> list[str]:
        """What a table's caption must say about these styles, each with its artist."""
        return []


def published(column: Column, networks: Networks, *names: str) -> Column:
    """A published metric is defined by its weights too. On weights that the user names, it gets another name."""
    if not any(name in networks.weights for name in names):
        return column
    return column._replace(key=f"{column.key}_custom", title=f"{column.title} (custom weights)")
