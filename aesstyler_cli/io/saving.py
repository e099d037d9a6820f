"""Writing a command's results, each marked with digests of the work that made it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO

from PIL import Image

from aesstyler_cli.io import kinds
from aesstyler_cli.io.files import atomic
from aesstyler_cli.io.inputs import Files, digest
from aesstyler_cli.io.metadata import date_and_copyright
from aesstyler_cli.io.pictures import encode_picture
from aesstyler_cli.io.plans import Destination, Output
from aesstyler_cli.io.video.formats import is_video


@dataclass(frozen=True)
class Saver:
    to: Destination
    files: Files
    settings: str  # a digest of all else that shapes a result: the controls, blends, masks and weights
    clip_settings: str  # the same, with the defaults for clips
    pipe: IO[bytes] | None = None  # for `-o -`

    def mark(self, output: Output) -> str:
        """As in "AesStyler result PHOTO WORK". PHOTO says whose result it is, and WORK whether it is up to date."""
        photos, styles = self.files.digest(output.photos), self.files.digest(output.styles)
        settings = self.clip_settings if output.moving else self.settings
        work = digest(photos, styles, settings, self.to.keep_metadata, self.to.jpeg_quality)
        return f"{(kinds.SHEET if self.to.grid else kinds.RESULT).mark} {photos} {work}"

    def pending(self, outputs: Iterable[Output]) -> list[Output]:
        skip = self.to.skip_existing and not self.to.piped
        return [output for output in outputs if not (skip and self._is_done(output))]

    def _is_done(self, output: Output) -> bool:
        found = " ".join(kinds.picture_mark(output.path))
        old = None if output.moving else kinds.PROGRAM  # up to 0.2.0, a mark had no digests, and was a still's
        return bool(found) and found in (self.mark(output), old)

    def save(self, output: Output, image: Image.Image) -> None:
        keep = self.to.keep_metadata and not self.to.grid and not is_video(output.photos[0])
        tags = date_and_copyright(self.files.source(output.photos[0])) if keep else None
        data = encode_picture(image, output.path, self.mark(output), tags, self.to.jpeg_quality)
        if self.pipe:
            self.pipe.write(data)
            self.pipe.flush()
        else:
            with atomic(output.path) as draft:
                draft.write_bytes(data)
