"""Files that release 0.2.0 wrote. They are never rewritten: every later release must open them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import OTHER_STYLE, PHOTOS, STYLE, difference, pixels, small

from aesstyler_cli import Stylizer
from aesstyler_cli.io.checkpoints import load_checkpoint, save_checkpoint

RELEASED = Path(__file__).parent / "0.2.0"
PAIR = RELEASED / "photos/a.jpg", RELEASED / "styles/a.jpg"
SETTINGS = [
    part for one in ("steps=4", "batch=1", "loss_size=48", "adversarial=0", "widths=8,8,8") for part in ("--set", one)
]


def test_the_generator_paints_the_picture_that_it_did(cli):
    cli("stylize", *PAIR, "--model", RELEASED, "--codebook", RELEASED, "-o", "now.png")
    inside = np.s_[24:-24, 24:-24]
    assert np.abs(pixels("now.png") - pixels(RELEASED / "picture.png"))[inside].mean() < 2


def test_the_generator_has_lost_its_green_stripe():
    old = Stylizer(RELEASED, device="cpu")
    photos = [small(path, (192, 160)) for path in PHOTOS.iterdir()]
    mean = np.mean([pixels(old.stylize(photo, style)) for photo in photos for style in (STYLE, OTHER_STYLE)], (0, 1))
    hue = mean - mean.mean(1, keepdims=True)
    assert np.abs(hue[:4] - hue[4:12].mean(0)).max() < 6


def test_the_codebook_steers_the_painter(cli):
    cli("stylize", *PAIR, "--codebook", RELEASED, "-o", "theirs.png")
    cli("stylize", *PAIR, "-o", "bundled.png")
    assert 0 < difference("theirs.png", "bundled.png") < difference("bundled.png", PAIR[0]) / 2


def test_a_new_codebook_serves_the_old_generator(cli):
    cli("build-codebook", RELEASED / "styles")
    cli("stylize", *PAIR, "--model", RELEASED, "--codebook", "codebook.safetensors", "-o", "now.png")
    assert difference("now.png", RELEASED / "picture.png") < difference("now.png", PAIR[0]) / 2


@pytest.mark.parametrize("start", [[], ["--from", "bundled"]])
def test_the_run_resumes_under_the_command_that_began_it(cli, hub, start):
    shutil.copytree(RELEASED / "run", "run")
    if start:
        state = load_checkpoint("run/state.safetensors", "run")
        state.trained_with["settings"]["start_id"] = load_checkpoint(RELEASED, "generator").id
        save_checkpoint(Path("run/state.safetensors"), "run", state.tensors, {}, state.trained_with, half=False)
    outcome = cli(
        "train", "generator", RELEASED / "photos", RELEASED / "styles", "-o", "run", *start, *SETTINGS, "--json"
    )
    assert "Resuming at step 2 of 4" in outcome.err
    assert outcome.json["style"] == pytest.approx(2.126, rel=0.05)  # where the unbroken run ended under 0.2.0
    assert load_checkpoint("run", "generator").architecture["name"] == "collage"


def test_the_generator_can_be_fine_tuned(cli, tiny_networks):
    cli(
        "train",
        "generator",
        RELEASED / "photos",
        RELEASED / "styles",
        "--from",
        RELEASED,
        *SETTINGS[:-2],
        "--set",
        "steps=1",
    )
    assert (
        load_checkpoint("runs/generator", "generator").trained_with["start_id"]
        == load_checkpoint(RELEASED, "generator").id
    )


def test_the_study_key_scores_answers(cli):
    (question,) = json.loads((RELEASED / "study-key.json").read_text())["questions"]
    Path("answers.csv").write_text(f"participant,question,first,second,third\np,{question},A,B,C\n")
    table = cli("study-score", "answers.csv", "--key", RELEASED / "study-key.json").out
    rows = [line.split()[:2] for line in table.splitlines() if line.split()[:1] in (["a"], ["b"], ["c"])]
    assert [(name, float(points)) for name, points in rows] == [("c", 3), ("b", 2), ("a", 1)]
