from itertools import pairwise

import numpy as np
import pytest
from helpers import OTHER_STYLE, PHOTO, STYLE, difference, pixels, small
from PIL import Image
from scipy.ndimage import gaussian_filter

from aesstyler_cli import InputError

photo = small(PHOTO, (256, 256))


def left_half(size=(256, 256)):
    mask = Image.new("L", size)
    mask.paste(255, (0, 0, size[0] // 2, size[1]))
    return mask


def test_paths_images_and_prepared_styles_agree(stylizer):
    expected = stylizer.stylize(str(PHOTO), STYLE)
    with Image.open(PHOTO) as content, Image.open(STYLE) as style:
        assert difference(stylizer.stylize(content, stylizer.prepare(style)), expected) == 0


def test_strength_grows_smoothly_from_the_photo(stylizer):
    results = [stylizer.stylize(photo, STYLE, strength=tenths / 10) for tenths in range(0, 21, 2)]
    distances = [difference(result, photo) for result in results]
    assert distances[0] == 0
    assert distances == sorted(set(distances))
    assert max(difference(a, b) for a, b in pairwise(results[:6])) < distances[5] / 3
    # Beyond 1 the painter chooses other patches, so single marks move, but the forms must not jump.
    assert max(difference(a.reduce(8), b.reduce(8)) for a, b in pairwise(results[5:])) < distances[5] / 3


def test_keep_color_keeps_the_chroma_and_paints_the_light(stylizer):
    kept, plain = (stylizer.stylize(photo, STYLE, keep_color=keep) for keep in (True, False))
    kept, plain = (
        np.abs(pixels(x.convert("YCbCr")) - pixels(photo.convert("YCbCr"))).mean((0, 1)) for x in (kept, plain)
    )
    assert kept[1:].max() < 1 < 5 < plain[1:].max()
    assert kept[0] > 5


def test_style_scale_changes_the_size_of_marks(stylizer):
    def coarseness(scale):
        result = stylizer.stylize(Image.new("RGB", (256, 256), "grey"), STYLE, style_scale=scale).convert("L")
        sharp, soft, softer = (gaussian_filter(pixels(result), sigma) for sigma in (0, 1, 4))
        return (soft - softer).std() / (sharp - soft).std()

    assert coarseness(2.5) > 1.2 * coarseness(1)
    assert coarseness(2.5) > 1.2 * coarseness(0.6)


def test_a_prepared_style_can_be_rescaled(stylizer):
    results = [stylizer.stylize(photo, style, style_scale=0.5) for style in (STYLE, stylizer.prepare(STYLE))]
    assert difference(*results) == 0


def test_weights_move_a_blend_from_one_style_to_the_other(stylizer):
    first = stylizer.stylize(photo, STYLE)
    blends = [stylizer.stylize(photo, [STYLE, OTHER_STYLE], weights=w) for w in ([1, 0], [3, 1], [1, 3], [0, 5])]
    distances = [difference(blend, first) for blend in blends]
    assert distances[0] == difference(blends[-1], stylizer.stylize(photo, OTHER_STYLE)) == 0
    assert distances == sorted(set(distances))


@pytest.mark.parametrize("size", [(256, 256), (1400, 700)])
def test_a_mask_confines_a_style_with_a_soft_edge(stylizer, size):
    content, third = small(PHOTO, size), size[0] // 3
    change = np.abs(pixels(stylizer.stylize(content, STYLE, mask=left_half())) - pixels(content)).mean((0, 2))
    assert change[-third:].max() == 0
    assert change[:third].min() > 10
    assert 0 < change[size[0] // 2 + 1] < change[size[0] // 2 - 6]


def test_a_style_without_a_mask_takes_the_rest(stylizer):
    both = pixels(stylizer.stylize(photo, [STYLE, OTHER_STYLE], mask=left_half()))
    assert (both[:, :110] == pixels(stylizer.stylize(photo, STYLE))[:, :110]).all()
    assert (both[:, -110:] == pixels(stylizer.stylize(photo, OTHER_STYLE))[:, -110:]).all()


def hiding(image, colour):
    image = image.convert("RGBA")
    image.paste((*colour, 0), (image.width // 4, 0, image.width * 3 // 4, image.height))
    image.putpixel((0, 0), (9, 9, 9, 77))
    return image


@pytest.mark.parametrize("size", [(256, 256), (1300, 700)])
def test_transparency_is_kept_and_what_it_hides_has_no_effect(stylizer, size):
    green, black = (hiding(small(PHOTO, size), colour) for colour in ((0, 255, 0), (0, 0, 0)))
    results = [pixels(stylizer.stylize(content, STYLE)) for content in (green, black)]
    assert (results[0][..., 3] == pixels(green)[..., 3]).all()
    assert (results[0] == results[1])[results[0][..., 3] > 0].all()


def test_a_styles_transparent_part_does_not_tint(stylizer):
    style = small(OTHER_STYLE, (480, 384))
    result = stylizer.stylize(photo, hiding(style, (255, 0, 255)))
    assert difference(result, stylizer.stylize(photo, hiding(style, (0, 0, 0)))) == 0
    visible = np.hstack([pixels(style)[:, :120], pixels(style)[:, -120:]])
    assert pixels(result).mean((0, 1)) == pytest.approx(visible.mean((0, 1)), abs=15)
    with pytest.raises(InputError, match="wholly transparent"):
        stylizer.prepare(Image.new("RGBA", (9, 9)))
