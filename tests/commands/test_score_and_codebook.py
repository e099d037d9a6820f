import csv
import io
import shutil
from pathlib import Path

import pytest
from helpers import DATA, PHOTO, PHOTOS, STYLE, STYLES, difference, needs_data, pixels, save, small
from scipy.stats import spearmanr

from aesstyler_cli.io.checkpoints import load_checkpoint
from aesstyler_cli.io.ratings import read_ratings


def test_scores_are_printed_three_ways_with_paths_as_given(cli, scorer):
    save(small(PHOTO), "in/deep/a.png")
    save(small(STYLE), "=[red]b.png")
    rows = cli("score", "./in", "=[red]b.png", "--json").json
    assert rows == [
        {"path": path, "score": pytest.approx(scorer.score(path), abs=1e-5)}
        for path in ("./in/deep/a.png", "=[red]b.png")
    ]
    table = list(csv.DictReader(io.StringIO(cli("score", "./in", "=[red]b.png", "--csv").out)))
    assert [row["path"] for row in table] == ["./in/deep/a.png", "'=[red]b.png"]
    assert f"=[red]b.png   {rows[1]['score']:.3f}" in cli("score", "=[red]b.png").out


def test_a_broken_picture_is_named_and_the_json_stays_whole(cli):
    Path("bad.png").write_text("x")
    outcome = cli("score", "bad.png", PHOTO, "--json", code=1)
    assert [row["path"] for row in outcome.json] == [str(PHOTO)]
    assert "bad.png" in outcome.err


def test_a_collection_is_plotted_and_shown(cli):
    cli("score", PHOTOS, STYLES, "--plot", "plot.pdf", "--gallery", "gallery.png")
    assert Path("plot.pdf").read_bytes().startswith(b"%PDF")
    assert pixels("gallery.png").std() > 30


def test_a_small_collection_makes_a_codebook_that_changes_the_picture(cli):
    shutil.copytree(PHOTOS, "art/deep")
    Path("art/bad.jpg").write_text("x")
    assert "bad.jpg" in cli("build-codebook", "art").err
    names = load_checkpoint("codebook.safetensors", "codebook").architecture["names"]
    assert sorted(names) == sorted(f"deep/{path.name}" for path in PHOTOS.iterdir())

    cli("stylize", PHOTO, STYLES, "-o", "bundled")
    cli("stylize", PHOTO, STYLES, "-o", "own", "--codebook", "codebook.safetensors")
    assert min(difference(path, "own" / Path(path.name)) for path in Path("bundled").iterdir()) > 0.5

    (row,) = cli("retrieve", PHOTO, "--codebook", "codebook.safetensors", "--collection", "art", "--json").json
    assert row["entry"] == "deep/astronaut.jpg"
    assert row["entry_score"] == pytest.approx(row["style_score"], abs=1e-3)
    assert pixels("retrieved.png").std() > 30


def test_the_enhancement_experiment_starts_from_the_true_scores(cli, scorer):
    report = cli("enhancement", STYLES, "--json").json
    assert report["before"] == pytest.approx(sum(map(scorer.score, STYLES.iterdir())) / report["pictures"], abs=1e-5)
    assert len({report["before"], report["enhanced"], report["random_entry"]}) == 3


def test_another_network_is_not_taken_for_the_official_tanet(cli):
    assert "not the official TANet" in cli.refuses("convert-tanet", load_checkpoint(None, "generator").path)


@needs_data
def test_the_bundled_codebook_retrieves_varied_and_better_entries(cli):
    rows = cli("retrieve", *sorted((DATA / "wikiart224").rglob("*.jpg"))[::39][:100], "--json").json
    assert len({row["entry"] for row in rows}) >= 25
    assert sum(row["entry_score"] > row["style_score"] for row in rows) >= 90


@needs_data
def test_the_bundled_scorer_agrees_with_people(scorer):
    test = [rating for rating in read_ratings(DATA / "rated") if rating.test]
    scores = [score for _, score in scorer.score_all([rating.path for rating in test])]
    assert spearmanr(scores, [rating.score for rating in test]).statistic >= 0.63
