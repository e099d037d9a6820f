"""Building a codebook: cluster a collection by style, and keep each cluster's most beautiful work."""

import math
from pathlib import Path

import torch
from torch import Tensor

from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.engine.loading import build_encoder, encoder_id
from aesstyler_cli.engine.scorer import Scorer
from aesstyler_cli.engine.styles import fit_style
from aesstyler_cli.errors import InputError
from aesstyler_cli.io import kinds
from aesstyler_cli.io.checkpoints import Checkpoint, save_checkpoint
from aesstyler_cli.io.collections import find_pictures, without_figures
from aesstyler_cli.io.files import check_outputs
from aesstyler_cli.io.pictures import flatten, read_picture, squash
from aesstyler_cli.io.progress import SILENT, Reporter
from aesstyler_cli.io.streaming import stream
from aesstyler_cli.models.layers import for_tanet, statistics

_CPU = torch.device("cpu")
_MOST_ENTRIES = 64  # by default; they take 10 MB
_WORKS_PER_ENTRY = 8  # by default, at least; the best of eight is typically in the top tenth


@torch.inference_mode()
def build_codebook(
    collection: Path,
    out: Path,
    model: Checkpoint,
    scorer: Scorer,
    entries: int | None = None,
    reporter: Reporter = SILENT,
    force: bool = False,
) -> int:
    """Write a codebook of at most `entries`, and return its size. Of each picture only a score and a row are held."""
    paths = without_figures(find_pictures(collection))
    check_outputs([(out, kinds.checkpoint("codebook"))], [*paths, model.path, scorer.checkpoint.path], force)
    encoder, device = build_encoder(model, scorer.device), scorer.device

    def read(path: Path) -> tuple[Tensor, Tensor]:
        image = read_picture(path)
        return fit_style(image, _CPU)[0], to_tensor([squash(flatten(image))], _CPU)

    styles, scores = torch.empty(len(paths), 2 * sum(encoder.widths)), torch.empty(len(paths))
    found: list[Path] = []
    distinct = set()
    for path, (style, squashed) in stream(read, paths, reporter, "Reading artworks"):
        styles[len(found)] = statistics(encoder(style.to(device)))[0]
        scores[len(found)] = scorer.tanet(squashed.to(device))[0]
        if (key := hash(styles[len(found)].numpy().tobytes())) not in distinct:  # the next work overwrites a copy
            distinct.add(key)
            found.append(path)
    if not found:
        raise InputError(f"{collection}: holds no readable pictures")
    styles, scores = styles[: len(found)], scores[: len(found)]

    # Halfway to standardising: weak statistics count, but their noise does not outvote the strong ones.
    spread = (styles.std(0, correction=0) + 1e-3).sqrt()
    count = entries or min(_MOST_ENTRIES, math.ceil(len(found) / _WORKS_PER_ENTRY))
    clusters = cluster(styles / spread, min(count, len(found)))

    # A work of the worse half is no model of beauty. The styles of its cluster go to the nearest other entry.
    median = scores.quantile(0.5)
    clusters = [members for members in clusters if scores[members].max() >= median]
    best = [int(members[scores[members].argmax()]) for members in clusters]
    taps = [scorer.tanet.apnet(for_tanet(read(found[index])[0].to(device))) for index in best]
    tensors = {
        "keys": torch.stack([styles[members].mean(0) for members in clusters]),
        "spread": spread,
        "scores": scores[best],
        **{f"tap{index}": torch.cat(tap) for index, tap in enumerate(zip(*taps, strict=True))},
    }
    root = collection if collection.is_dir() else collection.parent
    architecture = {
        "names": [found[index].relative_to(root).as_posix() for index in best],
        "key_width": len(spread),
    }
    trained_with = {
        "encoder_id": encoder_id(model),
        "scorer_id": scorer.checkpoint.id,
        "pictures": len(found),
    }
    save_checkpoint(out, "codebook", tensors, architecture, trained_with)
    return len(best)


def cluster(points: Tensor, count: int) -> list[Tensor]:
    """The members of `count` clusters of equal size, by halving along the direction of most variance.

    K-means leaves some clusters with one or two works, whose best is no better than an average work.
    """

    def split(members: Tensor, count: int) -> list[Tensor]:
        if count == 1:
            return [members]
        chosen = points[members]
        # Unlike the covariance's eigenvectors, this is found even where the works are few or alike.
        direction = torch.linalg.svd((chosen - chosen.mean(0)).double(), full_matrices=False).Vh[0].float()
        ranked = members[(chosen @ direction).argsort(stable=True)]
        cut = len(members) * (count // 2) // count
        return split(ranked[:cut], count // 2) + split(ranked[cut:], count - count // 2)

    return split(torch.arange(len(points)), count)
