"""From a clip's file to its result's."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from PIL import Image

from aesstyler_cli.io.plans import Output
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.saving import Saver
from aesstyler_cli.io.video.clips import Frame
from aesstyler_cli.io.video.files import open_clip, write_clip

Paint = Callable[[Iterable[Image.Image]], Iterator[Image.Image]]


def paint_clip(output: Output, paint: Paint, saver: Saver, reporter: Reporter) -> None:
    clip = open_clip(output.photos[0], saver.to.excerpt, saver.files)
    frames = reporter.track(_painted(clip.frames, paint), clip.count, "Painting frames")
    write_clip(output.path, iter(frames), clip, saver.mark(output), saver.to.keep_metadata)


def _painted(frames: Iterable[Frame], paint: Paint) -> Iterator[Frame]:
    """Each result gets its frame's times, although `paint` reads ahead."""
    times: deque[tuple[float, float]] = deque()

    def pictures() -> Iterator[Image.Image]:
        for frame in frames:
            times.append((frame.start, frame.end))
            yield frame.image

    for result in paint(pictures()):
        yield Frame(result, *times.popleft())
