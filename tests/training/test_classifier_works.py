from pathlib import Path

import numpy as np
import pytest
from helpers import save
from PIL import Image

from aesstyler_cli.evaluation.classifier import load_classifier, training_works
from aesstyler_cli.io.checkpoints import load_checkpoint, save_checkpoint
from aesstyler_cli.io.pictures import read_opaque

TRAIN = ["train", "classifier", "art", "--preset", "dinov2", "--set", "steps=2", "--set", "min_works=5"]


@pytest.fixture
def works(cli):
    """Ten works, each filed again: under its title and cropped, or under another and resized."""
    random = np.random.default_rng(0)
    for number in range(10):
        artist = ("ann-a", "bob-b")[number % 2]
        image = Image.fromarray(random.integers(256, size=(6, 6, 3), dtype=np.uint8)).resize((96, 96))
        save(image, f"art/Cubism/{artist}_{number}.png")
        if number < 5:
            save(image.crop((20, 0, 96, 60)), f"art/Realism/{artist}_{number}.png")
        else:
            save(image.resize((80, 80)), f"art/Realism/{artist}_{number}(1).jpg")


def test_a_work_filed_twice_is_held_out_whole_and_the_rest_are_recorded(tiny_networks, cli, works):
    assert "18 works to fit, 1 held out" in cli(*TRAIN).err
    seen = training_works(load_classifier("runs/classifier"))
    unseen = [path.stem.removesuffix("(1)") for path in Path("art").glob("*/*") if read_opaque(path) not in seen]
    assert len(unseen) == 2
    assert len(set(unseen)) == 1


def test_a_run_that_split_by_file_resumes_on_that_split(tiny_networks, cli, works):
    cli(*TRAIN)
    state = load_checkpoint("runs/classifier/state.safetensors", "run")
    del state.trained_with["settings"]["split"]  # as 0.2.0 stored it
    save_checkpoint(state.path, "run", state.tensors, {}, state.trained_with | {"step": 1}, half=False)
    said = cli(*TRAIN).err
    assert "18 works to fit, 2 held out" in said
    assert "Resuming at step 1" in said
