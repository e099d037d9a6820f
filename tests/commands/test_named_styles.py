import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import PHOTO, ROOT, STYLE, difference, pixels, save, small

from aesstyler_cli.io.named_styles import FOLDER, named_styles


@pytest.fixture
def photo(cli):
    return save(small(PHOTO), "a.png")


def test_the_list_is_what_is_bundled(cli):
    listed = cli("styles", "--json").json
    assert {style["name"] for style in listed} == {path.stem for path in FOLDER.glob("*.webp")}
    assert len(listed) >= 10 and len({style["medium"] for style in listed}) >= 5
    assert all(style["credit"] and style["name"] in cli("styles").out for style in listed)
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 3_000_000


def test_a_name_is_its_file_however_it_is_typed(cli, photo):
    cli("stylize", photo, FOLDER / "night-cafe.webp", "--blend", FOLDER / "ink.webp", "-o", "file.png")
    for name in ("night-cafe", "Night Café"):
        cli("stylize", photo, name, "--blend", "ink")
        assert Path("a__night-cafe.png").read_bytes() == Path("file.png").read_bytes()


def test_the_library_takes_names_too(stylizer):
    by_file = stylizer.stylize(small(PHOTO), FOLDER / "ink.webp")
    assert difference(stylizer.stylize(small(PHOTO), "ink"), by_file) == 0


def test_a_file_of_that_name_wins_but_a_folder_of_results_does_not(cli, photo):
    for _ in range(2):
        assert cli("stylize", photo, "mosaic", "-o", "mosaic/", "--json").json == [str(Path("mosaic/a__mosaic.png"))]
    cli("stylize", photo, save(small(STYLE), "ink", format="PNG"))
    cli("stylize", photo, save(small(STYLE), "mine.png"))
    assert difference("a__ink.png", "a__mine.png") == 0


def test_a_misspelt_name_suggests_the_nearest(cli, photo):
    assert "did you mean watercolour?" in cli.refuses("stylize", photo, "watercolor")
    assert "aesstyler styles" in cli.refuses("stylize", photo, "qqq.jpg")


def test_a_photo_is_drawn_in_every_style(cli, photo):
    assert cli("styles", photo, "--json").json == ["styles.png"]
    height, width, _ = pixels("styles.png").shape
    assert width < 2 * height and width * height > 320 * 266 * len(named_styles())


def test_the_swatches_are_what_their_script_draws(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "swatches")
    script = runpy.run_path(str(ROOT / "swatches/draw.py"))
    media = {medium.__name__.replace("_", "-"): medium for medium in script["MEDIA"]}
    assert set(media) == {style.name for style in named_styles().values() if "swatch" in style.credit}
    drawn = media["poster"](script["draw_scene"](np.random.default_rng(1)), np.random.default_rng(0))
    assert np.abs(255 * drawn - pixels(FOLDER / "poster.webp")).mean() < 3
