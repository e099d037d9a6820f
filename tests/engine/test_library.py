"""What a program that holds pictures in memory, or serves several users, relies on."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from helpers import PHOTO, STYLE, difference, pixels, save, small
from PIL import Image

from aesstyler_cli import InputError, Stylizer

LEFT = np.arange(96)[None].repeat(80, 0) < 48


def test_photos_styles_and_masks_may_be_arrays_tensors_or_files(stylizer, scorer, tmp_path):
    photo, style = small(PHOTO), save(small(STYLE), tmp_path / "style.png")
    expected, tensor = stylizer.stylize(photo, style, mask=LEFT), torch.tensor(pixels(photo) / 255).permute(2, 0, 1)
    for content, artwork in ((np.asarray(photo), style.read_bytes()), (tensor, io.BytesIO(style.read_bytes()))):
        assert difference(stylizer.stylize(content, artwork, mask=torch.tensor(LEFT)), expected) == 0
        assert scorer.score(content) == scorer.score(photo)
    for content, artwork, mask in ((None, style, None), (photo, 3, None), (photo, style, {})):
        with pytest.raises(InputError, match="give a path"):
            stylizer.stylize(content, artwork, mask=mask)


def test_an_inverted_mask_paints_the_other_part(cli):
    arguments = ["stylize", save(small(PHOTO), "a.png"), "ink"]
    cli(*arguments, "--mask", save(Image.fromarray(LEFT), "left.png"), "--invert-mask", "-o", "inverted.png")
    cli(*arguments, "--mask", save(Image.fromarray(~LEFT), "right.png"), "-o", "plain.png")
    assert difference("inverted.png", "plain.png") == 0
    change = np.abs(pixels("inverted.png") - pixels("a.png"))
    assert change[:, :40].max() == 0 and change[:, 56:].mean() > 10
    assert "needs a --mask" in cli.refuses(*arguments, "--invert-mask")


def test_a_result_prints_as_large_as_its_photo(stylizer, tmp_path):
    photo = save(small(PHOTO), tmp_path / "a.jpg", dpi=(300, 300))
    assert stylizer.stylize(photo, "ink", size=48, quality="fast").info["dpi"] == (150, 150)


def test_threads_that_share_a_stylizer_get_what_they_would_alone(stylizer):
    shared = Stylizer(device="cpu")  # a new one, so that the threads also meet at what it loads on first use
    ink = shared.prepare("ink")
    requests = [(ink, {"seed": 1}), (ink, {"seed": 2, "refine": 2}), (small(STYLE), {"quality": "fast"}), (ink, {})] * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda request: shared.stylize(small(PHOTO), request[0], **request[1]), requests))
    alone = [stylizer.stylize(small(PHOTO), "ink" if style is ink else style, **more) for style, more in requests[:4]]
    assert [difference(*pair) for pair in zip(together, alone * 2, strict=True)] == [0] * 8
