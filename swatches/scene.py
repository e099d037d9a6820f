"""The landscape that every swatch shows.

The painter rebuilds a photo from a style's patches, so a swatch needs what photos have: every tone from black to
white, the browns of skin and hair, calm areas beside busy ones, and edges that are straight, round and
ragged, in every direction.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor, ImageDraw
from scipy import ndimage

WIDTH, HEIGHT = 1120, 896
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
HORIZON, SHORE = 430, 650  # rows


def noise(random: np.random.Generator, width: float, height: float | None = None) -> np.ndarray:
    """Smooth noise with a deviation of 1, whose blobs are about `width` by `height` pixels."""
    cells = random.standard_normal((round(HEIGHT / (height or width)) + 2, round(WIDTH / width) + 2), np.float32)
    values = np.asarray(Image.fromarray(cells).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))
    return (values - values.mean()) / values.std()


def rgb(colour: str) -> np.ndarray:
    return np.array(ImageColor.getrgb(colour), np.float32) / 255


def borders(labels: np.ndarray) -> np.ndarray:
    return ndimage.maximum_filter(labels, 2) != ndimage.minimum_filter(labels, 2)


@dataclass
class Scene:
    labels: np.ndarray  # which shape each pixel shows
    flat: np.ndarray  # that shape's colour
    colour: np.ndarray  # the same, with light and shade
    angle: np.ndarray  # in radians: the way that strokes run

    @property
    def darkness(self) -> np.ndarray:
        return ((0.9 - self.colour @ [0.299, 0.587, 0.114]) / 0.78).clip(0, 1)


class _Drawing:
    """Shapes laid one over another, from the back to the front."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.labels = Image.new("I", (WIDTH, HEIGHT))
        self.shapes: list[tuple[str, float]] = []

    def polygon(self, x: object, y: object, colour: str, degrees: float = 0) -> None:
        ImageDraw.Draw(self.labels).polygon(np.column_stack([x, y]).ravel().tolist(), len(self.shapes))
        self.shapes.append((colour, np.radians(degrees)))

    def box(self, left: float, top: float, width: float, height: float, colour: str) -> None:
        self.polygon(left + width * np.array([0, 1, 1, 0]), top + height * np.array([0, 0, 1, 1]), colour, 90)

    def blob(self, x: float, y: float, size: tuple[float, float], colour: str, lobes: int = 0, tilt: float = 0) -> None:
        turn = np.linspace(0, 2 * np.pi, 160)
        radius = 1 + 0.16 * bool(lobes) * np.abs(np.sin(lobes * turn / 2 + self.random.uniform(0, 3)))
        outline = radius * (size[0] * np.cos(turn) + 1j * size[1] * np.sin(turn)) * np.exp(1j * np.radians(tilt))
        self.polygon(x + outline.real, y + outline.imag, colour, tilt or self.random.uniform(-70, -20))

    def below(self, row: float, swing: float, waves: float, colour: str, degrees: float = 0) -> None:
        """Everything under a rolling line."""
        x = np.linspace(0, WIDTH, 120)
        phases = self.random.uniform(0, 6, 2)
        wave = np.sin(waves * 6.3 * x / WIDTH + phases[0]) + 0.35 * np.sin(waves * 15 * x / WIDTH + phases[1])
        self.polygon([*x, WIDTH, 0], [*(row + swing * wave), HEIGHT, HEIGHT], colour, degrees)


def _sky(drawing: _Drawing) -> None:
    for row, colour in ((-99, "#4f86c2"), (80, "#8db6d8"), (170, "#d5e0e2"), (255, "#f8dcbc")):
        drawing.below(row, 22, 0.7, colour, -8)
    drawing.blob(830, 235, (190, 20), "#f6c070", 5, -4)  # not a sun, which would be copied into every empty sky
    for x, y, size in ((400, 120, 115), (1010, 85, 85), (545, 235, 65)):
        drawing.blob(x + 10, y + 16, (size, size / 3.4), "#c3c2d6", 7, -3)
        drawing.blob(x, y, (size, size / 3), "#fffcf4", 9, -3)


