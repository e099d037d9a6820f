"""Plots of scores, losses and studies."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from aesstyler_cli.evaluation.figures import COLUMN, PAGE, as_text, drawing, plot_output, show

if TYPE_CHECKING:
    from PIL import Image

Row = Mapping[str, Any]
_EXAMPLES = 6  # results along each loss's axis


def plot_scores(scores: Sequence[float], path: Path) -> None:
    mean, deviation = np.mean(scores), np.std(scores)
    with drawing(plot_output(path), (COLUMN, 2.6)) as figure:
        axes = figure.subplots()
        label = f"{len(scores):,} pictures"
        _, edges, _ = axes.hist(scores, bins=min(40, len(scores)), edgecolor="white", linewidth=0.3, label=label)
        if deviation > 0:
            x = np.linspace(edges[0], edges[-1], 200)
            density = np.exp(-(((x - mean) / deviation) ** 2) / 2) / (deviation * np.sqrt(2 * np.pi))
            axes.plot(x, density * len(scores) * (edges[1] - edges[0]), label=f"Gaussian, {mean:.3f} ± {deviation:.3f}")
        axes.set(xlabel="Aesthetic score", ylabel="Pictures", ylim=(0, 1.25 * axes.get_ylim()[1]))
        axes.legend(loc="upper left")


def plot_agreement(ratings: Sequence[float], scores: Sequence[float], report: Row, path: Path) -> None:
    with drawing(plot_output(path), (COLUMN, COLUMN)) as figure:
        axes = figure.subplots()
        axes.scatter(ratings, scores, 8, alpha=0.6, linewidths=0, rasterized=True)
        ends = min(*ratings, *scores), max(*ratings, *scores)
        axes.plot(ends, ends, color="grey", linewidth=0.8)
        axes.set(xlabel="People's rating", ylabel="Predicted score", aspect="equal")
        axes.set_title("Spearman {spearman:.3f}, Pearson {pearson:.3f}, n = {pictures:,}".format(**report), fontsize=9)


def plot_losses(
    rows: Sequence[Row], pictures: Callable[[Row], Sequence[Image.Image]], network: str, path: Path
) -> None:
    """The classic loss follows its bounds over orders of magnitude, and the balanced one does not.

    `pictures` gives a row's result and its style.
    """
    methods = list(dict.fromkeys(row["method"] for row in rows))
    classic = [row["classic"] for row in rows if row["classic"] > 0] or [1.0]
    bins = {
        "classic": np.geomspace(min(classic) / 1.2, max(classic) * 1.2, 31),
        "balanced": np.linspace(0, min(1, 1.1 * max(row["balanced"] for row in rows) + 0.01), 31),
    }
    with drawing(plot_output(path), (PAGE, 5.2)) as figure:
        grid = figure.add_gridspec(4, 2, width_ratios=(2, 1), height_ratios=(1.35, 1, 1.35, 1))
        for top, (name, edges) in zip((0, 2), bins.items(), strict=True):
            axes = figure.add_subplot(grid[top + 1, 0], xscale="log" if name == "classic" else "linear")
            values = [[max(row[name], edges[0]) for row in rows if row["method"] == method] for method in methods]
            lines = [axes.stairs(np.histogram(own, edges)[0], edges, linewidth=1.2) for own in values]
            axes.set(xlabel=f"{name.capitalize()} style loss ({network})", ylabel="Pairs", xlim=edges[[0, -1]])
            axes.locator_params("y", integer=True, nbins=3)
            _examples(figure.add_subplot(grid[top, 0]), axes, rows, name, pictures)
        _bounds(figure.add_subplot(grid[:2, 1]), rows)
        key = figure.add_subplot(grid[2:, 1])
        key.legend(lines, [as_text(method) for method in methods], loc="center")
        key.set_axis_off()


def _examples(
    strip: Any, axes: Any, rows: Sequence[Row], loss: str, pictures: Callable[[Row], Sequence[Image.Image]]
) -> None:
    """Results from the lowest loss to the highest, each with a line to its place on the axis."""
    from matplotlib.patches import ConnectionPatch

    ranked = sorted(rows, key=lambda row: row[loss])
    chosen = [ranked[index] for index in np.unique(np.linspace(0, len(ranked) - 1, _EXAMPLES).round().astype(int))]
    strip.set_axis_off()
    for height, label in ((0.75, "Result"), (0.25, "Style")):
        strip.text(-0.01, height, label, rotation=90, ha="right", va="center", transform=strip.transAxes)
    for place, row in enumerate(chosen):
        middle, value = (place + 0.5) / len(chosen), max(row[loss], axes.get_xlim()[0])
        for bottom, image in zip((0.51, 0), pictures(row), strict=True):
            show(strip.inset_axes((middle - 0.5 / _EXAMPLES, bottom, 1 / _EXAMPLES, 0.49)), image)
        line = ConnectionPatch((middle, 0), (value, 0), strip.transAxes, axes.transData, color="grey", linewidth=0.5)
        line.set_in_layout(False)
        axes.figure.add_artist(line)
        axes.plot(value, 0, "o", color="black", markersize=3, clip_on=False)


def _bounds(axes: Any, rows: Sequence[Row]) -> None:
    positive = [row for row in rows if row["classic"] > 0 and row["lower"] > 0]
    classic = [row["classic"] for row in positive]
    for bound, marker, colour in (("upper", "^", "C5"), ("lower", "v", "C3")):
        values = [row[bound] for row in positive]
        axes.scatter(classic, values, 8, colour, marker, linewidths=0, label=f"{bound} bound", rasterized=True)
    axes.plot(sorted(classic), sorted(classic), color="black", linewidth=0.8, label="the loss")
    scale = "log" if positive else "linear"
    axes.set(xscale=scale, yscale=scale, xlabel="Classic style loss")
    axes.legend(loc="lower right", fontsize=7, handlelength=1)


def plot_study(report: Row, path: Path) -> None:
    scores, preference = report["scores"], report["measure"] == "preference"
    with drawing(plot_output(path), (COLUMN, 0.7 + 0.32 * len(scores))) as figure:
        axes = figure.subplots()
        for place, (method, score) in enumerate(scores.items()):
            low, high = report["intervals"][method] or (score, score)
            axes.barh(place, score, 0.65, color="C4")
            axes.plot([low, high], [place, place], "|-", color="black", linewidth=1)
            axes.annotate(f"{score:.2f}", (high, place), (4, 0), textcoords="offset points", va="center")
        axes.set_yticks(range(len(scores)), [as_text(method) for method in scores])
        ticks = [0, 0.5, 1] if preference else [0, 1, 2, 3]
        label = f"{'Preference rate' if preference else 'Mean points'}, with 95% intervals"
        axes.set(xlabel=label, xlim=(0, 1.1 * ticks[-1]), xticks=ticks, ylim=(len(scores) - 0.5, -0.5))
        if preference:
            axes.axvline(0.5, color="grey", linewidth=0.8, linestyle=":")
