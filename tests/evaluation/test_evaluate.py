import csv
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import PHOTO, PHOTOS, STYLE, STYLES, save, small
from PIL import Image, ImageFilter, ImageOps

from aesstyler_cli import InputError, evaluate

RELEASED = ["classic", "lower", "upper", "balanced", "content_loss", "ssim", "structure", "aesthetic", "deception"]
QUICK = ["--metrics", "ssim,palette", "--size", 96]  # no network
ODD = "[a_b] & 5% $x$ <i>|"


@pytest.fixture
def folders(cli):
    """Two methods, a blur and a posterisation, on three contents and two styles."""
    for style in sorted(STYLES.iterdir())[:2]:
        save(small(style), f"wikiart/{style.stem}.png")
        for path in sorted(PHOTOS.iterdir())[:3]:
            save(photo := small(path, (192, 128)), f"coco/{path.stem}.png")
            save(photo.filter(ImageFilter.GaussianBlur(3)), f"blur/{path.stem}__{style.stem}.png")
            save(ImageOps.posterize(photo, 4), f"poster/{path.stem}__{style.stem}.png")


def rows(path):
    with Path(path).open() as file:
        return {(row["method"], row["content"]): row for row in csv.DictReader(file)}


def derived(folder, change):
    for path in Path("coco").iterdir():
        for style in Path("wikiart").iterdir():
            with Image.open(path) as photo:
                save(change(photo), f"{folder}/{path.stem}__{style.stem}.png")


def test_metrics_know_the_photo_from_the_style_in_any_order(hub, cli):
    style = save(small(STYLE, (128, 128)), "wikiart/titian_a__b.png")
    for name in ("astronaut", "coffee"):
        photo = save(small(PHOTOS / f"{name}.jpg", (128, 128)), f"coco/{name}.png")
        for method, source in (("photo", photo), ("$style$", style)):
            save(small(source, (128, 128)), f"{method}/{name}__{style.stem}.png")
    table = cli("evaluate", "photo", "$style$", "--size", 128, "--json", "--csv", "both.csv", "--plot", "plot.svg").json
    photo, art = table.values()
    assert [photo[name] for name in ("ssim", "structure", "content_loss")] == pytest.approx([1, 1, 0], abs=1e-4)
    assert [art[name] for name in ("balanced", "gram", "palette", "histogram")] == pytest.approx([0] * 4, abs=1e-6)
    assert art["structure"] < 0.3
    assert photo["lower"] < photo["classic"] < photo["upper"]
    assert all(text in Path("plot.svg").read_text() for text in ("$style$", "upper bound", "<image"))

    # These two methods are the controls. Against the content, the artwork is measured on one of its two photos.
    figures = photo["intervals"].keys()
    assert {"deception", "deception_dinov2"} <= figures
    assert {key: photo["controls"]["contents"][key] for key in figures} == {key: photo[key] for key in figures}
    control, both = photo["controls"]["styles"], rows("both.csv")
    assert control["aesthetic"] == art["aesthetic"]
    assert control["ssim"] in [float(row["ssim"]) for (method, _), row in both.items() if method == "$style$"]

    row = both["photo", "coffee"]
    assert list(row)[:12] == ["method", "content", "style", *RELEASED]
    layers = {"relu1_2": (64, 128), "relu2_2": (128, 64), "relu3_3": (256, 32), "relu4_3": (512, 16)}
    equal = [float(row[f"classic_{layer}"]) * side**2 / width**2 for layer, (width, side) in layers.items()]
    assert [float(row[f"gram_{layer}"]) for layer in layers] == pytest.approx(equal, rel=1e-4)
    assert float(row["gram"]) == pytest.approx(sum(equal), rel=1e-4)

    Path(f"photo/astronaut__{style.stem}.png").unlink()
    assert "photo lacks 1 pairs" in cli("evaluate", "$style$", "photo", "--size", 128, "--csv", "one.csv").err
    assert rows("one.csv") == {key: row for key, row in both.items() if key[1] == "coffee"}


def test_bfloat16_hardly_moves_a_figure_and_strangers_have_no_rate(hub):
    pictures = {"m": {("c", "s"): small(PHOTOS / "coffee.jpg")}}, {"c": small(PHOTO)}, {"s": small(STYLE)}
    options = {"metrics": "structure,balanced,deception", "classifiers": ["dinov2"], "size": 96}
    exact, quick = (evaluate(*pictures, bfloat16=half, **options) for half in (False, True))
    for key in ("structure", "balanced"):
        assert quick.methods["m"][key].value == pytest.approx(exact.methods["m"][key].value, abs=0.01)
    assert exact.methods["m"]["deception"] is None
    assert "does not know: s." in exact.protocol


def test_only_the_chosen_metrics_load_their_networks(cli, folders):
    missing = ["--vgg", "no.pth", "--dinov2", "no.pth", "--scorer", "no.pth", "--classifier", "no.pth"]
    assert cli("evaluate", "blur", *QUICK, *missing, "--json").json["blur"]["intervals"].keys() == {"ssim", "palette"}
    assert "no.pth" in cli.refuses("evaluate", "blur", "--metrics", "structure", *missing)
    assert "no metric 'sim'" in cli.refuses("evaluate", "blur", "--metrics", "sim")


def test_differences_are_paired_and_from_the_reference(cli, folders):
    shutil.copytree("poster", "twin")
    table = cli("evaluate", "blur", "poster", "twin", *QUICK, "--reference", "poster", "--json").json
    gap = table["blur"]["difference"]
    assert (gap["from"], table["poster"]["difference"]) == ("poster", None)
    assert gap["ssim"] == pytest.approx(table["blur"]["ssim"] - table["poster"]["ssim"])
    assert gap["intervals"]["ssim"][0] < gap["ssim"] < gap["intervals"]["ssim"][1]
    assert table["twin"]["difference"]["intervals"]["palette"] == [0, 0]
    assert "none of the methods" in cli.refuses("evaluate", "blur", *QUICK, "--reference", "best")


