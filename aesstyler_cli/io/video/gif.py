"""Writing a GIF a frame at a time, since Pillow's `save_all` holds every frame in memory.

One palette serves for as long as it fits, and nothing is dithered: either would make still paint shimmer.
"""

from collections.abc import Iterable, Iterator
from typing import IO, Any

from PIL import GifImagePlugin, Image, ImageChops, ImageStat

from aesstyler_cli.io.video.clips import Clip, Frame

_CLEAR = 255  # the index of transparent pixels
_WORSE = 1.5  # times the error of the frame that a palette was made for, and a level more: then it is made anew
_LEAST_DELAY, _MOST_DELAY = 2, 65_535  # hundredths of a second; browsers play shorter frames slowly
_KEEP, _ERASE = 1, 2  # what becomes of a frame when the next is drawn


def write_gif(stream: IO[bytes], frames: Iterable[Frame], clip: Clip, mark: str) -> None:
    palette, most_error = None, 0.0
    for index, (image, delay) in enumerate(_delays(frames)):
        colours = image.convert("RGB")
        indexed, error = _indexed(colours, palette) if palette else (colours, float("inf"))
        if error > most_error:
            palette = colours.quantize(_CLEAR, Image.Quantize.MEDIANCUT)
            indexed, error = _indexed(colours, palette)
            most_error = _WORSE * error + 1
        indexed.putpalette(bytes(indexed.getpalette() or ()).ljust(3 * 256, b"\0"))
        settings: dict[str, Any] = {"disposal": _KEEP}
        if clip.transparent:
            settings = {"disposal": _ERASE, "transparency": _CLEAR}
            indexed.paste(_CLEAR, mask=image.convert("RGBA").getchannel("A").point(lambda alpha: 255 * (alpha < 128)))
        if index == 0:
            repeats = {} if clip.plays == 1 else {"loop": max(0, clip.plays - 1)}
            stream.writelines(GifImagePlugin.getheader(indexed.copy(), info={"comment": mark, **repeats})[0])
        stream.writelines(GifImagePlugin.getdata(indexed, duration=10 * delay, include_color_table=True, **settings))
    stream.write(b";")


def _indexed(colours: Image.Image, palette: Image.Image) -> tuple[Image.Image, float]:
    indexed = colours.quantize(palette=palette, dither=Image.Dither.NONE)
    return indexed, max(ImageStat.Stat(ImageChops.difference(colours, indexed.convert("RGB"))).rms)


def _delays(frames: Iterable[Frame]) -> Iterator[tuple[Image.Image, int]]:
    """Rounding does not add up, and frames beyond 50 in a second are left out, so the clip keeps its length."""
    shown = 0
    for frame in frames:
        delay = round(100 * frame.end) - shown
        if delay >= _LEAST_DELAY or not shown:
            shown += (delay := max(delay, _LEAST_DELAY))
            yield frame.image, min(delay, _MOST_DELAY)
