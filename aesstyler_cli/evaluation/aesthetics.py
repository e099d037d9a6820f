"""What the codebook retrieves, and what phase 1 does to a score."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from PIL import Image

from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.engine.scorer import Scorer
from aesstyler_cli.engine.styles import fit_style
from aesstyler_cli.engine.stylizer import Stylizer
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.pictures import flatten, read_picture, squash
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.streaming import stream
from aesstyler_cli.models.tanet import TAPS

_TAP = 3  # 160 x 7 x 7
_SCORE_PRECISION = 2**-11  # entries' scores are stored as float16, so a picture's own can be this much higher


def _with_entries(
    paths: Sequence[Path], stylizer: Stylizer, reporter: Reporter
) -> Iterator[tuple[Path, Image.Image, int]]:
    for path, image in stream(read_picture, paths, reporter, "Reading artworks"):
        yield path, flatten(image), int(stylizer.retriever.entry(fit_style(image, stylizer.device)[0]))


@torch.inference_mode()
def retrievals(paths: Sequence[Path], stylizer: Stylizer, scorer: Scorer, reporter: Reporter) -> list[dict[str, Any]]:
    book = stylizer.retriever.codebook
    rows = []
    for path, image, index in _with_entries(paths, stylizer, reporter):
        score, entry, entry_score = scorer.score(image), book.names[index], book.scores[index].item()
        row = {"style": str(path), "style_score": score, "entry": entry, "entry_score": entry_score}
        rows.append(row | {"higher": entry_score > score + _SCORE_PRECISION})
    return rows


@torch.inference_mode()
def enhancement(
    paths: Sequence[Path], count: int, seed: int, stylizer: Stylizer, scorer: Scorer, reporter: Reporter
) -> dict[str, Any]:
    """Mean scores of random artworks: as they are, and after phase 1 with the retrieved and a random entry."""
    random, book, tanet = Random(seed), stylizer.retriever.codebook, scorer.tanet
    rows = []
    for _, image, entry in _with_entries(random.sample(paths, min(count, len(paths))), stylizer, reporter):
        trunk = tanet.trunk(to_tensor([squash(image)], scorer.device), TAPS[_TAP])
        entries = book.taps(torch.tensor([entry, random.randrange(len(book.names))]))[_TAP]
        taps = [
            trunk.tap,
            *(stylizer.generator.enhance(_TAP, universal, trunk.tap) for universal in entries.split(1)),
        ]
        rows.append([tanet.finish(trunk._replace(tap=tap), TAPS[_TAP]).item() for tap in taps])
    if not rows:
        raise InputError("none of the artworks can be read")
    before, enhanced, control = np.array(rows).T
    return {
        "pictures": len(rows),
        "before": float(before.mean()),
        "enhanced": float(enhanced.mean()),
        "random_entry": float(control.mean()),
        "share_raised": float((enhanced > before).mean()),
    }
