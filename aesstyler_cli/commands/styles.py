"""`aesstyler styles`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.painting import paint
from aesstyler_cli.commands.terminal import print_json, print_table
from aesstyler_cli.errors import InputError

_PREVIEW = {"size": 480}  # a little above a cell of the sheet, so that the marks stay crisp


def styles(
    photo: Annotated[Path | None, Argument(metavar="[PHOTO]", help="Draw this photo in every style.")] = None,
    out: Annotated[str | None, Option("--out", "-o", metavar="FILE", help="The sheet (default: styles.png).")] = None,
    force: options.Force = False,
    as_json: options.Json = False,
    device: options.Device = None,
) -> None:
    """List the bundled styles, or try a photo in all of them."""
    from aesstyler_cli.io.named_styles import named_styles
    from aesstyler_cli.io.plans import Destination

    bundled = list(named_styles().values())
    if photo:
        to = Destination(out, grid=True, force=force, sheet_name="styles")
        paint([photo], [style.path for style in bundled], to, _PREVIEW, {}, device, as_json)
    elif out:
        raise InputError(f"{out}: a sheet needs a photo, as in `aesstyler styles photo.jpg -o {out}`")
    elif as_json:
        print_json([style._asdict() | {"path": str(style.path)} for style in bundled])
    else:
        print_table(["name", "medium", "credit"], bundled, justify="left")
