"""Recipes. A preset is the whole recipe; `--set name=value` changes any field."""

from dataclasses import dataclass

from aesstyler_cli.models.painter.loss_weights import LossWeights


@dataclass(frozen=True, kw_only=True)
class Recipe:
    steps: int
    batch: int  # for each process
    learning_rate: float
    weight_decay: float = 0.0
    clip: float = 5.0  # the largest norm of a gradient
    seed: int = 0
    preset: str = "bundled"  # the name that it was chosen by


@dataclass(frozen=True, kw_only=True)
class EncoderRecipe(Recipe):
    encoder: str = "slim"  # or pyramid
    side: int = 128  # of a crop
    reuse: int = 1  # how many steps a batch of VGG's features serves
    muon: float = 0.0  # the learning rate of the hidden convolutions under Muon; 0 leaves them to AdamW


@dataclass(frozen=True, kw_only=True)
class ScorerRecipe(Recipe):
    distil: float = 1.0  # the weight of DINOv2's teaching; at 0 the ratings alone teach


@dataclass(frozen=True, kw_only=True)
class ClassifierRecipe(Recipe):
    backbone: str = "vgg16"
    all_layers: bool = False
    min_works: int = 31


@dataclass(frozen=True, kw_only=True)
class GeneratorRecipe(Recipe):
    """What the recipes of both architectures have."""

    encoder: str
    widths: tuple[int, ...]  # the decoder's
    codebook: bool = True  # without it, a style's own aesthetic features stand in for the entry's
    phase1: bool = True
    phase2: bool = True
    phase3: bool = True
    muon: float = 0.0  # the learning rate of the decoder's hidden convolutions under Muon; 0 leaves them to AdamW
    loss_size: int = 128  # the side of the crops that the losses see
    reuse: int = 12  # how many photos a style meets before it makes way, which spreads the work on it
    # The losses' weights. 0 switches a loss off.
    style_loss: str = "balanced"  # or classic
    detach: bool = False  # keep the gradient out of the balanced loss's denominator
    style: float
    moments: float
    colour: float
    local: float
    content: float
    adversarial: float = 0.0
    aesthetic: float
    # These two losses are dear. They judge `judged` pictures of every nth step, n times as hard.
    adversarial_every: int = 12
    aesthetic_every: int = 3
    judged: int = 1


@dataclass(frozen=True, kw_only=True)
class PainterRecipe(LossWeights, GeneratorRecipe):
    encoder: str = "pyramid"
    widths: tuple[int, ...] = (32, 64, 96)
    loss_size: int = 96
    reuse: int = 6
    repeats: int = 4  # how many steps a batch serves
    aesthetic: float = 1.0  # all the losses of aesthetic guidance, on one whole painting a time
    aesthetic_every: int = 2
    aesthetic_from: float = 0.6  # the share of the steps after which the decoder paints well enough to train guidance


@dataclass(frozen=True, kw_only=True)
class CollageRecipe(GeneratorRecipe):
    encoder: str = "slim"
    widths: tuple[int, ...] = (16, 48, 96)
    attended: int = 1  # this and `keys`: see `models.collage.generator.Architecture`
    keys: int = 256
    classic_by_area: bool = True  # divide each layer's classic loss by its area, as runs that do not say so did
    # Steps take turns over `scales`: a crop of loss_size / scale is painted, then shrunk by scale.
    scales: tuple[float, ...] = (0.571, 1.0, 0.571)
    moment_layers: tuple[str, ...] = ("relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_1")
    style_layers: tuple[str, ...] = ("relu1_2", "relu2_2", "relu3_3", "relu4_3")
    local_layers: tuple[str, ...] = ("relu4_1",)
    content_layers: tuple[str, ...] = ("relu4_1", "relu5_1")
    style: float = 1.0
    moments: float = 2.0
    colour: float = 0.7
    local: float = 0.2
    content: float = 0.9
    aesthetic: float = 1.5


ENCODER = {
    "bundled": EncoderRecipe(steps=12_000, batch=6, learning_rate=3e-3, encoder="pyramid", side=80, reuse=5, muon=4e-3),
    "collage": EncoderRecipe(steps=2000, batch=4, learning_rate=3e-3),
}
SCORER = {
    "bundled": ScorerRecipe(steps=1500, batch=32, learning_rate=2e-4),
    "tad66k": ScorerRecipe(steps=20_000, batch=64, learning_rate=2e-4, distil=0.0),
}
CLASSIFIER = {
    "head": ClassifierRecipe(steps=1500, batch=512, learning_rate=2e-3, weight_decay=0.3),
    "dinov2": ClassifierRecipe(steps=1500, batch=512, learning_rate=2e-3, weight_decay=0.3, backbone="dinov2"),
    "paper": ClassifierRecipe(steps=20_000, batch=64, learning_rate=1e-4, all_layers=True),
}
GENERATOR: dict[str, GeneratorRecipe] = {
    "bundled": PainterRecipe(steps=19_200, batch=4, learning_rate=8e-4, muon=1.7e-3),
    "collage": CollageRecipe(
        steps=3600,
        batch=2,
        learning_rate=8e-4,
        muon=1.2e-3,
        clip=20.0,
        content=0.82,
        aesthetic=2.7,
        classic_by_area=False,
        adversarial=0.002,
        adversarial_every=6,
    ),
    "full": CollageRecipe(
        steps=50_000,
        batch=8,
        learning_rate=2e-4,
        encoder="vgg",
        widths=(128, 256, 512, 512),
        attended=3,
        keys=4096,
        loss_size=256,
        scales=(1.0,),
        reuse=1,
        local_layers=("relu3_1", "relu4_1", "relu5_1"),
        classic_by_area=False,
        adversarial=0.002,
        adversarial_every=1,
        aesthetic_every=1,
        judged=8,
    ),
}
