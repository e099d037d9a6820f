"""The scene in each medium. Every function returns colours from 0 to 1; its numbers were chosen by eye."""

import numpy as np
from PIL import Image, ImageDraw
from scene import HEIGHT, WIDTH, Scene, X, Y, borders, noise, rgb
from scipy import ndimage
from scipy.spatial import KDTree

Random = np.random.Generator

_FINER = 2  # strokes are drawn at twice the size, which smooths their edges
_PIXELS = np.column_stack([X.ravel(), Y.ravel()])


def _mix(under: np.ndarray, over: np.ndarray, amount: np.ndarray) -> np.ndarray:
    return under + (over - under) * amount.clip(0, 1)[..., None]


def _wobbled(values: np.ndarray, random: Random, amount: float, size: float = 22) -> np.ndarray:
    """As a hand would follow it: never quite on the line."""
    rows, columns = (axis + amount * (noise(random, size) + 0.3 * noise(random, size / 4)) for axis in (Y, X))
    return values[rows.round().astype(int).clip(0, HEIGHT - 1), columns.round().astype(int).clip(0, WIDTH - 1)]


def _from_borders(labels: np.ndarray) -> np.ndarray:
    return ndimage.gaussian_filter(ndimage.distance_transform_edt(~borders(labels)), 0.7)


def _outline(scene: Scene, random: Random, width: float, variation: float) -> np.ndarray:
    """A line that swells and thins around the shapes, and is left out between those of nearly one tone."""
    contrast = ndimage.gaussian_filter(ndimage.morphological_gradient(scene.darkness, 9), 2)
    half = width * (contrast * 5).clip(0, 1) * (1 + variation * noise(random, 40))
    return (half - _from_borders(_wobbled(scene.labels, random, 1.3))).clip(0, 1)


def _scattered(random: Random, spacing: float) -> np.ndarray:
    """Points on a shaken grid, in random order."""
    grid = np.mgrid[0:WIDTH:spacing, 0:HEIGHT:spacing].reshape(2, -1).T
    return random.permutation(grid + random.uniform(0, spacing, grid.shape)).clip(0, (WIDTH - 1, HEIGHT - 1))


def _hatching(scene: Scene, random: Random, where: np.ndarray, turn: float, spacing: float, width: float) -> np.ndarray:
    """Bundles of tapering strokes, which stay within their shape."""
    sheet = Image.new("L", (WIDTH * _FINER, HEIGHT * _FINER))
    draw, along = ImageDraw.Draw(sheet), np.linspace(-1, 1, 13)
    for x, y in _scattered(random, 36).astype(int):
        heading = np.exp(1j * (scene.angle[y, x] + turn + random.normal(0, 0.07)))
        length, bend, pressure = random.uniform(19, 34), random.normal(0, 2), random.uniform(0.7, 1)
        for offset in np.arange(-17, 17, spacing):
            across = offset + random.normal(0, 0.6) + bend * along**2 + random.normal(0, 0.9) * along
            line = complex(x, y) + heading * (length * along + random.normal(0, 4) + 1j * across)
            at = line.imag.astype(int).clip(0, HEIGHT - 1), line.real.astype(int).clip(0, WIDTH - 1)
            line = line[where[at] & (scene.labels[at] == scene.labels[y, x])]
            if len(line) > 2:
                half = 1j * heading * width / 2 * np.sin(np.linspace(0.5, 3, len(line))) ** 0.6
                shape = _FINER * np.concatenate([line + half, (line - half)[::-1]])
                draw.polygon(shape.view(float).tolist(), int(255 * pressure * random.uniform(0.8, 1)))
    return np.asarray(sheet.reduce(_FINER)) / 255


def _wash(density: np.ndarray, random: Random) -> np.ndarray:
    """Wet pigment gathers at the edges of a wash and in the paper's hollows, and flows unevenly."""
    rim = (density - ndimage.gaussian_filter(density, 3.5)).clip(0)
    flow = 0.17 * noise(random, 120, 70) + 0.09 * noise(random, 30) + 0.05 * noise(random, 3.5)
    return ndimage.gaussian_filter(density * np.exp(flow) + 1.5 * rim, 0.8)


def pencil(scene: Scene, random: Random) -> np.ndarray:
    darkness, tooth = scene.darkness + 0.035 * noise(random, 30), noise(random, 2.2)
    graphite = 1.3 * ndimage.gaussian_filter(darkness.clip(0), 3) ** 3  # rubbed in with a finger
    for tone, turn, weight in ((0.1, -0.6, 0.3), (0.3, -0.5, 0.38), (0.48, 0.5, 0.5), (0.66, -1, 1), (0.84, 0, 2)):
        graphite += weight * _hatching(scene, random, darkness > tone, turn, 7.5, 2.8)
    graphite += sum(weight * _outline(scene, random, 2, 0.3) for weight in (1.2, 0.5))
    return _mix(rgb("#f5f3ee"), rgb("#1f1f22"), 1 - np.exp(-graphite * (1 + 0.27 * tooth).clip(0)) + 0.008 * tooth)


