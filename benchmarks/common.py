"""Methods, timing, peak memory and test pictures for the benchmarks."""

import os
import pkgutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import median

from PIL import Image, ImageOps

QUALITIES = ("fast", "fine", "best")
COMMAND = [sys.executable, "-m", "aesstyler_cli"]
EXAMPLES = Path(__file__).parent.parent / "examples"
STYLE = EXAMPLES / "styles/road-to-tarascon.jpg"
Prepare = Callable[[Image.Image], Callable[[Image.Image], Image.Image]]


def load(method: str) -> Prepare:
    """`method` is a quality, a run's folder, or a peer's MODULE:FUNCTION.

    A peer's function loads its model and returns `prepare`. `prepare(style)` returns `paint`, and
    `paint(content)` returns the result. All pictures are PIL images.
    """
    if method not in QUALITIES and not Path(method).exists():
        return pkgutil.resolve_name(method)()
    from aesstyler_cli import Stylizer

    stylizer = Stylizer(None if method in QUALITIES else method, device="cpu")
    quality = method if method in QUALITIES else "fine"
    return lambda style: partial(stylizer.stylize, style=stylizer.prepare(style), quality=quality)


def photo(path: Path, size: tuple[int, int]) -> Image.Image:
    with Image.open(path) as image:
        return ImageOps.fit(image.convert("RGB"), size)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(works: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """The works take turns, five timings at a time, so that a machine's drift falls on all alike."""
    found: dict[str, list[float]] = {name: [] for name in works}
    for done in range(0, repeats, 5):
        for name, work in works.items():
            time.sleep(0.3)  # lets the last one's threads stop spinning
            work()
            found[name] += (seconds(work) for _ in range(min(5, repeats - done)))
    return {name: median(times) for name, times in found.items()}


def process(*arguments: object) -> tuple[float, float]:
    """A command's seconds and peak gigabytes. A fresh parent starts it, since a child inherits the peak."""
    watch = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run([sys.executable, "-c", watch, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    taken, peak = map(float, done.stdout.split())
    return taken, peak * (1 if os.uname().sysname == "Darwin" else 1024) / 1e9
