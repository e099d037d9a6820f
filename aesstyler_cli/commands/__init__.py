"""The command line: options in, Rich out. Commands import torch only once they run."""

import sys
import warnings

from typer import Typer

from aesstyler_cli.commands import build_codebook, train
from aesstyler_cli.commands.terminal import say
from aesstyler_cli.errors import InputError

app = Typer(
    help="Paint any photo in the style of any artwork, and measure the results.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(build_codebook.build_codebook)
app.add_typer(train.app, name="train")


def main() -> None:
    warnings.filterwarnings("ignore", module="PIL")  # odd metadata, and sizes that the reader refuses itself
    try:
        app(prog_name="aesstyler")
    except (InputError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
