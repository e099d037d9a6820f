"""Redraw the guide's animation from two of the example photos: `python docs/draw_video.py`."""

import math
from pathlib import Path

from PIL import Image, ImageDraw

from aesstyler_cli import Stylizer
from aesstyler_cli.io.kinds import SHEET
from aesstyler_cli.io.pictures import read_picture
from aesstyler_cli.io.sheets import draw_sheet
from aesstyler_cli.io.video.clips import WHOLE, Clip, Frame
from aesstyler_cli.io.video.files import write_clip

DOCS = Path(__file__).parent
PHOTOS = DOCS.parent / "examples/photos"
SIZE, COUNT, RATE = (400, 300), 20, 12


def filmed(time: float, scene: Image.Image, cat: Image.Image) -> Image.Image:
    """A pan over one photo, while a disc of another crosses it. `time` runs from 0 to 1."""
    left, (width, height) = 70 + 60 * time, SIZE
    frame = scene.resize(SIZE, Image.Resampling.BICUBIC, (left, 30, left + 1.1 * width, 30 + 1.1 * height))
    disc = Image.new("L", cat.size)
    ImageDraw.Draw(disc).ellipse((0, 0, cat.width - 1, cat.height - 1), 255)
    frame.paste(cat, (round(190 + 70 * time), round(150 - 30 * math.sin(math.pi * time))), disc)
    return frame


def main() -> None:
    scene, cat = read_picture(PHOTOS / "coffee.jpg"), read_picture(PHOTOS / "chelsea.jpg")
    cat = cat.crop((95, 10, 375, 290)).resize((130, 130))
    frames = [filmed(index / (COUNT - 1), scene, cat) for index in range(COUNT)]
    stylizer = Stylizer()
    style = stylizer.prepare("road-to-tarascon")
    alone = (stylizer.stylize(frame, style, quality="fast") for frame in frames)
    rows = zip(frames, alone, stylizer.stylize_frames(frames, style), strict=True)
    sheets = (draw_sheet([list(zip(row, ("clip", "frame by frame", "as a video"), strict=True))], 300) for row in rows)
    timed = (Frame(sheet, index / RATE, (index + 1) / RATE) for index, sheet in enumerate(sheets))
    write_clip(DOCS / "images/video.webp", timed, Clip(timed, COUNT, RATE, WHOLE, transparent=False), SHEET.mark)


if __name__ == "__main__":
    main()
