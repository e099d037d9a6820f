"""Against other implementations. AlexNet, VGG-19 and the Inception trained on art are stand-ins with random weights."""

from functools import partial

import numpy as np
import pytest
import torch
import torchvision
from helpers import OTHER_STYLE, PHOTO, STYLE, save, small
from PIL import Image
from safetensors.torch import save_file
from scipy.linalg import sqrtm
from scipy.special import rel_entr, softmax
from torchmetrics.functional.image import lpips

from aesstyler_cli import InputError, evaluate
from aesstyler_cli.engine.backbones import load_vgg
from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.evaluation.metrics import fid
from aesstyler_cli.models.metric_networks import art_inception
from aesstyler_cli.models.vgg import VGG

CONTENT, ART, RESULT = (small(path, (112, 96)) for path in (PHOTO, STYLE, OTHER_STYLE))


def measured(metric, result=RESULT, style=ART, **weights):
    report = evaluate(
        {"m": {("c", "s"): result}}, {"c": CONTENT}, {"s": style}, metrics=metric, size=96, weights=weights
    )
    return {key: own.value for key, own in report.methods["m"].items()}


def tensors(*images):
    return [to_tensor([image], torch.device("cpu")) for image in images]


def stand_in(make, path):
    """He's initialisation keeps the features from fading through the layers."""
    torch.manual_seed(0)
    network = make().eval()
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    weights = network.state_dict()
    save_file(weights, path) if path.suffix == ".safetensors" else torch.save(weights, path)
    return network


def alexnet():
    with torch.device("meta"):
        features = torchvision.models.AlexNet().features
    features.to_empty(device="cpu").apply(lambda layer: getattr(layer, "reset_parameters", str)())
    return torch.nn.ModuleDict({"features": features})


def library_lpips(monkeypatch, name, features):
    monkeypatch.setattr(lpips, "_get_tv_model_features", lambda *_: features)
    monkeypatch.setattr(torch, "load", partial(torch.load, weights_only=False))  # its own heads need this
    return lpips.learned_perceptual_image_patch_similarity(*tensors(RESULT, CONTENT), name, normalize=True).item()


def test_lpips_is_the_librarys_and_named_weights_change_its_name(monkeypatch, tmp_path):
    network = stand_in(alexnet, tmp_path / "alexnet.pth")
    expected = library_lpips(monkeypatch, "alex", network["features"])
    assert measured("lpips", alexnet=tmp_path / "alexnet.pth") == {"lpips_custom": pytest.approx(expected, rel=1e-3)}


def test_lpips_on_the_real_vgg_is_the_librarys(hub, monkeypatch):
    with torch.device("meta"):
        features = torchvision.models.vgg16().features
    features.load_state_dict(load_vgg().features.state_dict(), assign=True)
    assert measured("lpips_vgg") == {"lpips_vgg": pytest.approx(library_lpips(monkeypatch, "vgg", features), rel=1e-3)}


def test_alexnet_is_downloaded_by_torchvision_or_asked_for_in_one_line(monkeypatch, tmp_path):
    def offline(*arguments, **options):
        raise OSError

    monkeypatch.setattr(torchvision.models._api, "load_state_dict_from_url", offline)
    with pytest.raises(InputError, match="--alexnet"):
        measured("lpips")
    weights = stand_in(alexnet, tmp_path / "alexnet.pth").state_dict()
    monkeypatch.setattr(torchvision.models._api, "load_state_dict_from_url", lambda *_, **__: weights)
    assert measured("lpips")["lpips"] == measured("lpips", alexnet=tmp_path / "alexnet.pth")["lpips_custom"]
    with pytest.raises(InputError, match="does not hold the weights of Inception"):
        measured("fid", inception=tmp_path / "alexnet.pth")


def test_cfsd_is_the_divergence_of_the_whole_similarity_matrices(tmp_path):
    vgg = stand_in(lambda: VGG(19), tmp_path / "vgg19.safetensors").requires_grad_(False)
    maps = (vgg(x, ["relu3_1"])["relu3_1"][0].flatten(1).double().numpy() / 256 for x in tensors(CONTENT, RESULT))
    expected = rel_entr(*(softmax(x.T @ x, 1) for x in maps)).sum()
    assert measured("cfsd", vgg19=tmp_path / "vgg19.safetensors") == {"cfsd_custom": pytest.approx(expected, rel=0.01)}


def test_the_histogram_loss_is_that_of_histogans_code():
    x, y = np.indices((96, 112))
    result, style = (
        Image.fromarray(np.dstack(planes).astype(np.uint8)) for planes in ((x, 2 * y, x + y), (2 * x, y + 40, 255 - y))
    )
    assert measured("histogram", result, style) == {"histogram": pytest.approx(0.752746, abs=1e-5)}


def test_the_palette_distance_ignores_places_and_counts_levels():
    assert measured("palette", ART.rotate(180))["palette"] == pytest.approx(0, abs=1e-4)
    dark, light = (Image.new("RGB", (96, 96), (level,) * 3) for level in (100, 120))
    directions = np.random.RandomState(0).normal(size=(32, 3))
    shifts = 20 * directions.sum(1) / np.linalg.norm(directions, axis=1)
    assert measured("palette", dark, light)["palette"] == pytest.approx(np.abs(shifts).mean(), rel=1e-5)


@pytest.mark.parametrize("count", [5, 200])
def test_the_frechet_distance_is_the_usual_formula(count):
    random = np.random.default_rng(0)
    ours, theirs = random.normal(size=(count, 12)), 1 + random.normal(size=(count, 12)) @ random.normal(size=(12, 12))
    a, b = np.cov(ours.T), np.cov(theirs.T)
    expected = np.square(ours.mean(0) - theirs.mean(0)).sum() + np.trace(a + b - 2 * sqrtm(a @ b).real)
    assert fid.frechet_distance(ours, theirs) == pytest.approx(expected, rel=1e-5)


def test_extrapolating_removes_most_of_fids_bias():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 15_000, 64))  # so the true distance is 0
    assert abs(fid.frechet_distance_at_infinity(ours, theirs)) < 0.2 * fid.frechet_distance(ours, theirs)
    assert fid.frechet_distance_at_infinity(ours[:800], theirs[:800]) is None


def test_artfid_joins_lpips_and_fid_and_a_stand_in_never_has_the_published_name(cli, tmp_path):
    stand_in(alexnet, tmp_path / "alexnet.pth")
    stand_in(art_inception, tmp_path / "inception.pth")
    save(CONTENT, "coco/c.png")
    for name, style in (("a", ART), ("b", RESULT)):
        save(style, f"wikiart/{name}.png")
        save(Image.blend(CONTENT, style, 0.5), f"ours/c__{name}.png")
    files = ["--alexnet", "alexnet.pth", "--inception", "inception.pth", "--table", "t.md", "--csv", "a.csv"]
    ours = cli("evaluate", "ours", "--metrics", "artfid,fid,lpips", "--size", 96, *files, "--json").json["ours"]
    assert all(key.endswith("_custom") for key in ours["intervals"])
    assert ours["artfid_custom"] == pytest.approx((1 + ours["lpips_custom"]) * (1 + ours["fid_custom"]))
    assert ours["controls"]["styles"]["fid_custom"] < 1e-6 * ours["fid_custom"]
    header = "| Method | ArtFID (custom weights) ↓ | FID (custom weights) ↓ | LPIPS (custom weights) ↓ |"
    assert header in (tmp_path / "t.md").read_text("utf-8")
