import shutil
from pathlib import Path

import pytest
from helpers import PHOTO, WEIGHTS, save, small
from PIL import ImageEnhance

from aesstyler_cli.io.checkpoints import load_checkpoint, save_checkpoint
from aesstyler_cli.io.collections import find_pictures
from aesstyler_cli.training.folder import claimed


@pytest.fixture
def encoder(cli, tiny_networks):
    """The arguments of a run that takes a second."""
    save(small(PHOTO), "a.png")
    return ["train", "encoder", ".", ".", "-o", "run", "--set", "steps=1", "--set", "batch=1", "--device", "cpu"]


@pytest.fixture
def scorer_run(cli, tiny_networks):
    rows = ["image,score,split"]
    for index in range(22):
        save(ImageEnhance.Contrast(small(PHOTO)).enhance(index / 20), f"{index}.png")
        rows.append(f"{index}.png,{index / 3},{'val' if index < 4 else 'train'}")
    Path("r.csv").write_text("\n".join(rows))
    return ["train", "scorer", "r.csv", "--preset", "tad66k", "-o", "run", "--set", "steps=1", "--set", "batch=2"]


def test_finished_weights_without_their_state_are_not_replaced(cli):
    Path("run").mkdir()
    shutil.copy(WEIGHTS / "generator.safetensors", "run")
    arguments = ["train", "generator", PHOTO.parent, PHOTO.parent, "-o", "run"]
    assert "no run to resume" in cli.refuses(*arguments)
    assert "also an input" in cli.refuses(*arguments, "--from", "run", "--force")
    assert [path.read_bytes() for path in Path("run").iterdir()] == [(WEIGHTS / "generator.safetensors").read_bytes()]


def test_a_refused_run_leaves_no_folder(cli):
    cli.refuses("train", "scorer", "missing.csv")
    assert not list(Path().iterdir())


def test_a_folder_holds_one_run_at_a_time(cli, encoder):
    with claimed(Path("run")):
        assert "another run is training here" in cli.refuses(*encoder)


def test_a_run_inside_its_data_resumes_and_removes_only_its_own_drafts(cli, encoder):
    cli(*encoder)
    save(small(PHOTO), "run/sheets/0000009.png")
    drafts = [Path("run", name) for name in (f".{'0' * 32}.part", ".film.mkv.part", "logs/.mine.part")]
    for draft in drafts:
        draft.touch()
    assert "Resuming" in cli(*encoder).err
    assert [draft.exists() for draft in drafts] == [False, True, True]
    assert find_pictures(Path()) == [Path("a.png")]


def test_validation_rows_are_held_out_except_in_a_run_that_began_without_them(cli, scorer_run):
    cli(*scorer_run)
    path = Path("run/state.safetensors")
    state = load_checkpoint(path, "run")
    settings = state.trained_with["settings"]
    assert settings.pop("validation").startswith("4 pictures")
    save_checkpoint(path, "run", state.tensors, {}, state.trained_with, half=False)  # as 0.2.0 stored it
    assert "Resuming" in cli(*scorer_run).err
    assert load_checkpoint(path, "run").trained_with["settings"] == settings
