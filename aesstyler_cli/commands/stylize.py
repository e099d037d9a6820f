"""`aesstyler stylize`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import Terminal, print_json, say
from aesstyler_cli.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

    from aesstyler_cli import PreparedStyle

_LOOK = "The look"


def _numbers(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError as error:
        raise InputError(f"--weights {text}: needs numbers with commas between, such as 2,1") from error


def stylize(
    content: Annotated[Path, Argument(help="A photo, or a folder of photos.")],
    style: Annotated[Path, Argument(help="An artwork, or a folder of artworks.")],
    out: Annotated[
        str | None,
        Option(
            "--out",
            "-o",
            metavar="PATH",
            help="A file, or a folder for CONTENT__STYLE.png (default: this one).",
        ),
    ] = None,
    strength: Annotated[float, Option(help="From 0 (the photo) to 2 (the boldest).", rich_help_panel=_LOOK)] = 1.0,
    keep_color: Annotated[
        bool, Option("--keep-color", help="Keep the photo's colours.", rich_help_panel=_LOOK)
    ] = False,
    style_scale: Annotated[float, Option(help="The marks' size, from 0.25 to 4.", rich_help_panel=_LOOK)] = 1.0,
    size: Annotated[
        int | None,
        Option(help="The result's long side in pixels (default: the photo's).", rich_help_panel=_LOOK),
    ] = None,
    blend: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A further style; repeatable.", rich_help_panel=_LOOK)
    ] = None,
    weights: Annotated[
        str | None,
        Option(metavar="W,W", help="The weights of STYLE and each --blend.", rich_help_panel=_LOOK),
    ] = None,
    mask: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="White where STYLE paints; again for each --blend.", rich_help_panel=_LOOK),
    ] = None,
    refine: Annotated[
        int, Option(help="Optimisation steps, such as 30. Downloads VGG-16 once.", rich_help_panel=_LOOK)
    ] = 0,
    grid: Annotated[bool, Option("--grid", help="Draw one sheet of contents by styles (default: grid.png).")] = False,
    skip_existing: Annotated[bool, Option("--skip-existing", help="Leave results that are already there.")] = False,
    as_json: options.Json = False,
    model: options.Model = None,
    scorer: options.ScorerFile = None,
    codebook: options.CodebookFile = None,
    vgg: options.VGGFile = None,
    device: options.Device = None,
) -> None:
    """Paint a photo in the style of an artwork."""
    from aesstyler_cli.io.pictures import write_picture
    from aesstyler_cli.io.plans import plan_grid, plan_results

    others = [*(blend or []), *(mask or []), model, scorer, codebook, vgg]
    sheet = Path(out or "grid.png")
    plan = plan_grid(content, style, sheet, others) if grid else plan_results(content, style, out, others)

    from aesstyler_cli.engine import folders
    from aesstyler_cli.engine.stylizer import Stylizer, check_controls
    from aesstyler_cli.io.reports import SILENT

    check_controls(strength, size, refine, style_scale)
    shares, terminal = _numbers(weights), Terminal()
    stylizer = Stylizer(model, scorer, codebook, device, vgg)
    prepare = partial(stylizer.prepare, style_scale=style_scale)
    further = [prepare(path) for path in blend or []]

    def paint(photo: "Image", first: "PreparedStyle") -> "Image":
        return stylizer.stylize(
            photo,
            [first, *further],
            strength=strength,
            keep_color=keep_color,
            size=size,
            weights=shares,
            mask=mask,
            refine=refine,
            reporter=terminal,
        )

    reporter = terminal if content.is_dir() or style.is_dir() else SILENT
    if grid:
        write_picture(folders.draw_grid(plan, prepare, paint, reporter), sheet)
        written = [sheet]
    else:
        outputs = {pair: path for pair, path in plan.outputs.items() if not (skip_existing and path.exists())}
        written = list(folders.write_results(outputs, prepare, paint, reporter))
    say(f"Wrote {written[0] if len(written) == 1 else f'{len(written)} pictures'}")
    if as_json:
        print_json([str(path) for path in written])
    terminal.finish()
