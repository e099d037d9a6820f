"""The recipes of the four baselines. docs/balanced-loss.md says how their weights were chosen."""

from dataclasses import dataclass

from aesstyler_cli.training.presets import Recipe


@dataclass(frozen=True, kw_only=True)
class BaselineRecipe(Recipe):
    method: str
    encoder: str = "vgg"
    widths: tuple[int, ...] = (16, 48, 96)  # the decoder's
    steps: int = 4800
    identity_steps: int = 3600  # the first ones teach reconstruction alone, at a fraction of the cost
    batch: int = 4
    learning_rate: float = 1e-3
    muon: float = 2e-3  # the learning rate of the decoder's hidden convolutions under Muon; 0 leaves them to AdamW
    clip: float = 1e9  # none in effect: clipping would itself balance the classic loss between steps
    loss_size: int = 80  # the side of the crops
    crops: int = 1024  # how many are drawn of the photos, and of the artworks; VGG's features of each are kept
    style_loss: str = "balanced"  # or classic
    detach: bool = False  # keep the gradient out of the balanced loss's denominator
    # The losses' weights. Each style loss has its own, and the two give about the same structure.
    balanced: float
    classic: float
    content: float = 1.0
    colour: float = 1.0  # not in the papers: in runs this short, either style loss alone turns results grey


BASELINES = {
    "adain": BaselineRecipe(method="adain", balanced=6.0, classic=0.45),
    "magenta": BaselineRecipe(method="magenta", balanced=3.0, classic=0.27),
    "linear": BaselineRecipe(method="linear", balanced=1.8, classic=0.22),
    "sanet": BaselineRecipe(method="sanet", balanced=2.0, classic=0.19),
}
