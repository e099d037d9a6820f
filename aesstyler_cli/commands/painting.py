"""What `stylize` and `styles` share: from planning the outputs to saying what was written."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aesstyler_cli.commands.terminal import Terminal, print_json, say
from aesstyler_cli.errors import InputError

if TYPE_CHECKING:
    from aesstyler_cli.io.plans import Destination

# Torch and oneDNN each keep a compiled convolution for up to 1,024 shapes. A clip is repainted in boxes of ever new
# shapes, so memory would grow for minutes. They read these limits once for a process, when they first convolve.
_KERNEL_CACHES = {"LRU_CACHE_CAPACITY": "16", "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "16"}


def paint(
    contents: Sequence[Path],
    style: Path | Sequence[Path],
    to: Destination,
    controls: Mapping[str, Any],
    networks: Mapping[str, str | None],
    device: str | None,
    as_json: bool,
    blends: Sequence[Path] = (),
    masks: Sequence[Path] = (),
) -> None:
    from aesstyler_cli.io.inputs import PIPE, Files
    from aesstyler_cli.io.named_styles import find_style
    from aesstyler_cli.io.plans import plan_outputs
    from aesstyler_cli.io.saving import Saver

    if to.piped and (as_json or sys.stdout.isatty()):
        raise InputError("-o - writes a picture to standard output; redirect it to a file or a program, without --json")
    if PIPE in contents and sys.stdin.isatty():
        raise InputError("- reads a photo from standard input; pipe one in")
    files, terminal = Files(sys.stdin.buffer.read() if PIPE in contents else b""), Terminal()
    blends = [find_style(blend) for blend in blends]
    outputs = plan_outputs(contents, style, to, [*blends, *masks, *networks.values()], files, terminal)
    terminal.strict = len(outputs) * len(outputs[0].photos) * len(outputs[0].styles) == 1

    if moving := any(output.moving for output in outputs):
        for name, limit in _KERNEL_CACHES.items():
            os.environ.setdefault(name, limit)

    from aesstyler_cli.engine.folders import write_outputs  # torch loads only once the plan holds
    from aesstyler_cli.engine.jobs import PaintJob

    job = PaintJob(files, networks, device, controls, blends, masks, to.excerpt)
    saver = Saver(to, files, job.digest, job.clip_digest, sys.stdout.buffer if to.piped else None)
    written = list(write_outputs(outputs, job, saver, terminal))
    if not to.piped:
        what = "results" if moving else "pictures"
        say(f"Wrote {written[0] if len(written) == 1 else f'{len(written)} {what}'}")
    if as_json:
        print_json([str(path) for path in written])
    terminal.finish()
