"""`aesstyler score`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import Terminal, print_json, print_table
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.files import check_outputs, write_csv

if TYPE_CHECKING:
    from aesstyler_cli.io.ratings import Rating

_AGAINST = "Correlate with this table of image,score. Its pictures are beside it, or in the FOLDER."
_PLOT = "Draw the scores' distribution, or ratings against scores, in this PNG, PDF or SVG file."


def score(
    pictures: Annotated[
        list[str] | None, Argument(metavar="PICTURE|FOLDER...", help="Subfolders are read too.")
    ] = None,
    against: Annotated[Path | None, Option(help=_AGAINST)] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    as_json: options.Json = False,
    plot: Annotated[Path | None, Option(help=_PLOT)] = None,
    gallery: Annotated[Path | None, Option(help="Draw the highest and lowest pictures in this picture or PDF.")] = None,
    force: options.Force = False,
    scorer: options.ScorerFile = None,
    device: options.Device = None,
) -> None:
    """Score pictures' beauty, from 0 to 1, or test a scorer against people's ratings."""
    from aesstyler_cli.evaluation import figures

    if as_csv and as_json:
        raise InputError("choose one of --csv and --json")
    if not (pictures or against):
        raise BadParameter("name pictures or folders to score, or ratings to test --against")
    terminal, outputs = Terminal(), [figures.plot_output(plot), figures.gallery_output(gallery)]

    from aesstyler_cli.engine.scorer import Scorer
    from aesstyler_cli.evaluation import galleries, plots

    if against:
        from aesstyler_cli.evaluation.agreement import agreement

        ratings = _ratings(against, pictures or [])
        check_outputs(outputs, [against, scorer, *(rating.path for rating in ratings)], force)
        report, true, scored = agreement(Scorer(scorer, device), ratings, against, terminal)
        scores = [(str(path), value) for path, value in scored]
        if plot:
            plots.plot_agreement(true, [value for _, value in scores], report, plot)
    else:
        paths = _as_given(pictures or [])
        check_outputs(outputs, [*paths, scorer], force)
        scores = list(Scorer(scorer, device).score_all(paths, terminal))
        if plot and scores:
            plots.plot_scores([value for _, value in scores], plot)
    if gallery and scores:
        galleries.write_gallery(galleries.extremes(scores), gallery)

    # Printing comes last, since a closed pipe ends the command.
    if as_json:
        print_json(report if against else [{"path": path, "score": value} for path, value in scores])
    elif as_csv and against:
        write_csv(sys.stdout, [("path", "score", "rating"), *((*row, r) for row, r in zip(scores, true, strict=True))])
    elif as_csv:
        write_csv(sys.stdout, [("path", "score"), *scores])
    elif against:
        print_table(["figure", "value"], report.items())
    elif scores:
        print_table(["path", "score"], [(path, f"{value:.3f}") for path, value in scores])
    terminal.finish()


def _as_given(pictures: list[str]) -> list[str]:
    from aesstyler_cli.io.collections import find_pictures, without_figures

    return [
        given if path == Path(given) else os.path.join(given, path.relative_to(given))  # noqa: PTH118 (keeps ./)
        for given in pictures
        for path in without_figures(find_pictures(Path(given)))
    ]


def _ratings(table: Path, folders: list[str]) -> list[Rating]:
    from aesstyler_cli.io.ratings import read_ratings

    if len(folders) > 1 or not all(Path(folder).is_dir() for folder in folders):
        raise InputError(f"{table}: says which pictures to score; name at most the one folder that holds them")
    return read_ratings(table, Path(folders[0]) if folders else None, training=False)
