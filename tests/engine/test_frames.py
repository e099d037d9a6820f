from itertools import count, islice, pairwise

import numpy as np
import pytest
import torch
from helpers import PHOTO, PHOTOS, difference, pixels, small
from PIL import Image, ImageDraw, ImageEnhance

SCENE = small(PHOTOS / "coffee.jpg", (420, 280))
WIDTH, HEIGHT = 160, 128


@pytest.fixture(scope="module")
def mosaic(stylizer):
    return stylizer.prepare("mosaic")


def pan(frames, step=3, noise=2):
    random = np.random.default_rng(0)
    for index in range(frames):
        view = SCENE.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC, (step * index, 60, step * index + WIDTH, 188))
        yield Image.fromarray((pixels(view) + random.normal(0, noise, (HEIGHT, WIDTH, 3))).clip(0, 255).astype("u1"))


def detail(image):
    return np.abs(np.diff(pixels(image), axis=1)).mean()


def test_marks_stay_on_what_they_are_painted_on(stylizer, mosaic):
    results = [pixels(result) for result in stylizer.stylize_frames(pan(14), mosaic)]
    assert len(results) == 14
    assert max(np.abs(a[:, 3:] - b[:, :-3]).mean() for a, b in pairwise(results)) < 3


def test_a_slow_pan_does_not_soften_the_paint(stylizer, mosaic):
    first, *_, last = stylizer.stylize_frames(pan(60, step=0.37), mosaic)
    first, last = first.crop((22, 0, 140, HEIGHT)), last.crop((0, 0, 118, HEIGHT))  # it has moved by 21.8 px
    assert detail(last) > 0.85 * detail(first)
    assert difference(first, last) < 0.6 * detail(first)  # nor has the paint drifted by a pixel


def test_the_grain_of_large_frames_moves_with_them(stylizer, mosaic):
    scene = SCENE.resize((1500, 1000))
    frames = [scene.crop((8 * index, 200, 8 * index + 1280, 920)) for index in range(3)]
    _, second, third = map(pixels, stylizer.stylize_frames(frames, mosaic, style_scale=3))
    assert np.abs(second[:, 8:] - third[:, :-8]).mean() < 2


def test_a_cut_starts_afresh_and_so_does_a_new_size(stylizer, mosaic):
    others = [small(PHOTO, (WIDTH, HEIGHT)), small(PHOTO, (7, 5))]
    results = list(stylizer.stylize_frames([*pan(3), *others, others[1]], mosaic))
    assert len(results) == 6
    for other, result in zip(others, results[3:5], strict=True):
        assert difference(result, stylizer.stylize(other, mosaic, quality="fast")) == 0


def test_what_shows_for_one_frame_is_seen_and_leaves_no_ghost(stylizer):
    frames = [small(PHOTOS / "rocket.jpg", (WIDTH, HEIGHT)) for _ in range(7)]
    ImageDraw.Draw(frames[3]).ellipse((20, 20, 36, 28), "white")
    results = list(stylizer.stylize_frames(frames, "watercolour"))  # smooth, so that no new mark passes for a ghost
    before, during, after = (pixels(result)[22:27, 24:33] for result in results[2:5])
    assert during.mean() > before.mean() + 40
    assert abs(after.mean() - before.mean()) < 0.2 * (during.mean() - before.mean())


def test_a_fade_from_black_ends_fully_painted(stylizer, mosaic):
    view = next(pan(1))
    frames = [ImageEnhance.Brightness(view).enhance(min(1, index / 12)) for index in range(20)]
    *_, last = stylizer.stylize_frames(frames, mosaic)
    alone = stylizer.stylize(view, mosaic, quality="fast")
    assert difference(last.reduce(16), alone.reduce(16)) < 20
    assert detail(last) > 0.7 * detail(alone)


def test_masks_stay_on_the_screen_while_the_picture_moves(stylizer, mosaic):
    mask = Image.new("L", (WIDTH, HEIGHT))
    mask.paste(255, (0, 0, WIDTH // 2, HEIGHT))
    frames = list(pan(13, step=5))
    *_, last = stylizer.stylize_frames(frames, [mosaic, "ink"], mask=mask)
    assert np.ptp(pixels(last)[:, 20:70], axis=2).mean() > 2 * np.ptp(pixels(last)[:, 90:], axis=2).mean()
    *_, last = stylizer.stylize_frames(frames[:3], mosaic, mask=mask, keep_color=True)
    change = np.abs(pixels(last) - pixels(frames[2]))
    assert change[:, 90:].max() == 0 and change[:, :70].mean() > 5


def test_frames_are_read_lazily_and_gradients_are_left_alone(stylizer, mosaic):
    view, read = next(pan(1)), count()
    results = stylizer.stylize_frames((view for _ in read), mosaic, size=80)
    assert [result.size for result in islice(results, 3)] == [(80, 64)] * 3
    assert next(read) <= 7 and torch.is_grad_enabled()
