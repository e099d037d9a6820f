"""A second opinion on beauty: a ridge regression on ResNet-50, which no part of training uses.

python benchmarks/second_scorer.py RATINGS RESULTS_FOLDER...
"""

import sys
from pathlib import Path

import timm
import torch
from scipy.stats import spearmanr

from aesstyler_cli.engine.devices import choose_device, mixed_precision, place, to_tensor
from aesstyler_cli.io.collections import find_pictures
from aesstyler_cli.io.pictures import read_opaque, squash
from aesstyler_cli.io.ratings import read_ratings
from aesstyler_cli.models.layers import imagenet
from aesstyler_cli.training.scorer import ridge


@torch.inference_mode()
def main(rated: Path, *folders: Path) -> None:
    device, ratings = choose_device(), read_ratings(rated)
    network = place(timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=0).eval(), device)
    fit, test = ([rating for rating in ratings if rating.test == wanted] for wanted in (False, True))
    groups = [*([rating.path for rating in split] for split in (fit, test)), *map(find_pictures, folders)]
    pictures = (to_tensor([squash(read_opaque(path))], device) for group in groups for path in group)
    with mixed_precision(device):
        features = torch.cat([network(imagenet(picture)).float().cpu() for picture in pictures]).sqrt()
    features = (features - features[: len(fit)].mean(0)) / (features[: len(fit)].std(0) + 1e-3)
    scores = ridge(features[: len(fit)], torch.tensor([rating.score for rating in fit]), features)
    _, tested, *results = scores.split([len(group) for group in groups])
    print(f"Spearman on the test split: {spearmanr(tested, [rating.score for rating in test]).statistic:.3f}")
    for folder, own in zip(folders, results, strict=True):
        print(f"{folder}: {own.mean():.4f} over {len(own)} pictures")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
