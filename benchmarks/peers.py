"""Time painting beside other methods, from a PIL image to a PIL image.

    python benchmarks/peers.py PHOTO [--peer MODULE:FUNCTION]... [--large-peer MODULE:FUNCTION]...

`common.load` gives a peer's form. Only `--large-peer`s are given the 4K picture.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from common import QUALITIES, STYLE, load, medians, photo, process
from PIL import Image

UHD = (3840, 2160)


def report(work: str, values: dict[str, float], unit: str = "s") -> None:
    print(f"{work}:", "; ".join(f"{name} {value:.3f} {unit}" for name, value in values.items()), flush=True)


def limits(content: Image.Image, style: Image.Image) -> None:
    """Our operations, the machine's convolution rate, and the GPU's times where there is one."""
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    from aesstyler_cli import Stylizer

    paint = load("fine")(style)
    with FlopCounterMode(display=False) as counter:
        paint(content.resize((512, 512)))
    conv = torch.nn.Conv2d(128, 128, 3, padding=1).to(memory_format=torch.channels_last).requires_grad_(False)
    x = torch.rand(1, 128, 64, 64).contiguous(memory_format=torch.channels_last)
    rate = 2 * 9 * 128 * x.numel() / medians({"": lambda: conv(x)}, 50)[""]
    total = counter.get_total_flops()
    print(f"512 x 512 is {total / 1e9:.1f} GFLOP; at this machine's {rate / 1e9:.0f} GFLOP/s, {total / rate:.3f} s")
    if torch.cuda.is_available():
        stylizer = Stylizer(device="cuda")
        works = {
            quality: partial(stylizer.stylize, content, stylizer.prepare(style), quality=quality)
            for quality in QUALITIES
        }
        print(torch.cuda.get_device_name(), medians(works, 10))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--peer", action="append", default=[])
    parser.add_argument("--large-peer", action="append", default=[])
    parser.add_argument("--once", help=argparse.SUPPRESS)  # one 4K picture in this process, to measure its memory
    options = parser.parse_args()
    style = photo(STYLE, (512, 512))
    if options.once:
        load(options.once)(style)(photo(options.photo, UHD))
        return
    large = ["fast", "fine", *options.large_peer]
    methods = {name: load(name) for name in (*large, *options.peer)}
    report(
        "512 x 512, style prepared",
        medians({"best": partial(load("best")(style), photo(options.photo, (512, 512)))}, 3),
    )
    small = photo(options.photo, (512, 512))
    report("512 x 512, new style", medians({n: lambda m=m: m(style)(small) for n, m in methods.items()}, 15))
    for size, names, repeats in (((512, 512), methods, 20), ((1920, 1080), methods, 5), (UHD, large, 3)):
        content = photo(options.photo, size)
        works = {name: partial(methods[name](style), content) for name in names}
        report(f"{size[0]} x {size[1]}, style prepared", medians(works, repeats))
    peaks = {name: process(sys.executable, __file__, options.photo, "--once", name)[1] for name in large}
    report("3840 x 2160, peak memory", peaks, "GB")
    limits(small, style)


if __name__ == "__main__":
    main()
