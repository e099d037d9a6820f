"""Plots, sized for a paper's column or page."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from aesstyler_cli.io.files import atomic, check_suffix

_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}


def check_format(path: Path | None) -> None:
    check_suffix(path, (".png", ".pdf", ".svg"))


def _text(name: str) -> str:
    return name.replace("$", r"\$")  # two dollars would start a formula


@contextmanager
def _axes(path: Path, size: tuple[float, float], columns: int = 1) -> Iterator[Any]:
    from matplotlib import style  # slow to import
    from matplotlib.figure import Figure

    with style.context(["tableau-colorblind10", _STYLE]):
        figure = Figure(size, layout="constrained")
        yield figure.subplots(1, columns)
        with atomic(path) as draft:
            figure.savefig(draft, format=path.suffix[1:].lower(), dpi=300)


def plot_scores(scores: Sequence[float], path: Path) -> None:
    mean, deviation = np.mean(scores), np.std(scores)
    with _axes(path, (3.6, 2.6)) as axes:
        _, edges, _ = axes.hist(
            scores,
            bins=min(40, len(scores)),
            edgecolor="white",
            linewidth=0.3,
            label=f"{len(scores):,} pictures",
        )
        if deviation > 0:
            x = np.linspace(edges[0], edges[-1], 200)
            density = np.exp(-(((x - mean) / deviation) ** 2) / 2) / (deviation * np.sqrt(2 * np.pi))
            axes.plot(
                x,
                density * len(scores) * (edges[1] - edges[0]),
                label=f"Gaussian, {mean:.3f} ± {deviation:.3f}",
            )
        axes.set(xlabel="Aesthetic score", ylabel="Pictures", ylim=(0, 1.25 * axes.get_ylim()[1]))
        axes.legend(loc="upper left")


def plot_losses(rows: Sequence[Mapping[str, Any]], network: str, path: Path) -> None:
    """The classic loss spreads over orders of magnitude, and the balanced one does not."""
    methods = list(dict.fromkeys(row["method"] for row in rows))
    classic = [max(row["classic"], 1e-12) for row in rows]
    bins = {
        "classic": np.geomspace(min(classic) / 1.2, max(classic) * 1.2, 36),
        "balanced": np.linspace(0, 1, 41),
    }
    with _axes(path, (7, 2.6), columns=2) as panels:
        for axes, (name, edges) in zip(panels, bins.items(), strict=True):
            values = [[max(row[name], edges[0]) for row in rows if row["method"] == method] for method in methods]
            lines = [axes.stairs(np.histogram(own, edges)[0], edges, linewidth=1.4) for own in values]
            axes.set(xlabel=f"{name.capitalize()} style loss ({network})", ylabel="Pairs")
        panels[0].set_xscale("log")
        panels[1].legend(lines, [_text(method) for method in methods])


def plot_study(scores: Mapping[str, float], intervals: Mapping[str, Sequence[float] | None], path: Path) -> None:
    with _axes(path, (3.6, 0.7 + 0.32 * len(scores))) as axes:
        for place, (method, score) in enumerate(scores.items()):
            low, high = intervals[method] or (score, score)
            axes.barh(place, score, 0.65, color="C4")
            axes.plot([low, high], [place, place], "|-", color="black", linewidth=1)
            axes.annotate(f"{score:.2f}", (high, place), (4, 0), textcoords="offset points", va="center")
        axes.set_yticks(range(len(scores)), [_text(method) for method in scores])
        axes.set(
            xlabel="Mean points, with 95% intervals",
            xlim=(0, 3.3),
            xticks=range(4),
            ylim=(len(scores) - 0.5, -0.5),
        )
