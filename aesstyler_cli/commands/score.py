"""`aesstyler score`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import Terminal, print_json, print_table
from aesstyler_cli.errors import InputError
from aesstyler_cli.io import kinds
from aesstyler_cli.io.files import check_outputs, write_csv


def score(
    pictures: Annotated[list[str], Argument(metavar="PICTURE|FOLDER...", help="Subfolders are read too.")],
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    as_json: options.Json = False,
    plot: Annotated[Path | None, Option(help="Draw the scores' distribution in this PNG, PDF or SVG file.")] = None,
    gallery: Annotated[Path | None, Option(help="Draw the highest and lowest pictures in this file.")] = None,
    force: options.Force = False,
    scorer: options.ScorerFile = None,
    device: options.Device = None,
) -> None:
    """Score pictures' beauty, from 0 to 1."""
    from aesstyler_cli.evaluation import figures, galleries
    from aesstyler_cli.io.collections import find_pictures, without_figures
    from aesstyler_cli.io.pictures import check_format, write_picture

    if as_csv and as_json:
        raise InputError("choose one of --csv and --json")
    terminal = Terminal()
    paths = [
        given if path == Path(given) else os.path.join(given, path.relative_to(given))  # noqa: PTH118 (keeps ./)
        for given in pictures
        for path in without_figures(find_pictures(Path(given)))
    ]
    check_outputs([(plot, kinds.PLOT), (gallery, kinds.SHEET)], [*paths, scorer], force)
    figures.check_format(plot)
    check_format(gallery)

    from aesstyler_cli.engine.scorer import Scorer

    scores = list(Scorer(scorer, device).score_all(paths, terminal))
    if plot and scores:  # files come first, since whatever reads the table may stop early
        figures.plot_scores([value for _, value in scores], plot)
    if gallery and scores:
        write_picture(galleries.extremes(scores), gallery)
    if as_json:
        print_json([{"path": path, "score": value} for path, value in scores])
    elif as_csv:
        write_csv(sys.stdout, [("path", "score"), *scores])
    elif scores:
        print_table(["path", "score"], [(path, f"{value:.3f}") for path, value in scores])
    terminal.finish()
