"""What the batch commands and a training step cost beyond their networks, and whether memory stays flat.

    python benchmarks/overheads.py PHOTOS ARTWORKS

It needs 100 photos, and a flat folder of `<artist>_<title>` works by artists whom the bundled classifier knows.
"""

import contextlib
import io
import pkgutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

from common import COMMAND, photo, process, seconds

from aesstyler_cli.commands import app
from aesstyler_cli.io.pictures import read_picture

FEW, MANY = 10, 100
NETWORKS = {
    "score": ["engine.scorer.Scorer.score_squashed"],
    "build-codebook": ["models.tanet.TANet.forward", "models.encoder.PyramidEncoder.forward"],
    "deceive": ["engine.stylizer.Stylizer.stylize", "evaluation.classifier.ArtistClassifier.attribute"],
    "evaluate": ["evaluation.evaluator.Evaluator.measure"],
}


def run(*arguments: object) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        app(list(map(str, arguments)), standalone_mode=False)


def spans(methods: list[str], *arguments: object) -> list[tuple[float, float]]:
    """Run a command, and note when each call of these methods starts and ends."""
    found = []

    def timed(method: Callable[..., object]) -> Callable[..., object]:
        def call(*args: object, **kwargs: object) -> object:
            start, result = perf_counter(), method(*args, **kwargs)
            found.append((start, perf_counter()))
            return result

        return call

    with contextlib.ExitStack() as stack:
        for name in methods:
            stack.enter_context(patch(name, timed(pkgutil.resolve_name(name))))
        run(*arguments)
    return found


def between(calls: list[tuple[float, float]]) -> float:
    """The seconds from the first call to the last that no call accounts for."""
    return calls[-1][1] - calls[0][0] - sum(end - start for start, end in calls)


def arguments(command: str, count: int, artworks: Path, scratch: Path) -> list[object]:
    photos, folders = scratch / str(count), ["--content-dir", scratch / str(count), "--style-dir", artworks]
    return {
        "score": [command, photos],
        "build-codebook": [command, photos, "--entries", 8, "-o", scratch / "book.safetensors"],
        "deceive": [command, "--styles", 1, "--contents", count, "--size", 224, *folders],
        "evaluate": [command, scratch / f"results{count}", *folders],
    }[command]


def main(photos: Path, artworks: Path, scratch: Path) -> None:
    for count in (FEW, MANY):
        (scratch / str(count)).mkdir()
        for path in sorted(photos.iterdir())[:count]:
            photo(path, (299, 224)).save(scratch / str(count) / f"{path.stem}.jpg")
        run("stylize", scratch / str(count), min(artworks.iterdir()), "-o", scratch / f"results{count}")
    decoding = sum(seconds(partial(read_picture, path)) for path in (scratch / str(MANY)).iterdir()) / MANY
    print(f"decoding: {1000 * decoding:.1f} ms a picture")
    for command, methods in NETWORKS.items():
        few, many = (arguments(command, count, artworks, scratch) for count in (FEW, MANY))
        spare = between(spans([f"aesstyler_cli.{method}" for method in methods], *many)) / MANY
        low, high = (process(*COMMAND, *own)[1] for own in (few, many))
        print(f"{command}: {1000 * spare:.1f} ms a picture, decoding included; {low:.2f} GB, then {high:.2f} GB")
    passes = ["aesstyler_cli.training.painter.PainterJob.forward", "torch.Tensor.backward"]
    calls = spans(
        passes, "train", "generator", scratch / str(MANY), artworks, "-o", scratch / "run", "--set", "steps=61"
    )
    steps = [calls[first : first + 3] for first in range(24, len(calls) - 2, 2)]  # each up to the next one's start
    spare, whole = [1000 * between(step) for step in steps], fmean(1000 * (step[2][0] - step[0][0]) for step in steps)
    print(f"a training step: {whole:.0f} ms; beyond its passes, median {median(spare):.1f}, mean {fmean(spare):.1f}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(folder))
