import re
from pathlib import Path

import numpy as np
import pytest
from helpers import pixels, save
from PIL import Image

GREEN, BLUE, YELLOW, GREY = (0, 200, 0), (0, 0, 200), (220, 220, 0), (90, 90, 90)


def marked(colour, size=(300, 200)):
    """Grey, with the top left sixth of each side in the colour."""
    image = Image.new("RGB", size, GREY)
    image.paste(colour, (0, 0, size[0] // 6, size[1] // 6))
    return image


@pytest.fixture
def folders(cli):
    for name in "abc":
        save(marked(GREEN), f"coco/{name}.png")
        save(Image.new("RGB", (80, 120), "purple"), f"wikiart/{name}@1.png")
        for content in "abc":
            save(marked(BLUE, (600, 400)), f"ours/{content}__{name}@1.png")
            save(marked(YELLOW, (150, 100)), f"$theirs$/{content}__{name}@1.png")


def areas(path):
    """How much of each of the four columns has its colour."""
    columns = np.array_split(pixels(path), 4, axis=1)
    colours = (GREEN, (128, 0, 128), BLUE, YELLOW)
    return np.array([(np.abs(own - colour).max(2) < 40).sum() for own, colour in zip(columns, colours, strict=True)])


def test_each_column_shows_its_picture_and_the_same_crop_enlarged(cli, folders):
    cli("compare", "ours", "$theirs$", "--pair", "a__b@1", "--zoom", 1, "-o", "plain.png")
    cli("compare", "ours", "$theirs$", "--pair", "a__b@1@0,0", "--zoom", 3, "-o", "corner.png")
    cli("compare", "ours", "$theirs$", "--pair", "A__b@1.png@1,1", "-o", "elsewhere.png")
    plain = areas("plain.png")
    assert plain.all()
    assert (areas("corner.png") / plain)[[0, 2, 3]] == pytest.approx(1 + 3**2, rel=0.1)
    assert (areas("elsewhere.png") / plain)[[0, 2, 3]] == pytest.approx(1, rel=0.1)


def test_the_figure_fits_a_page_and_names_each_content_and_style_once(cli, folders):
    said = cli("compare", "ours", "$theirs$").err
    assert [sorted(side) for side in zip(*re.findall(r"(\w)__(\w)", said), strict=True)] == [list("abc")] * 2
    width, height = map(float, re.search(rb"MediaBox \[ 0 0 (\S+) (\S+)", Path("comparison.pdf").read_bytes()).groups())
    assert width <= 7 * 72 + 0.1
    assert height <= 8.5 * 72
    cli("compare", "ours", "$theirs$", "--rows", 1, "-o", "a.svg")
    assert "$theirs$" in Path("a.svg").read_text()


def test_bad_requests_are_named_and_nothing_is_replaced(cli, folders):
    assert "such as a__a@1" in cli.refuses("compare", "ours", "--pair", "a__z")
    assert "two shares" in cli.refuses("compare", "ours", "--pair", "a__a@1@120,80")
    assert "also an input" in cli.refuses("compare", "ours", "-o", "coco/a.png", "--force")
    Path("paper.pdf").write_text("%PDF")
    assert "--force" in cli.refuses("compare", "ours", "-o", "paper.pdf")
    save(marked(BLUE, (200, 200)), "ours/a__a@1.png")
    assert "--fit crop" in cli.refuses("compare", "ours", "--pair", "a__a@1")
    cli("compare", "ours", "--pair", "a__a@1", "--fit", "crop", "-o", "a.jpg")
