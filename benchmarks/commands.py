"""Time whole commands, and measure their peak memory.

python benchmarks/commands.py LARGE_PHOTO FOLDER_OF_200_PHOTOS
"""

import random
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import COMMAND, STYLE, photo, process, seconds


def typical(*commands: Sequence[object]) -> list[float]:
    """Each command's median seconds. They take turns, so that a machine's drift falls on all alike."""
    rounds = [[process(*command)[0] for command in commands] for _ in range(7)]
    return [median(times) for times in zip(*rounds, strict=True)]


def start_up(large: Path, folder: Path) -> float:
    photo(large, (512, 512)).save(folder / "small.jpg")
    stylize = [*COMMAND, "stylize", folder / "small.jpg", STYLE, "-o", folder / "out.png"]
    cold, torch, usage = typical(stylize, [sys.executable, "-c", "import torch"], [*COMMAND, "--help"])
    print(f"stylize at 512 x 512: {cold:.2f} s; import torch: {torch:.2f} s; --help: {usage:.2f} s")
    return cold


def sizes(large: Path, folder: Path) -> None:
    for size in ((1224, 816), (3840, 2160), (3872, 2582), (12248, 8166)):
        photo(large, size).save(folder / "in.jpg", quality=92)
        taken, peak = process(*COMMAND, "stylize", folder / "in.jpg", STYLE, "-o", folder / "out.jpg")
        print(f"stylize at {size[0]} x {size[1]}, JPEG to JPEG: {taken:.1f} s, {peak:.2f} GB", flush=True)


def folders(photos: Path, folder: Path, cold: float) -> None:
    from aesstyler_cli import Stylizer

    (folder / "200").mkdir()
    for path in sorted(photos.iterdir())[:200]:
        photo(path, (512, 512)).save(folder / "200" / f"{path.stem}.jpg", quality=92)
    stylizer, contents = Stylizer(), [photo(path, (512, 512)) for path in (folder / "200").iterdir()]
    style = stylizer.prepare(STYLE)
    ratios = []
    for _ in range(3):
        alone = sum(seconds(partial(stylizer.stylize, content, style)) for content in contents)
        taken = process(*COMMAND, "stylize", folder / "200", STYLE, "-o", folder / "results")[0] - cold
        ratios.append(taken / alone)
    print(f"200 photos, without start-up: {median(ratios):.2f}x the painting alone, of", *map("{:.2f}".format, ratios))


def study(folder: Path) -> None:
    rows = (f"p{row // 20},q{row % 20},{','.join(random.sample('ABCDEF', 3))}\n" for row in range(100_000))
    (folder / "answers.csv").write_text("participant,question,first,second,third\n" + "".join(rows))
    print(f"study-score on 100,000 answers: {typical([*COMMAND, 'study-score', folder / 'answers.csv'])[0]:.2f} s")


if __name__ == "__main__":
    large, photos = map(Path, sys.argv[1:])
    with TemporaryDirectory() as scratch:
        cold = start_up(large, Path(scratch))
        sizes(large, Path(scratch))
        folders(photos, Path(scratch), cold)
        study(Path(scratch))
