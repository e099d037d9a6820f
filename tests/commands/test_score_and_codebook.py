import csv
import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, DATA, PHOTO, PHOTOS, STYLE, STYLES, difference, needs_data, place_on, save, small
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


def test_a_collection_is_plotted_and_shown(cli, scorer):
    cli("score", PHOTOS, STYLES, "--plot", "plot.pdf", "--gallery", "gallery.png")
    assert Path("plot.pdf").read_bytes().startswith(b"%PDF")
    ranked = sorted([*PHOTOS.iterdir(), *STYLES.iterdir()], key=scorer.score)
    assert [place_on("gallery.png", path, 300) for path in ranked[:-3:-1]] == [(0, 0), (0, 1)]
    assert [place_on("gallery.png", path, 300) for path in ranked[:2]] == [(1, 0), (1, 1)]


def test_a_gallery_replaces_our_own_but_not_a_photo(cli):
    album = [save(small(path), f"album/{path.name}") for path in sorted(PHOTOS.iterdir())]
    before = album[0].read_bytes()
    assert album[0].name in cli.refuses("score", "--gallery", *album)
    assert album[0].read_bytes() == before
    for _ in range(2):
        cli("score", "album", "--gallery", "gallery.pdf", "--plot", "plot.png")
    assert b"/Subtype /Image" in Path("gallery.pdf").read_bytes()


def test_the_plot_is_written_though_nobody_reads_the_table(cli):
    with subprocess.Popen([*COMMAND, "score", PHOTOS, "--plot", "unread.png"], stdout=subprocess.PIPE) as command:
        command.stdout.close()
    cli("score", PHOTOS, "--plot", "read.png")
    assert difference("unread.png", "read.png") == 0


def test_a_scorer_is_tested_against_ratings(cli, scorer):
    ranked = sorted((save(small(path), f"in/{path.name}") for path in PHOTOS.iterdir()), key=scorer.score)
    rows = [f"{path.name},{rating}" for path, rating in zip(ranked, (1, 2, 9, 4), strict=True)]
    Path("ratings.csv").write_text("\n".join(["image,score", *rows]))
    report = cli("score", "in", "--against", "ratings.csv", "--plot", "plot.svg", "--json").json
    pearson = np.corrcoef([1, 2, 9, 4], [scorer.score(path) for path in ranked])[0, 1]
    assert report == pytest.approx({"split": "all", "pictures": 4, "spearman": 0.8, "pearson": pearson}, abs=1e-4)
    assert "Spearman 0.800" in Path("plot.svg").read_text()

    splits = [f"{row},{split}" for row, split in zip(rows, ("test", "test", "test", "train"), strict=True)]
    Path("in/ratings.csv").write_text("\n".join(["image,score,split", *splits]))
    report = cli("score", "--against", "in/ratings.csv", "--json").json
    assert (report["split"], report["pictures"], report["spearman"]) == ("test", 3, 1)

    Path("in/test.csv").write_text("\n".join(["image,score", *rows]))  # as TAD66K has it
    assert cli("score", "--against", "in/test.csv", "--json").json["spearman"] == pytest.approx(0.8)

    Path("in/ratings.csv").write_text("\n".join(["image,score", *rows[:2]]))
    assert "three readable pictures" in cli.refuses("score", "--against", "in/ratings.csv")


def entries():
    return load_checkpoint("codebook.safetensors", "codebook").architecture["names"]


def test_a_small_collection_makes_a_codebook_that_changes_the_picture(cli, scorer):
    shutil.copytree(PHOTOS, "art/deep")
    Path("art/bad.jpg").write_text("x")
    assert "bad.jpg" in cli("build-codebook", "art", "--entries", 4).err
    better_half = sorted(PHOTOS.iterdir(), key=scorer.score)[2:]
    assert sorted(entries()) == sorted(f"deep/{path.name}" for path in better_half)

    cli("stylize", PHOTO, STYLES, "-o", "bundled")
    cli("stylize", PHOTO, STYLES, "-o", "own", "--codebook", "codebook.safetensors")
    assert min(difference(path, "own" / Path(path.name)) for path in Path("bundled").iterdir()) > 0.5

    outcome = cli("retrieve", *better_half, "--codebook", "codebook.safetensors", "--collection", "art", "--json")
    for path, row in zip(better_half, outcome.json, strict=True):
        assert (row["entry"], row["higher"]) == (f"deep/{path.name}", False)
        assert row["entry_score"] == pytest.approx(row["style_score"], abs=1e-3)
    assert "0 of 2 score higher" in outcome.err
    cli("retrieve", STYLE, "--codebook", "codebook.safetensors", "--collection", "art")
    assert place_on("retrieved.png", STYLE, 300) == (0, 0)
    (row,) = cli("retrieve", STYLE, "--codebook", "codebook.safetensors", "--json").json
    assert place_on("retrieved.png", Path("art", row["entry"]), 300) == (0, 1)


def test_by_default_an_entry_is_the_best_of_eight(cli, scorer):
    for path in (*PHOTOS.iterdir(), *STYLES.iterdir()):
        for mode in ("RGB", "L"):
            save(small(path).convert(mode), f"art/{path.stem}-{mode}.png")
    cli("build-codebook", "art")
    ranked = [path.name for path in sorted(Path("art").iterdir(), key=scorer.score)]
    assert len(entries()) == 2
    assert ranked[-1] in entries()
    assert set(entries()) <= set(ranked[8:])


def test_copies_of_one_picture_make_one_entry(cli):
    for name in "abc":
        save(small(STYLE), f"art/{name}.png")
    cli("score", "art", "--gallery", "art/gallery.png")  # which is no artwork
    cli("build-codebook", "art", "--entries", 3)
    assert entries() == ["a.png"]


def test_a_codebook_replaces_a_codebook_but_no_other_weights(cli):
    shutil.copy(load_checkpoint(None, "generator").path, "codebook.safetensors")
    assert "--force" in cli.refuses("build-codebook", STYLE)
    cli("build-codebook", STYLE, "--force")
    cli("build-codebook", PHOTO)
    assert entries() == [PHOTO.name]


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
