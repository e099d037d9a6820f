"""`aesstyler compare`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import Terminal, say

_FIT = "For results of another shape than their content: compare on the centre crop, or undo their squashing."
FitOption = Annotated[str | None, Option(metavar="crop|stretch", help=_FIT)]
_PAIR = "Show this pair; repeatable. X and Y, from 0 to 1, place the crop (default: on the most detail)."


def compare(
    methods: options.Methods,
    content_dir: options.ContentDir = Path("coco"),
    style_dir: options.StyleDir = Path("wikiart"),
    out: Annotated[Path, Option("--out", "-o", help="A PDF, an SVG or a picture.")] = Path("comparison.pdf"),
    pair: Annotated[list[str] | None, Option(metavar="CONTENT__STYLE[@X,Y]", help=_PAIR)] = None,
    rows: Annotated[int, Option(min=1, max=30, help="How many pairs to draw at random, without --pair.")] = 3,
    seed: options.Seed = 0,
    zoom: Annotated[float, Option(min=1, max=32, help="How much the crops are enlarged; 1 draws none.")] = 3,
    fit: FitOption = None,
    force: options.Force = False,
) -> None:
    """Draw content, style and each method's result side by side, with enlarged crops."""
    from aesstyler_cli.evaluation.comparison import choose_rows, draw_comparison
    from aesstyler_cli.evaluation.figures import gallery_output
    from aesstyler_cli.evaluation.pairs import pairs_in_folders
    from aesstyler_cli.io.files import check_outputs

    pairs = pairs_in_folders(methods, content_dir, style_dir, Terminal())
    check_outputs([gallery_output(out)], pairs.files(), force)
    chosen = choose_rows(pairs, pair or [], rows, seed)
    draw_comparison(pairs, chosen, zoom, fit, out)
    say(f"Wrote {out}, with {', '.join(row.pair.name for row in chosen)}")
