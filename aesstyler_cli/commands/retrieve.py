"""`aesstyler retrieve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import Terminal, print_json, print_table, say
from aesstyler_cli.errors import InputError


def retrieve(
    styles: Annotated[
        list[Path], Argument(metavar="STYLE...", help="Artworks, folders of them, or bundled styles' names.")
    ],
    collection: Annotated[
        Path | None, Option(help="The folder that the codebook was built from; draws a sheet.")
    ] = None,
    out: Annotated[
        Path | None, Option("--out", "-o", help="The sheet, as a picture or PDF (default: retrieved.png).")
    ] = None,
    as_json: options.Json = False,
    force: options.Force = False,
    model: options.Model = None,
    scorer: options.ScorerFile = None,
    codebook: options.CodebookFile = None,
    device: options.Device = None,
) -> None:
    """Show which codebook entry each style retrieves, with both scores."""
    from aesstyler_cli import Scorer, Stylizer
    from aesstyler_cli.evaluation import aesthetics, galleries
    from aesstyler_cli.evaluation.figures import gallery_output
    from aesstyler_cli.io.collections import find_pictures, without_figures
    from aesstyler_cli.io.files import check_outputs
    from aesstyler_cli.io.named_styles import find_style

    if out and not collection:
        raise InputError(f"{out}: needs --collection, because a codebook holds no pictures")
    paths = [path for style in styles for path in without_figures(find_pictures(find_style(style)))]
    sheet = out or Path("retrieved.png")
    if collection:
        check_outputs([gallery_output(sheet)], [*paths, *without_figures(find_pictures(collection))], force)
    terminal = Terminal()
    rows = aesthetics.retrievals(paths, Stylizer(model, scorer, codebook, device), Scorer(scorer, device), terminal)
    if collection and rows:
        galleries.write_gallery(galleries.retrieved(rows, collection), sheet)
        say(f"Wrote {sheet}")
    if as_json:
        print_json(rows)
    else:
        print_table(["style", "score", "entry", "score"], [list(row.values())[:4] for row in rows])
    entries = len({row["entry"] for row in rows})
    higher = sum(row["higher"] for row in rows)
    say(f"{entries} different entries; {higher} of {len(rows)} score higher than their style")
    terminal.finish()