def ink(scene: Scene, random: Random) -> np.ndarray:
    darkness = scene.darkness + 0.03 * noise(random, 25)
    layers = ((0.2, 0.16), (0.42, 0.25), (0.62, 0.4), (0.8, 0.7))
    wash = sum(_wash(weight * _wobbled(darkness > tone, random, 2.5), random) for tone, weight in layers)
    lines = np.maximum(_outline(scene, random, 3.1, 0.35), _wobbled(darkness > 0.93, random, 1.5))
    for tone, turn in ((0.5, 0), (0.75, 0.9)):
        lines = np.maximum(lines, 1.4 * _hatching(scene, random, darkness > tone, turn, 11, 3.2))
    paper = rgb("#f6f0e2") * (1 + 0.008 * noise(random, 3))[..., None]
    return _mix(_mix(paper, rgb("#23262e"), 1 - np.exp(-wash)), rgb("#0c0c10"), ndimage.gaussian_filter(lines, 0.6))


def linocut(scene: Scene, random: Random) -> np.ndarray:
    """Gouges run along each shape, and are wider where it is lighter."""
    angle = np.array(ndimage.mean(scene.angle, scene.labels, np.arange(scene.labels.max() + 1)))[scene.labels]
    across = Y * np.cos(angle) - X * np.sin(angle) + 9 * noise(random, 130) + 1.2 * noise(random, 28)
    ridges = np.abs(across / 15 % 1 - 0.5) * 2
    cover = 1.3 * scene.darkness - 0.2 + 0.09 * noise(random, 30, 14) + 0.025 * noise(random, 3)
    inked, edge = (0.5 + 7 * (cover - ridges)).clip(0, 1), _outline(scene, random, 3.8, 0.2)
    inked = np.where(ndimage.minimum_filter(scene.darkness, 13) > 0.6, inked * (1 - edge), np.maximum(inked, edge))
    starved = (noise(random, 2.5) + 0.5 * noise(random, 80) - 2.3).clip(0, 0.5)  # where the roller left no ink
    return _mix(rgb("#f3ead6"), rgb("#16151a"), ndimage.gaussian_filter(inked, 0.6) - starved)


def watercolour(scene: Scene, random: Random) -> np.ndarray:
    labels = _wobbled(scene.labels, random, 2.2)
    density = -np.log(_wobbled(scene.colour, random, 3).clip(0.04) * 0.96 + 0.04)
    wet = (0.5 + noise(random, 150)).clip(0, 1)  # where colours ran into each other
    density = 0.62 * _mix(density, ndimage.gaussian_filter(density, (9, 9, 0)), 0.7 * wet)
    for size in (130, 70, 40):  # glazes, each with a hard edge
        glaze = _wash(1.0 * (noise(random, 1.7 * size, size) + 0.14 * noise(random, 14) > 0.45), random)
        density += 0.2 * glaze[..., None] * density * np.exp(random.normal(0, 0.25, 3))
    distance = _from_borders(labels)
    density *= (_wash(np.ones_like(wet), random) * (1 + 0.55 * (1 - wet) * np.exp(-distance / 3.5)))[..., None]
    bare = (1.9 * noise(random, 45) - 0.6 - distance).clip(0, 1)  # paper that shows between two washes
    return rgb("#fdfaf2") * np.exp(-density * (1 - bare)[..., None]) * (1 + 0.009 * noise(random, 3))[..., None]


def pointillism(scene: Scene, random: Random) -> np.ndarray:
    ground = Image.fromarray((255 * (0.8 * scene.colour + 0.17)).astype(np.uint8))
    sheet = ground.resize((WIDTH * _FINER, HEIGHT * _FINER))
    draw, turn = ImageDraw.Draw(sheet), np.linspace(0, 2 * np.pi, 12, endpoint=False)
    accents = [rgb(colour) for colour in ("#f2c641", "#ec7f56", "#e59ab5", "#6d62b8", "#3f7fd0", "#58b08a", "#fff6e0")]
    for x, y in _scattered(random, 8):
        colour = scene.colour[int(y), int(x)]
        accent = accents[random.integers(len(accents))]
        accent = accent * (colour.mean() / accent.mean()) ** 0.75  # another hue, of nearly the same tone
        colour = (colour + random.choice([0.05, 0.2, 0.65]) * (accent - colour)).clip(0, 1) ** random.lognormal(0, 0.22)
        dab = random.uniform(4.3, 6) * (1.2 * np.cos(turn) + 0.9j * np.sin(turn)) * random.normal(1, 0.06, 12)
        dab = _FINER * (complex(x, y) + dab * np.exp(1j * scene.angle[int(y), int(x)]))
        draw.polygon(dab.view(float).tolist(), tuple((255 * colour).astype(int).tolist()))
    return np.asarray(sheet.reduce(_FINER)) / 255 * (1 + 0.018 * noise(random, 2.5))[..., None]


