import io
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND, PHOTO, PHOTOS, STYLE, WEIGHTS, difference, in_new_process, pixels, save, small
from PIL import ExifTags, Image, PngImagePlugin

from aesstyler_cli import Stylizer
from aesstyler_cli.io.pictures import read_picture

FORMATS = ["png", "jpg", "webp", "avif", "tif"]
UNPAINTED = ["--strength", 0]  # quick, where only the files matter
Tag = ExifTags.Base


@pytest.fixture(autouse=True)
def inputs(cli):
    save(small(PHOTO), "2023/IMG_1.jpg")
    save(small(PHOTOS / "coffee.jpg"), "2024/IMG_1.jpg")
    save(small(STYLE), "s.jpg")


def tree(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*.*")}


@pytest.mark.parametrize("form", FORMATS)
def test_another_photos_result_is_neither_replaced_nor_taken_as_done(cli, form):
    def run(year, *more):
        return cli("stylize", year, "s.jpg", "-o", "out", "--format", form, "--json", *UNPAINTED, *more).json

    (first,), (second,) = run("2023"), run("2024", "--skip-existing")
    assert Path(first).name == f"IMG_1__s.{form}"
    assert run("2024") == [second] != [first]
    assert run("2023", "--skip-existing") == run("2024", "--skip-existing") == []
    assert difference(first, "2023/IMG_1.jpg") < 5 > difference(second, "2024/IMG_1.jpg")
    assert not any(b"IMG_1" in data for data in tree("out").values())


@pytest.mark.parametrize("grid", [[], ["--grid"]])
def test_only_equal_work_is_skipped(cli, grid):
    def painted(*more):
        return len(cli("stylize", "2023", "s.jpg", "--skip-existing", "--json", *UNPAINTED, *grid, *more).json)

    assert [painted(), painted()] == [1, 0]
    save(Image.new("L", (9, 9), 255), "mask.png")
    shutil.copy(WEIGHTS / "codebook.safetensors", ".")
    for change in (["--size", 50], ["--mask", "mask.png"], ["--blend", STYLE], ["--codebook", "."], []):
        assert [painted(*change), painted(*change)] == [1, 0]
    save(small(PHOTO), "s.jpg")
    assert painted() == 1


def test_a_result_of_release_0_2_is_skipped_or_replaced_as_before(cli):
    text = PngImagePlugin.PngInfo()
    text.add_text("Software", "AesStyler")
    save(small(STYLE), "IMG_1__s.png", pnginfo=text)
    assert cli("stylize", "2023", "s.jpg", "--skip-existing", "--json").json == []
    assert cli("stylize", "2023", "s.jpg", "--json", *UNPAINTED).json == ["IMG_1__s.png"]


def test_a_named_file_may_hold_any_result_but_nothing_else(cli):
    for year in ("2023", "2024"):
        cli("stylize", f"{year}/IMG_1.jpg", "s.jpg", "-o", "a.png", *UNPAINTED)
    assert difference("a.png", "2024/IMG_1.jpg") == 0
    before = tree(".")
    for arguments in (
        ["stylize", "2023/IMG_1.jpg", "s.jpg", "-o", "2024/IMG_1.jpg"],
        ["score", "--gallery", "2023/IMG_1.jpg", "2024/IMG_1.jpg"],
        ["score", "--gallery", "a.png", "2024"],
        ["score", "--plot", "a.png", "2024"],
        ["convert-tanet", "s.jpg", "-o", "a.png"],
    ):
        assert "--force" in cli.refuses(*arguments)
    assert tree(".") == before
    cli("stylize", "2023/IMG_1.jpg", "s.jpg", "-o", "2024/IMG_1.jpg", "--force", *UNPAINTED)
    assert difference("2023/IMG_1.jpg", "2024/IMG_1.jpg") < 5


def test_results_plots_and_sheets_among_the_photos_are_not_inputs(cli):
    for _ in range(2):
        assert len(cli("score", "2023", "--plot", "2023/p.png", "--gallery", "2023/g.webp", "--json").json) == 1
    for _ in range(2):
        assert len(cli("stylize", "2023", "s.jpg", "-o", "2023", "--format", "webp", "--json", *UNPAINTED).json) == 1


def test_a_tree_is_mirrored_or_its_subfolders_are_counted(cli):
    save(small(PHOTO), "2023/june/trip/IMG_1.png")
    Path("2023/IMG_2.DNG").touch()
    said = cli("stylize", "2023", "s.jpg", "-o", "flat", *UNPAINTED).err
    assert "1 subfolder(s); --recursive" in said and "1 RAW" in said
    cli("stylize", "2023", "2024", "s.jpg", "-r", "-o", "both", *UNPAINTED)
    assert set(tree("both")) == {f"{folder}/IMG_1__s.png" for folder in ("2023", "2023/june/trip", "2024")}
    for _ in range(2):
        cli("stylize", "2023", "s.jpg", "--recursive", "-o", "2023/out", "--format", "JPG", *UNPAINTED)
    assert set(tree("2023/out")) == {"IMG_1__s.jpg", "june/trip/IMG_1__s.jpg"}


def test_several_photos_and_jpeg_quality(cli):
    for quality in (30, 90):
        arguments = ["-o", f"q{quality}", "--format", "jpg", "--jpeg-quality", quality, *UNPAINTED]
        assert len(cli("stylize", "2023/IMG_1.jpg", "2024/IMG_1.jpg", "s.jpg", "--json", *arguments).json) == 2
    assert all(len(data) < len(tree("q90")[name]) * 0.6 for name, data in tree("q30").items())


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["-o", "out/*.jpg"], "-o out/ --format jpg"),
        (["-o", "out/all.webp"], "-o out/ --format webp"),
        (["--format", "bmp"], "must be one of png"),
        (["--jpeg-quality", 50], "add --format jpg"),
        (["--grid", "-o", "a.png", "--format", "jpg"], "only one of the two"),
        (["-o", "-"], "takes one picture"),
        (["--weights", "1,2"], "give 1 weight"),
        (["--mask", "gone.png"], "gone.png"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_once(cli, arguments, said):
    assert said in cli.refuses("stylize", "2023", "2024", "s.jpg", *arguments)
    assert len(list(Path().iterdir())) == 3


def test_one_picture_does_not_stop_the_rest(cli, monkeypatch):
    def stylize(self, photo, *styles, real=Stylizer.stylize, **controls):
        if photo.size == (33, 33):
            raise MemoryError
        return real(self, photo, *styles, **controls)

    monkeypatch.setattr(Stylizer, "stylize", stylize)
    save(small(PHOTO, (33, 33)), "2023/A huge.png")
    save(small(PHOTO, (17_000, 2)), "2023/A panorama.png")
    for ending in "ab":
        save(small(PHOTO), f"2023/{'é' * 100}{ending}.png")
    style = save(small(STYLE), f"{'s' * 130}.png")
    said = cli("stylize", "2023", style, "-o", "out", "--format", "webp", *UNPAINTED, code=1).err
    assert "A huge.png: there is not enough memory" in said and "WEBP holds at most" in said
    assert len(tree("out")) == 3


def test_a_photo_keeps_its_printed_size(cli):
    save(small(PHOTO), "a.jpg", dpi=(300, 300))
    for size, dpi in (([], 300), (["--size", 48], 150)):
        cli("stylize", "a.jpg", "s.jpg", "-o", "b.jpg", *size)
        assert read_picture("b.jpg").info["dpi"] == (dpi, dpi)


@pytest.mark.parametrize("form", FORMATS)
def test_kept_metadata_is_the_date_and_the_copyright_alone(cli, form):
    exif, date, notice = Image.Exif(), "2021:06:05 14:03:02", "© José"
    exif.update({Tag.Model: "SecretCam", Tag.Copyright: notice.encode()})
    exif.get_ifd(ExifTags.IFD.Exif).update({Tag.DateTimeOriginal: date, Tag.LensModel: "SecretLens"})
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SecretPlace"
    save(small(PHOTO), "a.jpg", exif=exif)
    cli("stylize", "a.jpg", "s.jpg", "-o", f"b.{form}", "--keep-metadata", *UNPAINTED)
    data = Path(f"b.{form}").read_bytes()
    assert b"Secret" not in data and notice.encode() in data
    kept = Image.open(io.BytesIO(data)).getexif()
    assert (kept if form == "tif" else kept.get_ifd(ExifTags.IFD.Exif))[Tag.DateTimeOriginal] == date


def test_a_photo_goes_through_pipes(cli):
    command = [*COMMAND, "stylize", "-", "s.jpg", "-o", "-", "--format", "jpg", "--device", "cpu"]
    piped = subprocess.run(command, input=Path("2023/IMG_1.jpg").read_bytes(), capture_output=True, check=True)
    cli("stylize", "2023/IMG_1.jpg", "s.jpg", "-o", "a.jpg", "--device", "cpu")
    assert piped.stdout == Path("a.jpg").read_bytes()


def test_standard_input_is_named_in_results_and_errors(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PHOTO.read_bytes())))
    assert cli("stylize", "-", "s.jpg", "--json", *UNPAINTED).json == ["stdin__s.png"]
    assert "standard input: is not a picture" in cli.refuses("stylize", "-", "s.jpg")


@pytest.mark.parametrize("one_photo", [True, False])
def test_a_grid_of_one_photo_or_one_style_wraps(cli, one_photo):
    for index in range(8):
        save(small(STYLE), f"many/{index}.png")
    cli("stylize", *["s.jpg", "many"][:: 1 if one_photo else -1], "--grid", *UNPAINTED)
    height, width, _ = pixels("grid.png").shape
    assert 0.8 < width / height < 1.25


def test_any_name_can_be_redirected_under_a_windows_code_page(cli):
    save(small(PHOTO), "写真.png")
    assert "写真.png,0." in in_new_process("score", "写真.png", "--csv", PYTHONIOENCODING="cp1252").stdout


def test_a_terminated_command_leaves_no_draft(cli, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    cli("score", "2023", "--gallery", "out/a.png", code=143)
    assert not list(Path("out").iterdir())


def test_importing_the_library_leaves_pillow_alone():
    script = (
        "from PIL import Image; before = Image.MAX_IMAGE_PIXELS; import aesstyler_cli.io.pictures, sys;"
        "assert Image.MAX_IMAGE_PIXELS == before and 'pillow_heif' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
