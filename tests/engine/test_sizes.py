import numpy as np
import pytest
from helpers import OTHER_STYLE, PHOTO, PHOTOS, STYLE, difference, mean_colour, pixels, small
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from aesstyler_cli.engine import canvas, tiling


@given(st.integers(1, 3000), st.integers(1, 3000), st.sampled_from([64, 320, 1280]))
def test_tiles_cover_a_picture_once(width, height, tile):
    covered = np.zeros((height, width), np.uint8)
    for left, top, right, bottom in tiling.boxes((width, height), tile):
        assert left % tiling.GRID == top % tiling.GRID == 0
        assert max(right - left, bottom - top) <= tile
        covered[top:bottom, left:right] += 1
    assert (covered == 1).all()


# The green of OTHER_STYLE is 58 levels from the photo's, so an unpainted result has the wrong mean colour.
@pytest.mark.parametrize("size", [(333, 127), (6000, 3), (1, 900), (4000, 400)])
def test_any_content_size_is_kept_and_takes_the_styles_colours(stylizer, size):
    result = stylizer.stylize(small(PHOTO, size), OTHER_STYLE)
    assert result.size == size
    assert mean_colour(result) == pytest.approx(mean_colour(OTHER_STYLE), abs=30)


@pytest.mark.parametrize("size", [(1, 1), (2, 7), (17, 9)])
def test_a_content_smaller_than_a_mark_is_painted(stylizer, size):
    result = stylizer.stylize(small(PHOTO, size), Image.new("RGB", (96, 96), "teal"))
    assert result.size == size
    assert mean_colour(result) == pytest.approx((0, 128, 128), abs=30)


@pytest.mark.parametrize("size", [(1, 1), (5, 3), (3000, 2), (4000, 3000)])
def test_a_style_of_any_size_lends_its_colours(stylizer, size):
    result = stylizer.stylize(small(PHOTO), small(OTHER_STYLE, size))
    assert mean_colour(result) == pytest.approx(mean_colour(OTHER_STYLE), abs=30)


@pytest.mark.parametrize("colour", ["black", "white", "red"])
def test_flat_colours_work_on_both_sides(stylizer, colour):
    flat = Image.new("RGB", (1100, 600), colour)
    assert mean_colour(stylizer.stylize(flat, OTHER_STYLE)) == pytest.approx(mean_colour(OTHER_STYLE), abs=40)
    assert mean_colour(stylizer.stylize(small(PHOTO), flat)) == pytest.approx(mean_colour(flat), abs=40)


def test_tiles_leave_no_seams(stylizer, monkeypatch):
    photo, style = small(PHOTOS / "coffee.jpg", (1300, 900)), stylizer.prepare(STYLE)
    results = []
    for tile in (2048, 160):
        monkeypatch.setattr(tiling, "TILE", tile)
        results.append(pixels(stylizer.stylize(photo, style, quality="fast", keep_color=True)))
    assert peak_signal_noise_ratio(results[0], results[1] + 1e-6, data_range=255) > 50


def test_a_large_result_is_its_preview_with_the_styles_own_fine_marks(stylizer):
    photo = small(PHOTOS / "coffee.jpg", (3840, 2160))  # enlarged, so it has no fine detail to lend
    large, other = (stylizer.stylize(photo, style) for style in (STYLE, OTHER_STYLE))
    preview = stylizer.stylize(photo.resize((1024, 576), Image.Resampling.LANCZOS), STYLE)
    shrunk = large.resize(preview.size, Image.Resampling.LANCZOS)
    assert structural_similarity(np.asarray(shrunk), np.asarray(preview), channel_axis=2) >= 0.75

    def fine(image):
        crop = image.crop((1500, 700, 2300, 1500)).convert("L")
        return (pixels(crop) - pixels(crop.filter(ImageFilter.GaussianBlur(1)))).ravel()

    enlarged = preview.resize(large.size, Image.Resampling.LANCZOS)
    assert fine(large).std() > 2 * fine(enlarged).std()
    assert abs(np.corrcoef(fine(large), fine(other))[0, 1]) < 0.3
    assert difference(large, other) > 10


@pytest.mark.parametrize("size", [(3840, 2160), (3024, 4032), (6000, 3000), (5000, 5000)])
def test_a_photo_and_its_preview_are_painted_at_one_size(size):
    preview = tuple(round(side * 1024 / max(size)) for side in size)
    assert canvas.working_size(size) == canvas.working_size(preview)
