"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_SOURCE = "a file, a run's folder or a Hugging Face repository (default: bundled)."
_WEIGHTS = "Weights and device"


def weights(what: str) -> object:
    return Option(help=what, metavar="FILE|REPO", rich_help_panel=_WEIGHTS)


Model = Annotated[str | None, weights(f"The generator: {_SOURCE}")]
ScorerFile = Annotated[str | None, weights(f"The aesthetic scorer: {_SOURCE}")]
CodebookFile = Annotated[str | None, weights(f"The codebook: {_SOURCE}")]
ClassifierFile = Annotated[str | None, weights(f"The artist classifier: dinov2 (a bundled second opinion), {_SOURCE}")]
Backbone = Annotated[str | None, weights("The classifier's ImageNet backbone (default: downloaded once).")]
VGGFile = Annotated[str | None, weights("VGG's ImageNet weights (default: downloaded once).")]
DINOFile = Annotated[str | None, weights("DINOv2-small's weights (default: downloaded once).")]
Device = Annotated[
    str | None,
    Option(help="cuda, cuda:1, mps or cpu (default: the first that is here).", rich_help_panel=_WEIGHTS),
]
Quality = Annotated[str, Option(metavar="fast|fine|best", help="How much time a painting takes.")]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on standard output.")]
Force = Annotated[bool, Option("--force", help="Replace a file that AesStyler did not write, but never an input.")]
Seed = Annotated[int, Option(min=0, help="Seeds every random choice.")]
ContentDir = Annotated[Path, Option(help="The photos.")]
StyleDir = Annotated[Path, Option(help="The artworks, as <artist>/<work> or <artist>_<title>.jpg.")]
Methods = Annotated[
    list[Path], Argument(metavar="FOLDER...", help="A folder of CONTENT__STYLE results for each method.")
]
