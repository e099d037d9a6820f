import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND, OTHER_STYLE, PHOTO, STYLE, difference, in_new_process, save, small
from PIL import Image


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.split("|")[-1].strip().split(".")[0] for line in lines}


def test_commands_import_no_more_than_they_need(cli):
    Path("a.csv").write_text("participant,question,first,second,third\n1,1,a,b,c\n")
    assert not {"torch", "numpy"} & imported_by("--help")
    assert "torch" not in imported_by("study-score", "a.csv", "--plot", "a.png")
    slow = {"torch", "torchvision", "huggingface_hub", "matplotlib", "sympy", "triton"}
    assert slow & imported_by("stylize", PHOTO, STYLE, "--refine", 1, "--device", "cpu") == {"torch"}


def test_the_same_inputs_give_the_same_bytes_as_the_api(cli, stylizer):
    cli("stylize", PHOTO, STYLE, "--device", "cpu")
    assert in_new_process("stylize", PHOTO, STYLE, "-o", "new/folder/out.png", "--device", "cpu").returncode == 0
    assert Path("new/folder/out.png").read_bytes() == Path("astronaut__cafe-terrace.png").read_bytes()
    assert difference("new/folder/out.png", stylizer.stylize(PHOTO, STYLE)) == 0


def test_every_control_reaches_the_engine(cli, stylizer):
    mask = save(Image.linear_gradient("L"), "mask.png")
    controls = ["--strength", 1.5, "--keep-color", "--style-scale", 0.5, "--size", 200, "--weights", "2,1"]
    cli("stylize", PHOTO, STYLE, "-o", "a.png", "--blend", OTHER_STYLE, "--mask", mask, "--device", "cpu", *controls)
    expected = stylizer.stylize(
        PHOTO, [STYLE, OTHER_STYLE], strength=1.5, keep_color=True, style_scale=0.5, size=200, weights=[2, 1], mask=mask
    )
    assert expected.size == (200, 200)
    assert difference("a.png", expected) == 0


def test_a_folder_is_finished_around_a_broken_picture(cli):
    for name in ("a.jpg", "a.png", "été [b].JPG", ".hidden.jpg"):
        save(small(PHOTO), f"in/{name}")
    for name in ("s.png", "t.png"):
        save(small(STYLE), f"styles/{name}")
    Path("in/notes.txt").write_text("x")
    Path("in/[bold]bad.jpg").write_text("x")
    assert cli("stylize", "in", "styles", "-o", "out", code=1).err.count("[bold]bad.jpg") == 1
    assert names("out") == [f"{stem}__{style}.png" for stem in ("a-jpg", "a-png", "été [b]") for style in "st"]


def test_a_second_run_does_not_paint_its_own_results(cli):
    save(small(PHOTO), "a.jpg")
    for _ in range(2):
        cli("stylize", ".", STYLE)
        cli("stylize", ".", STYLE, "--grid")
    assert names(".") == ["a.jpg", "a__cafe-terrace.png", "grid.png"]


@pytest.mark.parametrize(
    "out", ["in/a.png", "in/../in/a.png", "soft.png", "hard.png", "linked/a.png", "new/../in/a.png"]
)
def test_an_output_never_replaces_an_input(cli, out):
    path = save(small(PHOTO), "in/a.png")
    Path("soft.png").symlink_to(path)
    Path("hard.png").hardlink_to(path)
    Path("linked").symlink_to("in")
    for inputs in ([path, STYLE], [PHOTO, path], [PHOTO, STYLE, "--mask", path], [PHOTO, STYLE, "--blend", path]):
        assert "is also an input" in cli.refuses("stylize", *inputs, "-o", out)
    assert difference(path, small(PHOTO)) == 0


def test_a_users_file_that_is_named_like_a_result_is_not_replaced(cli):
    save(small(PHOTO), "a.png")
    save(small(PHOTO), "a__cafe-terrace.png")
    assert "is also an input" in cli.refuses("stylize", ".", STYLE)


def test_results_carry_no_camera_metadata(cli):
    exif = Image.Exif()
    exif[0x110] = "SecretCam"
    save(small(PHOTO), "a.jpg", exif=exif)
    for out in ("b.jpg", "b.png", "b.webp", "b.tif", "b.avif"):
        cli("stylize", "a.jpg", STYLE, "-o", out, "--strength", 0)
        assert b"SecretCam" not in Path(out).read_bytes()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["gone.jpg", STYLE], "gone.jpg: no such file"),
        ([PHOTO, __file__], "is not a picture"),
        ([PHOTO, STYLE, "-o", "a.xyz"], "must be one of .png"),
        ([PHOTO, STYLE, "--strength", 3], "from 0 to 2"),
        ([PHOTO, STYLE, "--strength", "nan"], "from 0 to 2"),
        ([PHOTO, STYLE, "--style-scale", 0], "from 0.25 to 4"),
        ([PHOTO, STYLE, "--size", 0], "from 1 to"),
        ([PHOTO, STYLE, "--size", 60000], "250 megapixels"),
        ([PHOTO, STYLE, "--refine", -1], "from 0 to"),
        ([PHOTO, STYLE, "--weights", "1,2"], "give 1 weight"),
        ([PHOTO, STYLE, "--device", "abacus"], "not available"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, arguments, said):
    assert said in cli.refuses("stylize", *arguments)
    assert names(".") == []
