"""`aesstyler study-score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import Terminal, print_json, print_table


def study_score(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Tables of participant,question,first,second,third.")
    ],
    key: Annotated[
        Path | None, Option(help="The key from study-make. Without one, the tables name the methods.")
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the scores in this PNG, PDF or SVG file.")] = None,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Score a user study: 3, 2 and 1 points for the top three, or a preference rate between two methods."""
    from aesstyler_cli.evaluation import figures, plots
    from aesstyler_cli.io.files import check_outputs
    from aesstyler_cli.studies.answers import read_answers
    from aesstyler_cli.studies.keys import read_key
    from aesstyler_cli.studies.scoring import score_answers

    check_outputs([figures.plot_output(plot)], [*files, key], force)
    report = score_answers(read_answers(files, read_key(key) if key else None, Terminal()))
    scores, intervals = report["scores"], report["intervals"]
    if plot:
        plots.plot_study(report, plot)
    if as_json:
        print_json(report)
    else:
        spans = {method: "{:.3f} to {:.3f}".format(*span) if span else "-" for method, span in intervals.items()}
        print_table(
            ["method", "score" if report["measure"] == "points" else "preference rate", "95% interval"],
            [(m, f"{score:.3f}", spans[m]) for m, score in scores.items()],
        )
        print("\n{answers} answers from {participants} participant(s), on {questions} question(s)".format(**report))
