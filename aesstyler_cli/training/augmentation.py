"""Collections of art hold mostly dim oil paintings. Users also bring ink, pencil, glass and posters."""

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageOps


def vary_medium(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """The RGB picture as it is, or by chance with the contrast, colours or bare paper of another medium."""
    if random.random() < 0.5:
        image = ImageOps.autocontrast(image, 2, preserve_tone=True)
    if random.random() < 0.35:  # bright, as glass and acrylics are
        image = Image.merge("RGB", [image.getchannel(int(index)) for index in random.permutation(3)])
        image = ImageEnhance.Color(image).enhance(random.uniform(1, 2.5))
    elif random.random() < 0.15:  # grey, as pencil and ink are
        image = ImageEnhance.Color(image).enhance(0)
    if random.random() < 0.3:  # crisp
        image = ImageEnhance.Sharpness(image).enhance(random.uniform(1.5, 3))
    if random.random() < 0.15:  # with the lights burnt out to paper
        image = ImageEnhance.Brightness(image).enhance(random.uniform(1.4, 2.4))
    return image


def _poster(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """Flat fills in a few colours, and half of the time dark outlines, as in prints, comics and glass."""
    fills = cv2.medianBlur(
        np.asarray(image.resize((2 * image.width, 2 * image.height))), int(random.choice([7, 13, 21]))
    )
    shapes = Image.fromarray(fills).quantize(int(random.integers(3, 14)), Image.Quantize.FASTOCTREE)
    fills = cv2.medianBlur(np.asarray(shapes.convert("RGB")), 5)
    if random.random() < 0.5:
        pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(random.integers(2, 7)),) * 2)
        fills[cv2.morphologyEx(fills, cv2.MORPH_GRADIENT, pen).any(2)] = random.integers(0, 60)
    return Image.fromarray(fills).reduce(2)


def _drawing(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """Lines on grainy paper, by a thresholded difference of Gaussians (Winnemöller et al. 2012)."""
    light, pen = np.asarray(ImageOps.autocontrast(image.convert("L")), np.float32) / 255, random.uniform(0.5, 1.6)
    near, far = (cv2.GaussianBlur(light, (0, 0), radius) for radius in (pen, 1.6 * pen))
    lines = (far - near) / ((far - near).std() + 1e-4) + random.uniform(0, 3) * (0.4 - near)  # the darks are filled
    tooth = random.normal(0, random.uniform(0.02, 0.4), light.shape)
    ink = 0.5 + 0.5 * np.tanh(random.uniform(0.5, 4) * (lines + tooth - random.uniform(0.4, 1.4)))
    paper, pigment = random.uniform(215, 255, 3), random.uniform(0, 1, 3) * random.uniform(0, 160)
    paper, pigment = (pigment, paper) if random.random() < 0.15 else (paper, pigment)
    return Image.fromarray((paper + ink[..., None] * (pigment - paper)).astype(np.uint8))


def redraw(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """The RGB picture as it is, or by chance as a poster or a drawing, whose marks no oil painting has."""
    chance = random.random()
    return _poster(image, random) if chance < 0.1 else _drawing(image, random) if chance < 0.2 else image
