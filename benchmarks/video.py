"""Steadiness, detail, speed and memory of video, beside methods that paint each frame alone.

    python benchmarks/video.py CLIP... [--peer MODULE:FUNCTION]... [--only PART]... [--no-long]

Each clip needs 100 frames, and the first is the one that is timed. `common.load` gives a peer's form.
"""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import torch
from common import COMMAND, EXAMPLES, Prepare, load, photo, process
from PIL import Image

from aesstyler_cli import Stylizer
from aesstyler_cli.engine.video.flow import grid, sample
from aesstyler_cli.io.inputs import Files
from aesstyler_cli.io.named_styles import find_style
from aesstyler_cli.io.pictures import read_picture, resize, scaled
from aesstyler_cli.io.video.clips import WHOLE, Clip, Frame
from aesstyler_cli.io.video.files import open_clip, write_clip

STYLES = ("road-to-tarascon", "ink", "mosaic")
PARTS = ("pan", "clips", "speed", "memory")
SD, HD = (854, 480), (1920, 1080)
FRAMES, RATE = 100, 25
STEP, NOISE = 3, 2  # of the pan: pixels a frame, and levels
PAIRS = range(1, FRAMES, 7)  # the frames that are compared with the one before; 7 meets every place between keyframes
Pictures = Iterable[Image.Image]


def row(what: str, value: str) -> None:
    print(f"| {what} | {value} |", flush=True)


def levels(image: Image.Image) -> np.ndarray:
    return np.asarray(image, np.float32)


def pictures_of(path: Path) -> Iterator[Image.Image]:
    return (frame.image for frame in open_clip(path, WHOLE, Files()).frames)


def middle_of(path: Path) -> list[Image.Image]:
    """100 frames, no wider than 854."""
    clip = open_clip(path, WHOLE, Files())
    first = (clip.count - FRAMES) // 2
    images = (frame.image for frame in islice(clip.frames, first, first + FRAMES))
    return [resize(image, scaled(image.size, min(1, SD[0] / image.width))) for image in images]


def write(path: Path, pictures: Pictures) -> Path:
    frames = (Frame(image, index / RATE, (index + 1) / RATE) for index, image in enumerate(pictures))
    write_clip(path, frames, Clip(frames, 0, RATE, WHOLE, transparent=False), "")
    return path


def pan(stylizer: Stylizer) -> None:
    count, (width, height) = 25, SD
    scene, random = (
        levels(photo(EXAMPLES / "photos/coffee.jpg", (width + STEP * count, height))),
        np.random.default_rng(0),
    )
    views = (
        scene[:, STEP * index :][:, :width] + random.normal(0, NOISE, (height, width, 3)) for index in range(count)
    )
    frames = [view.round().clip(0, 255).astype(np.uint8) for view in views]
    for style in STYLES:
        results = map(levels, stylizer.stylize_frames(frames, style))
        change = fmean(np.abs(a[:, STEP:] - b[:, :-STEP]).mean() for a, b in pairwise(results))
        row(f"Noisy pan, change between realigned frames, {style}", f"{change:.2f} levels")


def warp(before: Image.Image, frame: Image.Image) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's place in the frame before, and whether the flow agrees both ways (Sundaram et al. 2010)."""
    ours, theirs = (np.asarray(image.convert("L")) for image in (frame, before))
    search = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_MEDIUM)
    flow = search.calc(ours, theirs, None)
    places = flow + grid(*ours.shape)
    back = sample(search.calc(theirs, ours, None), places)
    agrees = ((flow + back) ** 2).sum(2) < 0.01 * (flow**2 + back**2).sum(2) + 0.5
    return places, agrees & ((places >= 0) & (places <= np.subtract(frame.size, 1))).all(2)


def warping_error(result: Callable[[int], Image.Image], warps: dict[int, tuple[np.ndarray, np.ndarray]]) -> float:
    return fmean(
        np.abs(levels(result(index)) - sample(levels(result(index - 1)), places))[valid].mean()
        for index, (places, valid) in warps.items()
    )


