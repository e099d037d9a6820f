"""`aesstyler build-codebook`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import Terminal, say

_ENTRIES = "At most so many entries, of 160 KB each (default: one for every 8 works, up to 64)."


def build_codebook(
    collection: Annotated[Path, Argument(help="A folder of artworks; subfolders are read too.")],
    out: Annotated[Path, Option("--out", "-o", help="The file to write.")] = Path("codebook.safetensors"),
    entries: Annotated[int | None, Option(min=1, max=4096, help=_ENTRIES)] = None,
    force: options.Force = False,
    model: options.Model = None,
    scorer: options.ScorerFile = None,
    device: options.Device = None,
) -> None:
    """Build an aesthetic codebook from the most beautiful works of a collection."""
    from aesstyler_cli.engine import codebooks
    from aesstyler_cli.engine.scorer import Scorer
    from aesstyler_cli.io.checkpoints import load_checkpoint

    encoder = load_checkpoint(model, "generator", "encoder")
    count = codebooks.build_codebook(collection, out, encoder, Scorer(scorer, device), entries, Terminal(), force)
    say(f"Wrote {out}, with {count} entries")
