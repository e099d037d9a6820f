import csv
import shutil
import socket
from pathlib import Path

import numpy as np
import pytest
from helpers import PHOTO, PHOTOS, STYLE, STYLES, in_new_process, pixels, save, small

from aesstyler_cli.evaluation.deception import interval

FEW = ["--styles", 2, "--contents", 2, "--size", 128]


@pytest.fixture
def folders(cli):
    """The classifier knows neither painting, so the artists' names are only labels here."""
    shutil.copytree(PHOTOS, "coco")
    for artist, path in zip(("henri-martin", "titian"), sorted(STYLES.iterdir()), strict=False):
        save(small(path, (200, 240)), f"wikiart/{artist}_work.png")


def test_results_that_share_a_style_widen_the_interval():
    by_style = np.repeat([[0.0], [1.0]], 9, 0) * np.ones(300)
    scattered = np.random.default_rng(0).permutation(by_style.ravel()).reshape(18, 300)
    assert interval(by_style) == pytest.approx((0.28, 0.72), abs=0.06)
    assert interval(scattered) == pytest.approx((0.5, 0.5), abs=0.03)


def test_exported_inputs_judged_as_results_give_our_own_rate(hub, cli, folders):
    ours = cli("deceive", *FEW, "--json").json
    cli("deceive", *FEW, "--export", "inputs")
    assert {min(pixels(path).shape[:2]) for path in Path("inputs/contents").iterdir()} == {128}
    cli("stylize", "inputs/contents", "inputs/styles", "-o", "results")
    assert cli("deceive", *FEW, "--results", "results", "--json").json == ours
    assert ours["pairs"] == 4

    gone = min(Path("results").iterdir())
    gone.unlink()
    outcome = cli("deceive", *FEW, "--results", "results", "--json", code=1)
    assert (outcome.json["pairs"], outcome.json["missing"]) == (3, [gone.stem])
    assert gone.stem in outcome.err


def test_a_copy_of_a_recognised_style_always_deceives(hub, cli):
    from aesstyler_cli.evaluation.judge import Judge, load_classifier

    style = small(STYLE, (300, 400))
    ((artist, _),) = Judge(load_classifier(None)).attribute([style])
    save(style, f"wikiart/{artist}/work.png")
    save(small(PHOTO), "coco/photo.png")
    save(style, "copies/photo__work.png")
    report = cli("deceive", "--styles", 1, "--contents", 1, "--results", "copies", "--gallery", "g.png", "--json").json
    assert (report["deception_rate"], report["per_artist"]) == (1, {artist: 1})
    assert report["controls"] == {"contents": 0, "styles": 1}
    assert pixels("g.png").std() > 30


def test_missing_folders_too_few_pictures_and_strangers_are_explained(cli, folders):
    assert "put artworks" in cli.refuses("deceive", "--style-dir", "nowhere")
    assert "has 4 readable photos, not 300" in cli.refuses("deceive", "--styles", 2)
    save(small(STYLE), "wikiart/no-body_work.png")
    assert "does not know no-body" in cli.refuses("deceive", "--styles", 3)


def test_offline_the_backbone_is_asked_for_in_one_line(cli, folders, tmp_path):
    with socket.socket() as deaf:  # bound but not listening, so that connections are refused
        deaf.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        outcome = in_new_process("deceive", *FEW, HF_ENDPOINT=endpoint, HF_HUB_CACHE=str(tmp_path))
    (line,) = outcome.stderr.splitlines()
    assert outcome.returncode == 1
    assert "timm/vgg16.tv_in1k" in line


def rows(path):
    with Path(path).open() as file:
        return {(row["method"], row["content"]): row for row in csv.DictReader(file)}


def test_metrics_know_the_photo_from_the_style_in_any_order(hub, cli):
    style = save(small(STYLE, (256, 256)), "wikiart/titian_a__b.png")
    for name in ("astronaut", "coffee"):
        photo = save(small(PHOTOS / f"{name}.jpg", (256, 256)), f"coco/{name}.png")
        for method, source in (("photo", photo), ("$style$", style)):
            save(small(source, (256, 256)), f"{method}/{name}__{style.stem}.png")
    table = cli("evaluate", "photo", "$style$", "--json", "--csv", "both.csv", "--plot", "plot.svg").json
    assert [table["photo"][name] for name in ("ssim", "structure", "content_loss")] == pytest.approx(
        [1, 1, 0], abs=1e-4
    )
    assert table["$style$"]["balanced"] == pytest.approx(0, abs=1e-6)
    assert table["$style$"]["structure"] < 0.3
    assert table["photo"]["lower"] < table["photo"]["classic"] < table["photo"]["upper"]
    assert "$style$" in Path("plot.svg").read_text()

    Path(f"photo/astronaut__{style.stem}.png").unlink()
    assert "photo lacks 1 pairs" in cli("evaluate", "$style$", "photo", "--csv", "one.csv").err
    assert rows("one.csv") == {key: row for key, row in rows("both.csv").items() if key[1] == "coffee"}


def test_refining_lowers_the_balanced_loss_and_raises_the_score(hub, cli):
    for steps in (0, 8):
        cli("stylize", PHOTO, STYLE, "--size", 384, "--refine", steps, "-o", f"{steps}/")
    table = cli("evaluate", "0", "8", "--content-dir", PHOTOS, "--style-dir", STYLES, "--json").json
    assert table["8"]["balanced"] < table["0"]["balanced"]
    assert table["8"]["aesthetic"] > table["0"]["aesthetic"]
    assert table["8"]["deception"] is None  # the classifier does not know this artist
