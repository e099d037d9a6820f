"""Paint any photo in the style of any artwork, steered by a model of what people find beautiful."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from aesstyler_cli.errors import InputError

if TYPE_CHECKING:
    from aesstyler_cli.engine.scorer import Scorer
    from aesstyler_cli.engine.styles import PreparedStyle
    from aesstyler_cli.engine.stylizer import Stylizer
    from aesstyler_cli.evaluation.api import evaluate
    from aesstyler_cli.evaluation.report import Estimate, Evaluation
    from aesstyler_cli.models.losses import balanced_style_loss

__version__ = "0.3.0"
__all__ = [
    "Estimate",
    "Evaluation",
    "InputError",
    "PreparedStyle",
    "Scorer",
    "Stylizer",
    "balanced_style_loss",
    "evaluate",
]

# Imported on first use, so that `--help` and the study commands never wait for torch.
_HOMES = {
    "Estimate": "evaluation.report",
    "Evaluation": "evaluation.report",
    "PreparedStyle": "engine.styles",
    "Scorer": "engine.scorer",
    "Stylizer": "engine.stylizer",
    "balanced_style_loss": "models.losses",
    "evaluate": "evaluation.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
