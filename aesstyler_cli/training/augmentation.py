"""Collections of art hold mostly dim oil paintings. Users also bring ink, pencil, glass and posters."""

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
