"""The metrics, one to a file, and the names that pick them."""

from collections.abc import Sequence

from aesstyler_cli.errors import InputError
from aesstyler_cli.evaluation.metrics.aesthetic import Aesthetic
from aesstyler_cli.evaluation.metrics.artfid import ArtFID
from aesstyler_cli.evaluation.metrics.base import Metric
from aesstyler_cli.evaluation.metrics.cfsd import CFSD
from aesstyler_cli.evaluation.metrics.content_loss import ContentLoss
from aesstyler_cli.evaluation.metrics.deception import Deception
from aesstyler_cli.evaluation.metrics.fid import FID
from aesstyler_cli.evaluation.metrics.histogram import Histogram
from aesstyler_cli.evaluation.metrics.lpips import VGGLPIPS, AlexLPIPS
from aesstyler_cli.evaluation.metrics.palette import Palette
from aesstyler_cli.evaluation.metrics.ssim import SSIM
from aesstyler_cli.evaluation.metrics.structure import Structure
from aesstyler_cli.evaluation.metrics.style_loss import StyleLoss

_DEFAULT: dict[str, list[type[Metric]]] = {
    **{name: [StyleLoss] for name in ("classic", "lower", "upper", "balanced")},
    "content_loss": [ContentLoss],
    "ssim": [SSIM],
    "structure": [Structure],
    "aesthetic": [Aesthetic],
    "deception": [Deception],
    "gram": [StyleLoss],
    "palette": [Palette],
    "histogram": [Histogram],
}
METRICS: dict[str, list[type[Metric]]] = _DEFAULT | {
    "layers": [StyleLoss],
    "lpips": [AlexLPIPS],
    "lpips_vgg": [VGGLPIPS],
    "cfsd": [CFSD],
    "fid": [FID],
    "artfid": [AlexLPIPS, FID, ArtFID],
}


def metric_names(names: str | Sequence[str] | None) -> list[str]:
    """The names in a list, or in text with commas between them."""
    if names is None:
        return list(_DEFAULT)
    listed = (names if isinstance(names, str) else ",".join(names)).replace(",", " ").split()
    chosen = [name.lower().replace("-", "_") for name in listed] or [""]
    if unknown := [name for name in chosen if name not in METRICS]:
        raise InputError(f"there is no metric '{unknown[0]}'; choose from {', '.join(METRICS)}")
    return list(dict.fromkeys(chosen))
