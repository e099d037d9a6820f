import shutil
import socket
from pathlib import Path

import pytest
from helpers import DATA, PHOTO, PHOTOS, STYLE, STYLES, in_new_process, needs_data, pixels, place_on, save, small

from aesstyler_cli import Stylizer
from aesstyler_cli.evaluation.classifier import ArtistClassifier, load_classifier, training_works
from aesstyler_cli.evaluation.networks import Networks
from aesstyler_cli.io.checkpoints import save_checkpoint
from aesstyler_cli.io.pictures import read_opaque
from aesstyler_cli.training.digests import work_digest

FEW = ["--styles", 2, "--contents", 2, "--size", 128]


@pytest.fixture
def folders(cli):
    """The classifier knows neither painting, so the artists' names are only labels here."""
    shutil.copytree(PHOTOS, "coco")
    for artist, path in zip(("henri-martin", "titian"), sorted(STYLES.iterdir()), strict=False):
        save(small(path, (200, 240)), f"wikiart/{artist}_work.png")


def test_exported_inputs_judged_as_results_give_our_own_rate(hub, cli, folders):
    ours = cli("deceive", *FEW, "--quality", "fast", "--json").json
    cli("deceive", *FEW, "--export", "inputs")
    assert {min(pixels(path).shape[:2]) for path in Path("inputs/contents").iterdir()} == {128}
    cli("stylize", "inputs/contents", "inputs/styles", "--quality", "fast", "-o", "results")
    assert cli("deceive", *FEW, "--results", "results", "--json").json == ours
    assert ours["pairs"] == 4

    gone = min(Path("results").iterdir())
    gone.unlink()
    outcome = cli("deceive", *FEW, "--results", "results", "--json", code=1)
    assert (outcome.json["pairs"], outcome.json["missing"]) == (3, [gone.stem])
    assert gone.stem in outcome.err
    held = cli("deceive", "--results", "results", "--json").json
    assert (held["pairs"], held["missing"]) == (3, [])


def test_the_quality_reaches_the_painter(hub, cli, folders, monkeypatch):
    asked, stylize = [], Stylizer.stylize

    def noting(*arguments, **controls):
        asked.append(controls["quality"])
        return stylize(*arguments, **controls)

    monkeypatch.setattr(Stylizer, "stylize", noting)
    cli("deceive", "--styles", 1, "--contents", 1, "--size", 64, "--quality", "fast")
    assert asked == ["fast"]
    assert "fast, fine or best" in cli.refuses("deceive", *FEW, "--quality", "good")


def test_a_copy_of_a_recognised_style_always_deceives(hub, cli):
    style = small(STYLE, (300, 400))
    ((artist, _),) = ArtistClassifier(load_classifier(None), Networks()).attribute([style])
    save(style, f"wikiart/{artist}/work.png")
    save(small(PHOTO), "coco/photo.png")
    save(style, "copies/photo__work.png")
    report = cli("deceive", "--styles", 1, "--contents", 1, "--results", "copies", "--gallery", "g.png", "--json").json
    assert (report["deception_rate"], report["per_artist"]) == (1, {artist: 1})
    assert report["controls"] == {"contents": 0, "styles": 1}
    assert place_on("g.png", "coco/photo.png", 300) == (0, 0)
    assert place_on("g.png", "copies/photo__work.png", 300) in ((0, 1), (0, 2))  # the style, and its copy


def test_missing_folders_too_few_pictures_and_strangers_are_explained(cli, folders):
    assert "put artworks" in cli.refuses("deceive", "--style-dir", "nowhere")
    assert "has 4 readable photos, not 300" in cli.refuses("deceive", "--styles", 2)
    save(small(STYLE), "wikiart/no-body_work.png")
    assert "does not know no-body" in cli.refuses("deceive", "--styles", 3)


def test_offline_the_backbone_is_asked_for_in_one_line(cli, folders, tmp_path):
    with socket.socket() as deaf:  # bound but not listening, so that connections are refused
        deaf.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        outcome = in_new_process("deceive", *FEW, HF_ENDPOINT=endpoint, HF_HUB_CACHE=str(tmp_path))
    (line,) = outcome.stderr.splitlines()
    assert outcome.returncode == 1
    assert "timm/vgg16.tv_in1k" in line


def test_no_hit_still_leaves_room_for_doubt(hub, cli, folders):
    for style in Path("wikiart").iterdir():
        save(small(PHOTO, (50, 90)), f"plain/astronaut__{style.stem}.png")  # of any shape
    assert "Deception rate 0.000 (95%: 0.000 to 0.776), 2 pairs" in cli("deceive", "--results", "plain").out


def classifier_trained_on(*paths):
    saved = load_classifier(None)
    record = {"work_digests": [work_digest(read_opaque(path)) for path in paths]} if paths else {}
    save_checkpoint(Path("own.safetensors"), "classifier", saved.tensors, saved.architecture, record)
    return ["--classifier", "own.safetensors"]


def test_works_that_the_classifier_saw_come_last_but_their_results_are_judged(hub, cli):
    works = {f"titian_{path.stem}": path for path in sorted(STYLES.iterdir())}
    for name, path in works.items():
        save(small(path, (200, 160)), f"wikiart/{name}.jpg")
    save(small(PHOTO), "coco/photo.png")
    one = ["--styles", 1, "--contents", 1]

    def chosen(folder, *seen):
        (name,) = cli("deceive", *one, "--export", folder, "--json", *classifier_trained_on(*seen)).json.values()
        return name[0].removeprefix("photo__")

    earlier = chosen("earlier")  # as by a release that did not know which works were seen
    for name, path in works.items():
        assert chosen(name, *(other for other in works.values() if other != path)) == name
    assert chosen("all", *works.values()) == earlier

    save(small(PHOTO), f"results/photo__{earlier}.png")
    report = cli("deceive", *one, "--results", "results", "--json", *classifier_trained_on(works[earlier])).json
    assert (report["pairs"], report["styles_seen"]) == (1, 1)
    assert "does not record" in cli("deceive", "--results", "results", *classifier_trained_on()).out


@needs_data
@pytest.mark.parametrize("name", ["vgg16", "dinov2"])
def test_the_bundled_classifiers_know_their_training_works(name):
    works = training_works(load_classifier(name))
    sample = sorted((DATA / "wikiart224").rglob("*.jpg"))[::39]
    assert 80 <= sum(read_opaque(path).resize((300, 260)) in works for path in sample) <= 95  # a tenth was held out
    assert not any(read_opaque(path) in works for path in (DATA / "eval/styles").iterdir())


def test_an_export_replaces_only_its_own_files(cli, folders):
    Path("pairs.csv").write_text("method,content,style,ssim\n")
    assert "pairs.csv" in cli.refuses("deceive", *FEW, "--export", ".")
    assert not Path("contents").exists()
    cli("deceive", *FEW, "--export", ".", "--force")
    cli("deceive", *FEW, "--export", ".")
    assert Path("pairs.csv").read_text().startswith("content,style,artist,result")
