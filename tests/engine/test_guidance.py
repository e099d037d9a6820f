"""What `aesthetic` does to the bundled painter's pictures."""

import numpy as np
import pytest
from helpers import PHOTO, PHOTOS, STYLE, STYLES, difference, pixels, small

from aesstyler_cli import InputError, Stylizer


def quantiles(image):
    return np.quantile(pixels(image).reshape(-1, 3), np.linspace(0.05, 0.95, 19), 0)


def test_guidance_enriches_and_models_step_by_step_without_haze_and_near_the_palette(stylizer):
    figures, shifts = [], []
    for path, style in zip(sorted(PHOTOS.iterdir()), sorted(STYLES.iterdir()), strict=False):
        photo, style = small(path, (384, 288)), stylizer.prepare(style)
        results = [stylizer.stylize(photo, style, quality="fast", aesthetic=amount) for amount in (0, 1, 2)]
        figures.append([[pixels(one).std(2).mean(), pixels(one.convert("L").reduce(16)).std()] for one in results])
        shifts.append(np.abs(quantiles(results[1]) - quantiles(results[0])).mean())
        fine = [np.diff(pixels(one), axis=1).std() for one in results]
        assert fine[2] > 0.97 * fine[0]
    chroma_and_contrast = np.mean(figures, 0)
    assert (chroma_and_contrast[1:] > 1.005 * chroma_and_contrast[:-1]).all()
    assert np.mean(shifts) < 5


def test_at_zero_the_codebook_has_no_say(cli, stylizer):
    cli("build-codebook", PHOTOS)
    photo, other = small(PHOTO, (160, 160)), Stylizer(codebook="codebook.safetensors", device="cpu")
    assert difference(*(one.stylize(photo, STYLE, aesthetic=0) for one in (stylizer, other))) == 0
    assert difference(*(one.stylize(photo, STYLE) for one in (stylizer, other))) > 0


def test_a_grey_style_stays_grey_under_the_most_guidance(stylizer):
    result = pixels(stylizer.stylize(small(PHOTO, (200, 200)), small(STYLE, (200, 240)).convert("L"), aesthetic=2))
    assert np.ptp(result, axis=2).max() <= 1


def test_the_command_passes_it_on(cli, stylizer):
    cli("stylize", PHOTO, STYLE, "-o", "a.png", "--quality", "fast", "--aesthetic", 2, "--device", "cpu")
    assert difference("a.png", stylizer.stylize(PHOTO, STYLE, quality="fast", aesthetic=2)) == 0
    with pytest.raises(InputError, match="aesthetic"):
        stylizer.stylize(PHOTO, STYLE, aesthetic=2.1)
