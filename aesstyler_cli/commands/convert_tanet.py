"""`aesstyler convert-tanet`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import say


def convert_tanet(
    official: Annotated[Path, Argument(help="The official file, such as SRCC_513_LCC_531_MSE_016.pth.")],
    out: Annotated[Path, Option("--out", "-o", help="The file to write.")] = Path("scorer.safetensors"),
    force: options.Force = False,
) -> None:
    """Convert the official TANet checkpoint for TAD66K into a scorer."""
    from aesstyler_cli.engine.scorer import convert_official

    convert_official(official, out, force)
    say(f"Wrote {out}")