def mosaic(scene: Scene, random: Random) -> np.ndarray:
    """Square stones, laid in rows that follow the outlines."""
    side, distance = 19, _from_borders(scene.labels)
    rows = np.abs(distance % side - side / 2) < 0.8
    free, centres = np.ones((HEIGHT, WIDTH), bool), []
    for candidates, room in ((rows, 0.93), (distance > 3, 0.8)):  # then small stones fill the gaps
        for y, x in np.argwhere(candidates):
            if free[y, x]:
                centres.append((x, y))
                near = np.s_[max(0, y - side) : y + side, max(0, x - side) : x + side]
                free[near] &= np.hypot(X[near] - x, Y[near] - y) > room * side
    x, y = np.array(centres).T
    slope = np.gradient(ndimage.gaussian_filter(distance, 2))
    heading = np.exp(-1j * (np.arctan2(*slope)[y, x] + random.normal(0, 0.07, len(x))))
    near = KDTree(centres).query(_PIXELS, 4)[1]
    offsets = ((X + 1j * Y).reshape(-1, 1) - (x + 1j * y)[near]) * heading[near]
    reach = np.maximum(np.abs(offsets.real), np.abs(offsets.imag))
    stone = np.take_along_axis(near, reach.argmin(1)[:, None], 1).reshape(HEIGHT, WIDTH)
    first, second = np.sort(reach)[:, :2].T.reshape(2, HEIGHT, WIDTH)
    inside = np.minimum((second - first) / 2, 0.62 * side - first) + 0.25 * noise(random, 5)
    colours = scene.colour[y, x] ** (random.lognormal(0, 0.2, (len(x), 1)) * random.lognormal(0, 0.06, (len(x), 3)))
    bevel = sum(np.gradient(ndimage.gaussian_filter(inside.clip(0, 3), 0.8)))
    stones = colours[stone] * (1 + 0.03 * noise(random, 3.5))[..., None] + 0.07 * bevel[..., None]
    return _mix(0.3 * scene.colour + 0.45 * rgb("#6e655a"), stones, inside - 0.6)


def stained_glass(scene: Scene, random: Random) -> np.ndarray:
    """Each shape is cut into panes, whose glass is streaked and glows towards the middle."""
    shapes = ndimage.median_filter(scene.labels, 11)
    cuts = KDTree(_scattered(random, 78)).query(_PIXELS)[1]
    panes = np.unique(shapes * 1000 + _wobbled(cuts.reshape(shapes.shape), random, 1.5, 160), return_inverse=True)[1]
    panes, every = panes.reshape(shapes.shape), np.arange(panes.max() + 1)
    colours = np.column_stack([ndimage.mean(plane, panes, every) for plane in np.moveaxis(scene.colour, 2, 0)])
    grey = colours.mean(1, keepdims=True)
    colours = (grey**0.8 + 1.65 * (colours - grey)).clip(0.03, 0.98)
    colours **= random.lognormal(0, 0.22, (len(every), 1)) * random.lognormal(0, 0.13, (len(every), 3))
    distance = _from_borders(panes)
    streaks = np.where(panes % 2, noise(random, 60, 9), noise(random, 11, 50))
    thickness = np.exp(0.09 * streaks + 0.06 * noise(random, 4) + 0.75 * np.exp(-distance / 9) - 0.15)
    lead = rgb("#141317") + 0.07 * np.exp(-distance)[..., None]
    return _mix(lead, colours[panes] ** thickness[..., None], distance - 3 - 0.25 * noise(random, 30))


def poster(scene: Scene, random: Random) -> np.ndarray:
    """A screen print: each shape in the nearest of a few flat inks."""
    warm, cool = (
        "#f9efd9 #f3cba5 #f0b13e #e58557 #cf4630 #7b3d33 #b07a52",
        "#b9d6d2 #62a5b3 #2c6485 #a4b35c #41775a #1d3a40 #171c2e",
    )
    inks = np.array([rgb(colour) for colour in f"{warm} {cool}".split()])
    printed = inks[KDTree(inks).query(scene.flat)[1]]
    return ndimage.gaussian_filter(printed, (0.7, 0.7, 0)) * (1 + 0.006 * noise(random, 2.5))[..., None]


MEDIA = (ink, pencil, linocut, watercolour, pointillism, mosaic, stained_glass, poster)
