"""`aesstyler enhancement`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import Terminal, print_json, print_table


def enhancement(
    artworks: Annotated[Path, Argument(help="A folder of artworks.")],
    count: Annotated[int, Option(min=1, help="How many to draw at random.")] = 1000,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    model: options.Model = None,
    scorer: options.ScorerFile = None,
    codebook: options.CodebookFile = None,
    device: options.Device = None,
) -> None:
    """Measure whether phase 1 raises the aesthetic scores of artworks."""
    from aesstyler_cli import Scorer, Stylizer
    from aesstyler_cli.evaluation import aesthetics
    from aesstyler_cli.io.collections import find_pictures, without_figures

    paths, stylizer = without_figures(find_pictures(artworks)), Stylizer(model, scorer, codebook, device)
    report = aesthetics.enhancement(paths, count, seed, stylizer, Scorer(scorer, device), Terminal())
    print_json(report) if as_json else print_table(["figure", "value"], report.items())
