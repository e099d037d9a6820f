"""The command line: options in, Rich out. Commands import torch only once they run."""

import atexit
import gc
import io
import logging
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Annotated

from typer import Exit, Option, Typer

from aesstyler_cli import __version__
from aesstyler_cli.commands import (
    build_codebook,
    compare,
    convert_tanet,
    deceive,
    enhancement,
    evaluate,
    retrieve,
    score,
    study_make,
    study_score,
    styles,
    stylize,
    train,
)
from aesstyler_cli.commands.terminal import say
from aesstyler_cli.commands.usage import Command, Group
from aesstyler_cli.errors import InputError, is_out_of_memory

app = Typer(
    cls=Group,
    help="Paint any photo in the style of any artwork, and measure the results.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PANELS: dict[str, list[Callable[..., None]]] = {
    "Pictures": [stylize.stylize, styles.styles, score.score],
    "Measurements": [deceive.deceive, evaluate.evaluate, compare.compare, retrieve.retrieve, enhancement.enhancement],
    "User studies": [study_make.study_make, study_score.study_score],
    "Weights": [build_codebook.build_codebook, convert_tanet.convert_tanet],
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(cls=Command, rich_help_panel=panel)(command)
app.add_typer(train.app, name="train", rich_help_panel="Weights")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"aesstyler {__version__}")
        raise Exit


@app.callback()
def _common(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Options that come before the command."""


def main() -> None:
    _set_up_process()
    try:
        app(prog_name="aesstyler")
    except (InputError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        say("Error: there is not enough memory; close other programs, or try another --device")
        sys.exit(1)


def _set_up_process() -> None:
    """Settings that hold for the whole process, which the library must leave to the program that imports it."""
    from PIL import Image

    # Searching all of torch's objects for cycles, while it loads and again at exit, is a third of a short command.
    gc.set_threshold(5000, 20, 1000)
    atexit.register(lambda: None if "triton" in sys.modules else gc.freeze())  # Triton would report leaks
    Image.MAX_IMAGE_PIXELS = None  # the reader has a limit of its own, above what 200 MP phones take
    warnings.filterwarnings("ignore", module="PIL")  # odd metadata, which the reader passes over
    logging.getLogger("tifffile").disabled = True  # the same
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinding removes any draft
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # a Windows redirect would use a code page
