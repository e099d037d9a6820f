"""The command line: options in, Rich out. Commands import torch only once they run."""

import atexit
import gc
import sys
import warnings
from collections.abc import Callable

from typer import Typer

from aesstyler_cli.commands import (
    build_codebook,
    convert_tanet,
    deceive,
    enhancement,
    evaluate,
    retrieve,
    score,
    study_make,
    study_score,
    stylize,
    train,
)
from aesstyler_cli.commands.terminal import say
from aesstyler_cli.errors import InputError

app = Typer(
    help="Paint any photo in the style of any artwork, and measure the results.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PANELS: dict[str, list[Callable[..., None]]] = {
    "Pictures": [stylize.stylize, score.score],
    "Measurements": [deceive.deceive, evaluate.evaluate, retrieve.retrieve, enhancement.enhancement],
    "User studies": [study_make.study_make, study_score.study_score],
    "Weights": [build_codebook.build_codebook, convert_tanet.convert_tanet],
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(train.app, name="train", rich_help_panel="Weights")


def main() -> None:
    # Searching all of torch's objects for cycles, while it loads and again at exit, is a third of a short command.
    gc.set_threshold(5000, 20, 1000)
    atexit.register(gc.freeze)
    warnings.filterwarnings("ignore", module="PIL")  # odd metadata, and sizes that the reader refuses itself
    try:
        app(prog_name="aesstyler")
    except (InputError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
