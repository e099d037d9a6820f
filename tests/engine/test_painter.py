"""What the bundled painter's pictures must be like, from the examples alone."""

import numpy as np
import pytest
import torch
from helpers import OTHER_STYLE, PHOTO, PHOTOS, STYLE, STYLES, difference, pixels, small
from PIL import Image
from scipy.ndimage import gaussian_filter

from aesstyler_cli import InputError, Stylizer

QUALITIES = ["fast", "fine", "best"]
photo = small(PHOTOS / "coffee.jpg", (240, 160))


def light(image):
    return pixels(image.convert("L"))


def band(image, fine, coarse):
    return gaussian_filter(light(image), fine) - gaussian_filter(light(image), coarse)


@pytest.fixture(scope="module")
def style(stylizer):
    return stylizer.prepare(STYLE)


@pytest.mark.parametrize("path", sorted(STYLES.iterdir()), ids=lambda path: path.stem)
def test_a_result_has_the_styles_colours_and_contrast_and_the_photos_forms(stylizer, path):
    content, artwork = small(PHOTOS / "chelsea.jpg", (450, 300)), Image.open(path)
    result = stylizer.stylize(content, artwork)
    ours, theirs = (
        np.quantile(pixels(one).reshape(-1, 3), np.linspace(0.05, 0.95, 19), 0) for one in (result, artwork)
    )
    assert np.abs(ours - theirs).mean() < 9
    assert band(result, 0, 1.5).std() == pytest.approx(band(artwork, 0, 1.5).std(), rel=0.45)
    assert np.corrcoef(band(result, 2, 16).ravel(), band(content, 2, 16).ravel())[0, 1] > 0.7


@pytest.mark.parametrize("quality", QUALITIES)
def test_a_seed_gives_one_arrangement(stylizer, style, quality):
    first, again, other = (stylizer.stylize(photo, style, quality=quality, seed=seed) for seed in (0, 0, 1))
    assert first.tobytes() == again.tobytes()
    assert 3 < difference(first, other) < difference(first, photo)


@pytest.mark.parametrize("quality", QUALITIES)
def test_strength_loosens_the_forms_in_every_quality(stylizer, style, quality):
    results = [stylizer.stylize(photo, style, quality=quality, strength=strength) for strength in (0.5, 1, 1.5, 2)]
    likeness = [np.corrcoef(band(result, 1, 6).ravel(), band(photo, 1, 6).ravel())[0, 1] for result in results]
    assert (np.diff(likeness) < -0.03).all()


@pytest.mark.parametrize("quality", QUALITIES)
def test_a_grey_style_leaves_no_tint(stylizer, quality):
    result = pixels(stylizer.stylize(small(PHOTO, (200, 200)), small(STYLE, (200, 240)).convert("L"), quality=quality))
    assert np.ptp(result, axis=2).max() <= 1


def test_no_edge_has_a_cast(stylizer):
    """The edges fall at other places in each crop, so that the photos' own light evens out."""
    photos, results = [small(path, (400, 400)) for path in sorted(PHOTOS.iterdir())], []
    for index, style in enumerate(map(stylizer.prepare, sorted(STYLES.iterdir()))):
        for number, photo in enumerate(photos * 2):
            corner = 5 * index + 20 * number
            results.append(pixels(stylizer.stylize(photo.crop((corner, corner, corner + 208, corner + 208)), style)))
    mean = np.mean(results, 0)
    for lines in (mean, mean[::-1], mean.swapaxes(0, 1), mean.swapaxes(0, 1)[::-1]):
        assert np.abs(lines[:2].mean(1) - lines[2:8].mean((0, 1))).max() < 6


def smooth_and_grainy_skies(stylizer, style):
    ramp = np.linspace((90, 130, 200), (120, 150, 210), 320)[:, None].repeat(480, 1)
    skies = ramp, ramp + np.random.default_rng(0).normal(0, 2, ramp.shape)
    return (band(stylizer.stylize(Image.fromarray(sky.round().astype(np.uint8)), style), 0, 8) for sky in skies)


@pytest.mark.parametrize("artwork", ["ink", "stained-glass", STYLE], ids=["ink", "stained-glass", "oil"])
def test_no_contours_are_ruled_across_a_smooth_sky(stylizer, artwork):
    smooth, grainy = smooth_and_grainy_skies(stylizer, artwork)
    assert smooth.mean(1).std() < 1.5 * grainy.mean(1).std()


def test_a_smooth_sky_repeats_nothing(stylizer, style):
    smooth, _ = smooth_and_grainy_skies(stylizer, style)
    echoes = np.fft.ifft2(np.abs(np.fft.fft2(smooth)) ** 2).real / (smooth**2).sum()
    assert max(echoes[16:-16].max(), echoes[:, 16:-16].max()) < 0.25


def test_refining_needs_no_download_and_works_in_inference_mode(cli, monkeypatch):
    monkeypatch.setattr("aesstyler_cli.engine.stylizer.load_vgg", None)
    with torch.inference_mode():
        stylizer = Stylizer(device="cpu")
        plain, refined = (stylizer.stylize(photo, OTHER_STYLE, refine=steps) for steps in (0, 5))
    assert 1 < difference(plain, refined) < difference(plain, photo) / 2


def test_refining_descends_on_vgg_when_it_is_named(stylizer, hub):
    style = small(STYLE, (96, 96))
    on_vgg = Stylizer(device="cpu", vgg="timm/vgg16.tv_in1k")
    assert difference(*(one.stylize(photo, style, quality="fast") for one in (stylizer, on_vgg))) == 0
    assert 1 < difference(*(one.stylize(photo, style, quality="fast", refine=3) for one in (stylizer, on_vgg))) < 20


@pytest.mark.parametrize("control", [{"quality": "high"}, {"seed": -1}, {"seed": 2**32}])
def test_a_bad_control_is_refused(stylizer, style, control):
    with pytest.raises(InputError, match=next(iter(control))):
        stylizer.stylize(photo, style, **control)


def test_the_command_passes_quality_seed_and_faces(cli, stylizer):
    cli("stylize", PHOTO, STYLE, "-o", "a.png", "--quality", "fast", "--seed", 3, "--no-faces", "--device", "cpu")
    assert difference("a.png", stylizer.stylize(PHOTO, STYLE, quality="fast", seed=3, faces=False)) == 0


def test_the_decoders_squares_leave_no_scan_lines(stylizer, style):
    result = light(stylizer.stylize(small(PHOTOS / "rocket.jpg", (512, 512)), style))
    for lines in (result.mean(0), result.mean(1)):
        levels = np.abs(np.fft.rfft(np.hanning(512) * (lines - lines.mean()))) / 128
        assert levels[[512 // 4, 512 // 2]].max() < 1.1  # the amplitudes at periods of 4 and 2 px