def fine_detail(image: Image.Image) -> float:
    """The root mean square of what a blur of one pixel takes from the light."""
    light = levels(image.convert("L"))
    return float((light - cv2.GaussianBlur(light, (0, 0), 1)).std())


def steadiness(stylizer: Stylizer, path: Path, peers: dict[str, Prepare]) -> None:
    frames = middle_of(path)
    warps = {index: warp(frames[index - 1], frames[index]) for index in PAIRS}
    for style in STYLES:
        results = list(stylizer.stylize_frames(frames, style))
        ours, others = warping_error(results.__getitem__, warps), ""
        for name, prepare in peers.items():
            paint = prepare(read_picture(find_style(Path(style))))
            theirs = warping_error(lambda index, paint=paint: paint(frames[index]), warps)
            others += f"; {name} {theirs:.2f} (ours is {ours / theirs:.2f} of it)"
        row(f"Warping error, {path.name}, {style}", f"{ours:.2f} levels{others}")
        kept = fine_detail(results[-1]) / fine_detail(stylizer.stylize(frames[-1], style, quality="fast"))
        row(f"Fine detail of the 100th frame, {path.name}, {style}", f"{kept:.2f} of the frame painted alone")


def speed(stylizer: Stylizer, path: Path, peers: dict[str, Prepare], scratch: Path) -> None:
    """From an MP4 to an MP4, with the models loaded and the style prepared. A peer takes as long for any frame."""
    source = write(scratch / "sd.mp4", (image.resize(SD) for image in islice(pictures_of(path), 150)))
    style = read_picture(find_style(Path(STYLES[0])))

    def rates(paint: Callable[[Pictures], Pictures], count: int) -> tuple[float, float]:
        list(paint(islice(pictures_of(source), 1)))
        wall, processor = time.perf_counter(), time.process_time()
        write(scratch / "out.mp4", paint(islice(pictures_of(source), count)))
        return count / (time.perf_counter() - wall), 1000 * (time.process_time() - processor) / count

    count = open_clip(source, WHOLE, Files()).count
    ours, busy = rates(partial(stylizer.stylize_frames, style=stylizer.prepare(style)), count)
    others = ""
    for name, prepare in peers.items():
        theirs, their_busy = rates(partial(map, prepare(style)), 40)
        others += f"; {name} {theirs:.1f}, {their_busy:.0f} ms (ours is {ours / theirs:.2f}x)"
    row("854 x 480, reading and writing included", f"{ours:.1f} frames a second, {busy:.0f} ms of CPU each{others}")


def memory(path: Path, counts: Sequence[int], scratch: Path) -> None:
    """Of the whole command, on the clip over and over."""
    images = (image.resize(HD, Image.Resampling.BILINEAR) for _ in range(10) for image in pictures_of(path))
    source = write(scratch / "hd.mp4", islice(images, max(counts)))
    for count in counts:
        taken, peak = process(*COMMAND, "stylize", source, STYLES[0], "-o", scratch / "hd2.mp4", "--end", count / RATE)
        row(f"Peak memory at 1080p, {count} frames", f"{peak:.2f} GB, in {taken:.0f} s")


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--peer", action="append", default=[])
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--no-long", action="store_true", help="leave out the memory run of 1,000 frames")
    options = parser.parse_args()
    parts, stylizer = options.only or PARTS, Stylizer(device="cpu")
    peers = {name: load(name) for name in options.peer}
    cv2.setNumThreads(torch.get_num_threads())
    print(f"| On {torch.get_num_threads()} thread(s) | Measured |\n|---|---|")
    if "pan" in parts:
        pan(stylizer)
    for path in options.clips if "clips" in parts else ():
        steadiness(stylizer, path, peers)
    if "speed" in parts:
        speed(stylizer, options.clips[0], peers, scratch)
    if "memory" in parts:
        memory(options.clips[0], [FRAMES] if options.no_long else [FRAMES, 10 * FRAMES], scratch)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
