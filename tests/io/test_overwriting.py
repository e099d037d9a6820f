import os
from pathlib import Path

import pytest
import torch
from helpers import PHOTO, ROOT, small
from matplotlib.figure import Figure
from PIL import Image, PngImagePlugin

from aesstyler_cli import InputError
from aesstyler_cli.io import kinds
from aesstyler_cli.io.checkpoints import save_checkpoint
from aesstyler_cli.io.collections import find_pictures
from aesstyler_cli.io.files import check_outputs, save_csv, save_plot, save_text_table, write_text
from aesstyler_cli.io.pictures import write_picture
from aesstyler_cli.studies.keys import key_text

KINDS = {
    "result": kinds.RESULT,
    "sheet": kinds.SHEET,
    "plot": kinds.PLOT,
    "text": kinds.TEXT_TABLE,
    "pairs": kinds.csv_table(["content", "style"]),
    "metrics": kinds.csv_table(["content", "style", "ssim"]),
    "codebook": kinds.checkpoint("codebook"),
    "generator": kinds.checkpoint("generator"),
    "key": kinds.STUDY_KEY,
    "page": kinds.STUDY_PAGE,
}


def may_replace(path, kind):
    try:
        check_outputs([(path, kind)], [])
    except InputError as error:
        assert path.name in str(error) and "--force" in str(error)
        return False
    return True


def test_each_kind_replaces_its_own_files_and_empty_ones_alone(tmp_path):
    for suffix in ("png", "jpg", "webp", "avif", "tif"):
        small(PHOTO).save(tmp_path / f"theirs.{suffix}")
        for name in ("result", "sheet"):
            write_picture(small(PHOTO), tmp_path / f"{name}.{suffix}", KINDS[name])
    for suffix in ("png", "pdf", "svg"):
        save_plot(Figure((1, 1)), tmp_path / f"plot.{suffix}")
        Figure((1, 1)).savefig(tmp_path / f"their-plot.{suffix}")
    for suffix in ("md", "tex"):
        save_text_table(tmp_path / f"text.{suffix}", "a table")
    for name in ("codebook", "generator"):
        save_checkpoint(tmp_path / f"{name}.safetensors", name, {"a": torch.ones(1)}, {}, {})
    save_csv(tmp_path / "pairs.csv", [["content", "style"], ["a", "b"]])
    save_csv(tmp_path / "metrics.csv", [["content", "style", "ssim"], ["a", "b", 1]])
    write_text(tmp_path / "key.json", key_text("style", {}, []))
    write_text(tmp_path / "page.html", (ROOT / "aesstyler_cli/studies/questionnaire.html").read_text("utf-8"))
    write_text(tmp_path / "notes.md", "My notes on an AesStyler table")
    (tmp_path / "empty.png").touch()
    for path in tmp_path.iterdir():
        allowed = {name for name, kind in KINDS.items() if may_replace(path, kind)}
        assert allowed == (set(KINDS) if path.stem == "empty" else {path.stem} & set(KINDS)), path.name


def test_pictures_of_earlier_releases_are_ours(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("Software", "AesStyler")
    small(PHOTO).save(tmp_path / "a.png", pnginfo=text)
    small(PHOTO).save(tmp_path / "a.jpg", comment="AesStyler")
    assert all(may_replace(path, kind) for path in tmp_path.iterdir() for kind in (kinds.RESULT, kinds.SHEET))


def test_force_replaces_anything_but_an_input(tmp_path):
    small(PHOTO).save(path := tmp_path / "a.png")
    check_outputs([(path, kinds.PLOT)], [], force=True)
    for outputs, inputs, cause in (
        ([tmp_path / "new/../a.png"], [path], "also an input"),
        ([tmp_path], [], "is a folder"),
        ([path / "b.png"], [], "cannot be written"),
        ([tmp_path / "b.png", tmp_path / "b.png"], [], "two outputs"),
    ):
        with pytest.raises(InputError, match=cause):
            check_outputs([(output, kinds.PLOT) for output in outputs], inputs, force=True)


def test_a_drive_without_inode_numbers(tmp_path, monkeypatch):
    for name in ("a/1.png", "b/2.png"):
        write_picture(Image.new("RGB", (4, 4)), tmp_path / name)
    stat = Path.stat
    monkeypatch.setattr(Path, "stat", lambda path, **k: os.stat_result((stat(path, **k)[0], 0, *stat(path, **k)[2:])))
    first, second = find_pictures(tmp_path)
    check_outputs([(first, kinds.SHEET)], [second])
    with pytest.raises(InputError, match="also an input"):
        check_outputs([(tmp_path / "b/../a/1.png", kinds.SHEET)], [first])
