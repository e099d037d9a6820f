"""Reading animated GIF, WebP and PNG."""

from collections.abc import Iterator

from PIL import Image

from aesstyler_cli.io.decoding import Source, decoded
from aesstyler_cli.io.pictures import read_picture
from aesstyler_cli.io.video.clips import Clip, Excerpt, Frame

_TOO_SHORT, _INSTEAD = 10, 100  # milliseconds: browsers show a frame of at most the first for the second


def open_animation(source: Source, name: str, excerpt: Excerpt) -> Clip:
    """It is decoded once first, which finds any damage before the work starts."""
    count, length, transparent = 0, 0.0, False
    with decoded(source) as image:
        plays = image.info.get("loop", 1)
        if image.format == "GIF" and image.info.get("loop"):  # GIF counts the repeats alone
            plays += 1
        for start, length in _played(image):
            count += excerpt.shows(start, length)
            transparent = transparent or image.convert("RGBA").getchannel("A").getextrema() != (255, 255)
    if not count:
        raise excerpt.past_the_end(name, length)
    rate = count / (min(length, excerpt.end) - excerpt.start)
    return Clip(_frames(source, excerpt), count, rate, excerpt, transparent, plays)


def _played(image: Image.Image) -> Iterator[tuple[float, float]]:
    """Move `image` through its frames, and yield when each starts and ends."""
    time = 0.0
    first = 1 if image.info.get("default_image") else 0  # a PNG may begin with a poster that is not played
    for index in range(first, getattr(image, "n_frames", 1)):
        image.seek(index)
        image.load()
        duration = image.info.get("duration", 0)
        start, time = time, time + (_INSTEAD if duration <= _TOO_SHORT else duration) / 1000
        yield start, time


def _frames(source: Source, excerpt: Excerpt) -> Iterator[Frame]:
    with decoded(source) as image:
        for start, end in _played(image):
            if excerpt.shows(start, end):
                yield excerpt.frame(read_picture(image.copy()), start, end)