def test_another_shape_is_refused_or_compared_on_the_centre_crop(cli, folders):
    derived("whole", lambda photo: photo)
    derived("square", lambda photo: photo.crop((32, 0, 160, 128)))
    derived("strip", lambda photo: photo.crop((0, 16, 192, 112)))
    derived("squashed", lambda photo: photo.resize((256, 256)))
    line = cli.refuses("evaluate", "whole", "square", *QUICK)
    assert all(text in line for text in ("square, astronaut__", "128 x 128", "--fit crop"))
    table = cli("evaluate", "whole", "square", "strip", *QUICK, "--fit", "crop", "--json").json
    assert [own["ssim"] for own in table.values()] == pytest.approx([1, 1, 1])
    assert cli("evaluate", "squashed", *QUICK, "--fit", "stretch", "--json").json["squashed"]["ssim"] > 0.98
    cli("evaluate", "whole", "square", "--metrics", "palette")  # which needs no alignment


def test_a_method_gains_nothing_by_saving_larger_results(cli, folders):
    derived("large", lambda photo: photo)
    derived("small", lambda photo: photo.resize((72, 48), Image.Resampling.LANCZOS))
    outcome = cli("evaluate", "large", "small", *QUICK, "--json")
    assert outcome.json["large"]["ssim"] == outcome.json["small"]["ssim"] < 0.95
    assert "(48 px), and then to 96 px" in outcome.err


@pytest.mark.parametrize(
    ("broken", "left"), [("coco/chelsea.png", 4), ("wikiart/cafe-terrace.png", 3), ("blur/coffee__cafe-terrace.png", 5)]
)
def test_a_broken_picture_is_named_once_and_the_rest_is_measured(cli, folders, broken, left):
    Path(broken).write_text("x")
    outcome = cli("evaluate", "blur", "poster", *QUICK, "--json", code=1)
    assert [own["pairs"] for own in outcome.json.values()] == [left, left]
    assert outcome.err.count(Path(broken).name) == 1


def test_tables_have_arrows_controls_and_the_best_in_bold_and_names_stay_text(cli, folders):
    shutil.move("blur", ODD)
    best = cli("evaluate", "poster", ODD, *QUICK, "--table", "t.md", "--table", "t.tex", "--json").json["poster"]
    markdown, latex = Path("t.md").read_text("utf-8"), Path("t.tex").read_text("utf-8")
    assert "| Method | SSIM ↑ | Palette distance ↓ |" in markdown
    assert "| poster | **{:.3f}** [{:.3f}, {:.3f}] |".format(best["ssim"], *best["intervals"]["ssim"]) in markdown
    assert "| Untouched photos | 1.000 " in markdown
    assert r"| \[a\_b\] \& 5% \$x\$ \<i\>\| | 0." in markdown
    assert rf"poster & $\mathbf{{{best['ssim']:.3f}}}$" in latex
    assert r"{[}a\_b{]} \& 5\% \$x\$ \textless{}i\textgreater{}\textbar{} & $0." in latex
    assert r"SSIM $\uparrow$" in latex
    assert "Artworks &" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_table_compiles(cli, folders):
    shutil.move("blur", ODD)
    cli("evaluate", "poster", ODD, *QUICK, "--table", "t.tex")
    Path("paper.tex").write_text(r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{t}\end{document}")
    assert subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True).returncode == 0


@pytest.mark.parametrize(("option", "name"), [("--csv", "key.json"), ("--table", "paper.tex"), ("--plot", "a.pdf")])
def test_somebody_elses_file_is_kept(cli, folders, option, name):
    Path(name).write_text("method,content,style,my notes\n")
    assert "--force" in cli.refuses("evaluate", "blur", *QUICK, option, name)
    assert Path(name).read_text() == "method,content,style,my notes\n"


def test_our_own_tables_are_replaced_whatever_their_metrics(cli, folders):
    for metric in ("ssim", "palette"):
        cli("evaluate", "blur", "--metrics", metric, "--csv", "a.csv", "--table", "a.tex", "--table", "a.md")
    assert Path("a.csv").read_text().startswith("method,content,style,palette\n")


def test_the_library_gives_the_commands_figures_for_folders_and_for_pictures(cli, folders):
    table = cli("evaluate", "blur", "poster", *QUICK, "--json").json
    from_folders = evaluate(["blur", "poster"], "coco", "wikiart", metrics=["ssim", "palette"], size=96)
    results = {
        method: {tuple(path.stem.split("__")): small(path, (192, 128)) for path in Path(method).iterdir()}
        for method in ("blur", "poster")
    }
    contents, styles = ({path.stem: path for path in Path(folder).iterdir()} for folder in ("coco", "wikiart"))
    assert evaluate(results, contents, styles, metrics="ssim,palette", size=96) == from_folders
    ssim = from_folders.methods["blur"]["ssim"]
    assert (ssim.value, list(ssim.interval)) == (table["blur"]["ssim"], table["blur"]["intervals"]["ssim"])
    with pytest.raises(InputError, match="not among the contents"):
        evaluate(results, {}, styles, metrics="ssim")


def test_refining_lowers_the_balanced_loss(hub, cli):
    for steps in (0, 8):
        cli("stylize", PHOTO, STYLE, "--size", 384, "--refine", steps, "-o", f"{steps}/")
    metrics = ["--metrics", "balanced"]
    table = cli("evaluate", "0", "8", "--content-dir", PHOTOS, "--style-dir", STYLES, *metrics, "--json").json
    assert table["8"]["balanced"] < table["0"]["balanced"]
