import shutil
from pathlib import Path

import pytest
import torch
from helpers import PHOTO, STYLE, WEIGHTS, in_new_process

from aesstyler_cli.io import checkpoints
from aesstyler_cli.io.checkpoints import load_checkpoint, save_checkpoint


def test_bundled_weights_fit_their_budget():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) <= 45_000_000


def test_a_truncated_file_is_named(cli):
    Path("cut.safetensors").write_bytes((WEIGHTS / "generator.safetensors").read_bytes()[:100_000])
    assert "cut.safetensors: is truncated" in cli.refuses("stylize", PHOTO, STYLE, "--model", "cut.safetensors")


def test_a_file_of_the_wrong_kind_is_named(cli):
    line = cli.refuses("score", PHOTO, "--scorer", WEIGHTS / "codebook.safetensors")
    assert "is of kind 'codebook'; give a file of kind 'scorer'" in line


@pytest.mark.parametrize("part", ["encoder", "scorer"])
def test_a_codebook_for_other_networks_is_refused(cli, part):
    book = load_checkpoint(None, "codebook")
    save_checkpoint(
        Path("b.safetensors"), "codebook", book.tensors, book.architecture, book.trained_with | {f"{part}_id": "0"}
    )
    line = cli.refuses("stylize", PHOTO, STYLE, "--codebook", "b.safetensors")
    assert f"another {part}" in line
    assert "build-codebook" in line


def test_a_newer_format_asks_for_an_upgrade(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(checkpoints.FORMAT_VERSIONS, "scorer", 2)
        save_checkpoint(Path("new.safetensors"), "scorer", {}, {}, {})
    assert "upgrade AesStyler" in cli.refuses("score", PHOTO, "--scorer", "new.safetensors")


def test_weights_come_from_a_repository_or_say_why_not(cli, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    outcome = in_new_process("score", PHOTO, "--scorer", "someone/beauty", **offline)
    assert outcome.returncode == 1
    (line,) = outcome.stderr.splitlines()
    assert "someone/beauty" in line
    assert "offline" in line

    cached, commit = tmp_path / "models--someone--beauty", "0" * 40
    (cached / "refs").mkdir(parents=True)
    (cached / "refs/main").write_text(commit)
    shutil.copytree(WEIGHTS, cached / "snapshots" / commit)
    assert in_new_process("score", PHOTO, "--scorer", "someone/beauty", **offline).stdout == cli("score", PHOTO).out


def test_weights_in_torchs_former_format_are_refused_with_the_way_out(cli):
    torch.save({"a": torch.ones(1)}, "old.pth", _use_new_zipfile_serialization=False)
    assert "before PyTorch 1.6" in cli.refuses("convert-tanet", "old.pth")
