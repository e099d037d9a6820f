"""The quality table: each method paints the pairs that `aesstyler deceive` chooses, and every judge sees them.

    python benchmarks/quality.py STYLES PHOTOS RATINGS METHOD...

`common.load` says what a method can be. No result is stored, and the judges compute in bfloat16 where the hardware
has it.
"""

import argparse
from collections import defaultdict
from itertools import repeat
from operator import eq
from pathlib import Path
from statistics import fmean

import timm
import torch
from common import load
from PIL import Image
from scipy.stats import spearmanr

from aesstyler_cli import Scorer
from aesstyler_cli.engine.backbones import load_dinov2, load_vgg
from aesstyler_cli.engine.devices import choose_device, mixed_precision, place, to_tensor
from aesstyler_cli.evaluation.judge import Judge, load_classifier
from aesstyler_cli.evaluation.metrics import Meter
from aesstyler_cli.evaluation.selection import select
from aesstyler_cli.io.collections import batches
from aesstyler_cli.io.pictures import read_opaque, squash
from aesstyler_cli.io.ratings import read_ratings
from aesstyler_cli.io.reports import SILENT
from aesstyler_cli.io.results import Inputs
from aesstyler_cli.models.layers import imagenet
from aesstyler_cli.training.scorer import ridge

DEVICE = choose_device()
METRICS = ("structure", "ssim", "aesthetic", "balanced", "classic", "content_loss")


class SecondScorer:
    """A second opinion on beauty: a ridge regression on ResNet-50, which no part of training uses."""

    def __init__(self, rated: Path) -> None:
        self.network = place(timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=0).eval(), DEVICE)
        fit, test = ([rating for rating in read_ratings(rated) if rating.test == wanted] for wanted in (False, True))
        self.known = torch.cat([self.features(read_opaque(rating.path)) for rating in fit])
        self.ratings = torch.tensor([rating.score for rating in fit])
        tested = self.scores([self.features(read_opaque(rating.path)) for rating in test])
        print(f"The second scorer's test Spearman: {spearmanr(tested, [r.score for r in test]).statistic:.3f}")

    def features(self, image: Image.Image) -> torch.Tensor:
        with mixed_precision(DEVICE):
            return self.network(imagenet(to_tensor([squash(image)], DEVICE))).float().cpu().sqrt()

    def scores(self, features: list[torch.Tensor]) -> list[float]:
        mean, deviation = self.known.mean(0), self.known.std(0) + 1e-3
        return ridge((self.known - mean) / deviation, self.ratings, (torch.cat(features) - mean) / deviation).tolist()


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for folder in ("styles", "photos", "ratings"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--contents", type=int, default=300, help="photos for the two deception rates")
    parser.add_argument("--measured", type=int, default=30, help="how many of them get the dearer metrics too")
    options = parser.parse_args()
    second, judges = SecondScorer(options.ratings), {name: Judge(load_classifier(name)) for name in (None, "dinov2")}
    meter = Meter(load_vgg(), load_dinov2(), Scorer(), judges[None])
    chosen, few = (
        select(Inputs(options.photos, options.styles), meter.judge.artists, 18, count, 384, 0, SILENT)
        for count in (options.contents, options.measured)
    )
    for method in options.methods:
        prepare, found, features = load(method), defaultdict(list), []
        painters = {style: prepare(read_opaque(style)) for style in chosen.styles}
        for content in chosen.contents:
            photo = chosen.read_content(content)
            for styles, results in batches(((style, paint(photo)) for style, paint in painters.items()), 6):
                artists = [chosen.styles[style] for style in styles]
                with mixed_precision(DEVICE):
                    for name, judge in judges.items():
                        verdicts = (artist for artist, _ in judge.attribute(results))
                        found[f"deception under {name or 'vgg16'}"] += map(eq, verdicts, artists)
                    if content in few.contents:
                        features += map(second.features, results)
                        for row in map(meter.measure, results, repeat(content), styles, repeat("")):
                            for name in METRICS:
                                found[name].append(row[name])
        found["second scorer"] = second.scores(features)
        print(f"{method}:", ", ".join(f"{name} {fmean(values):.4f}" for name, values in found.items()), flush=True)


if __name__ == "__main__":
    main()