def _land(drawing: _Drawing) -> None:
    for x, top, span in ((980, 280, 300), (300, 225, 340), (620, 320, 260)):
        steps = np.linspace(-1, 1, 15)
        ridge = top + (HORIZON + 70 - top) * np.abs(steps) ** 0.9 + drawing.random.normal(0, 9, 15)
        drawing.polygon(x + span * steps, ridge, "#d6ab98", -40)
        spur = [x + 25, x - 35, x + 30, x - 8]
        rows = [HORIZON + 70, top + 130, top + 85, top + 40]
        drawing.polygon([*(x + span * steps[7:]), *spur], [*ridge[7:], *rows], "#6b5566", 50)
    for row, colour, degrees in (
        (455, "#4f7f58", 15),
        (500, "#e3bb55", -20),
        (560, "#8fae52", 25),
        (612, "#c98a56", 0),
    ):
        drawing.below(row, 22, 1.1, colour, degrees)
    for row, colour in ((SHORE, "#dbe9ea"), (690, "#79b0c8"), (735, "#2f6798"), (785, "#1c3560")):
        drawing.below(row, 7, 2.5, colour)
    for _ in range(9):
        drawing.blob(*drawing.random.uniform((430, 715), (1080, 810)), (48, 5), "#dbe9ea", tilt=-1)


def _village(drawing: _Drawing) -> None:
    walls = ("#f6ead8", "#eab896", "#fdf8ee", "#dc9a78", "#f3d3b0")
    for index, (x, ground, width, height) in enumerate(
        ((700, 585, 56, 170), (560, 600, 105, 70), (790, 610, 120, 85), (640, 650, 110, 72), (905, 648, 95, 66))
    ):
        top = ground - height
        drawing.box(x + width, top, 34, height, "#8d6a66")
        drawing.box(x, top, width, height, walls[index])
        roof = x + np.array([-10, 22, width + 12, width + 42]), top - np.array([0, 42, 42, 0])
        drawing.polygon(*roof, ("#b8402f", "#7d2f2c")[index % 2], 60)
        for left in np.arange(x + 14, x + width - 20, 32):
            drawing.box(left, top + 18, 16, 27, "#26202c")
    for x, ground, height in ((1060, 640, 120), (505, 615, 80), (1095, 655, 80)):
        drawing.blob(x, ground - height, (height / 4.4, height), "#1d3a2e", 15, 0.1)
        drawing.blob(x - height / 12, ground - height, (height / 11, height * 0.7), "#46703f", 9, 0.1)


def _foreground(drawing: _Drawing) -> None:
    random, x = drawing.random, np.linspace(0, WIDTH, 60)
    for row, colour in ((640, "#a8794f"), (715, "#5a3b2b"), (815, "#1c1719")):
        drawing.polygon([*x, 0], [*(row + 330 * (x / 900) ** 1.6 + 9 * np.sin(x / 37)), 2 * HEIGHT], colour, -65)
    trunk = (
        [85, 128, 112, 50, 68, 140, 175, 240, 252, 178, 176, 215],
        [770, 620, 480, 380, 370, 450, 330, 350, 372, 500, 640, 790],
    )
    drawing.polygon(*trunk, "#3d2a22", 85)
    for colour, size, count in (("#33201c", 75, 9), ("#7a4429", 50, 10), ("#c07c42", 32, 10), ("#edc08a", 16, 9)):
        for _ in range(count):
            drawing.blob(*random.uniform((10, 190 - size / 2), (235, 385)), (size, size * 0.7), colour, 9)
    for _ in range(26):
        leaf = random.choice(["#6d9c48", "#a9c262", "#37693f"])
        drawing.blob(*random.uniform((0, 790), (640, 900)), (50, 12), leaf, tilt=random.uniform(-140, -40))
    for index in range(14):
        place, size = (30 + index * 44, random.uniform(750 + 7 * index, 880)), random.uniform(17, 30)
        drawing.blob(*place, (size, size), ("#d43d2e", "#f4c9b4", "#ee8a35", "#fffaf0", "#c4577f")[index % 5], 5)
        drawing.blob(*place, (size / 3, size / 3), "#33201e")


def draw_scene(random: np.random.Generator) -> Scene:
    drawing = _Drawing(random)
    for part in (_sky, _land, _village, _foreground):
        part(drawing)
    visible, labels = np.unique(np.asarray(drawing.labels), return_inverse=True)
    shapes = [drawing.shapes[index] for index in visible]
    flat = np.array([rgb(colour) for colour, _ in shapes])[labels]
    # Each shape is lit from the upper left.
    shade = np.zeros((HEIGHT, WIDTH), np.float32)
    for label, box in enumerate(ndimage.find_objects(labels + 1)):
        across, down = (np.linspace(-1, 1, side.stop - side.start) for side in box[::-1])
        shade[box] = np.where(labels[box] == label, 0.6 * across + 0.5 * down[:, None], shade[box])
    colour = flat ** np.exp(0.22 * shade + 0.07 * noise(random, 110, 60))[..., None]
    angle = np.array([angle for _, angle in shapes])[labels] + 0.16 * noise(random, 170)
    return Scene(labels, flat, colour, angle)
