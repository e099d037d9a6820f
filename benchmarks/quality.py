"""A second opinion on beauty, from a scorer that no part of training uses: a ridge regression on ConvNeXt.

    python benchmarks/quality.py RATINGS PHOTOS ARTWORKS RESULTS...

Each folder of RESULTS is one method's, as for `aesstyler evaluate`, which measures everything else. Scores are in
standard deviations of people's ratings, and each is also given as a paired difference from the first method's.
ConvNeXt computes in bfloat16 where the hardware has it.
"""

import argparse
from functools import cache
from pathlib import Path
from statistics import fmean

import timm
import torch
from scipy.stats import spearmanr

from aesstyler_cli.engine.devices import to_device, to_tensor
from aesstyler_cli.engine.hardware import choose_device, mixed_precision
from aesstyler_cli.evaluation.intervals import mean_interval
from aesstyler_cli.evaluation.pairs import pairs_in_folders
from aesstyler_cli.io.pictures import read_opaque, squash
from aesstyler_cli.io.progress import SILENT
from aesstyler_cli.io.ratings import read_ratings
from aesstyler_cli.models.layers import imagenet_normalise
from aesstyler_cli.training.scorer import ridge

BACKBONE = "convnext_tiny.in12k_ft_in1k"
AVERAGE, DEVIATION = 0.5, 0.1  # of ratings, as `read_ratings` scales them
DEVICE = choose_device()


class SecondScorer:
    def __init__(self, rated: Path) -> None:
        self.network = to_device(timm.create_model(BACKBONE, pretrained=True, num_classes=0).eval(), DEVICE)
        self.features = cache(self._features)
        fit, test = ([rating for rating in read_ratings(rated) if rating.test == wanted] for wanted in (False, True))
        self.known = torch.cat([self.features(rating.path) for rating in fit])
        self.ratings = torch.tensor([rating.score for rating in fit])
        tested = self.scores([rating.path for rating in test])
        print(f"The second scorer's test Spearman: {spearmanr(tested, [r.score for r in test]).statistic:.3f}")

    def _features(self, path: Path) -> torch.Tensor:
        with mixed_precision(DEVICE):
            return self.network(imagenet_normalise(to_tensor([squash(read_opaque(path))], DEVICE))).float().cpu()

    def scores(self, paths: list[Path]) -> list[float]:
        mean, deviation = self.known.mean(0), self.known.std(0) + 1e-3
        features = torch.cat([self.features(path) for path in paths])
        scores = ridge((self.known - mean) / deviation, self.ratings, (features - mean) / deviation)
        return ((scores - AVERAGE) / DEVIATION).tolist()


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for folder in ("ratings", "photos", "artworks"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("results", nargs="+", type=Path)
    options = parser.parse_args()
    pairs = pairs_in_folders(options.results, options.photos, options.artworks, SILENT)
    rows = {method: [files[method] for files in pairs.results.values()] for method in pairs.methods}
    rows["Untouched photos"] = [pairs.contents[pair.content] for pair in pairs.results]
    rows["Artworks"] = [pairs.styles[pair.style] for pair in pairs.results]
    scorer = SecondScorer(options.ratings)
    scores = {name: scorer.scores(paths) for name, paths in rows.items()}

    def estimate(values: list[float]) -> str:
        interval = mean_interval(values, list(zip(*pairs.results, strict=True)))
        return f"{fmean(values):+.3f}" + (" [{:+.3f}, {:+.3f}]".format(*interval) if interval else "")

    for name, own in scores.items():
        gaps = [ours - first for ours, first in zip(own, scores[pairs.methods[0]], strict=True)]
        print(f"{name}: {estimate(own)}; less {pairs.methods[0]}'s: {estimate(gaps)}", flush=True)


if __name__ == "__main__":
    main()
