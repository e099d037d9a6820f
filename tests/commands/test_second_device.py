"""The commands on a GPU: a simulated one, since the tests' machine may have none, and CUDA where there is one."""

from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from helpers import OTHER_STYLE, PHOTO, STYLE, difference, save, small
from PIL import Image
from second_device import second_device

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.fixture(params=["simulated", pytest.param("cuda", marks=needs_cuda)])
def on_device(cli, request):
    for index in range(2):
        save(small((PHOTO, STYLE)[index]), f"coco/{index}.png")
        save(small((STYLE, OTHER_STYLE)[index]), f"wikiart/{('alfred-sisley', 'canaletto')[index]}_a.png")

    def on_cuda(*arguments):
        before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
        outcome = cli(*arguments, "--device", "cuda")
        assert torch.cuda.memory_stats()["allocation.all.allocated"] > before + 50
        return outcome

    def simulated(*arguments):
        with second_device() as device:
            outcome = cli(*arguments, "--device", "mps")
        assert device.operations > 50
        return outcome

    return on_cuda if request.param == "cuda" else simulated


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: x + torch.ones(5),
        lambda x: torch.ones(5)[x.long()],
        lambda x: x.double(),
        lambda x: x.numpy(),
        lambda x: F.adaptive_avg_pool2d(x, 2),
        lambda x: torch.linalg.eigh(x),
    ],
)
def test_the_simulation_refuses_what_a_real_device_does(mistake):
    with second_device(), pytest.raises(AssertionError):
        mistake(torch.ones(1, 1, 5, 5, device="mps"))


def test_scores_are_those_of_the_cpu(on_device, scorer):
    assert on_device("score", PHOTO, "--json").json[0]["score"] == pytest.approx(scorer.score(PHOTO), abs=1e-4)


@pytest.mark.parametrize(
    "controls",
    [
        [],
        ["--keep-color", "--mask", "mask.png", "--blend", "coco/1.png", "--size", 900],
        ["--refine", 1],
        ["--quality", "fast"],
    ],
    ids=["plain", "large", "refined", "fast"],
)
def test_paintings_are_those_of_the_cpu(cli, on_device, controls):
    photo = small(PHOTO).convert("RGBA")
    photo.putalpha(Image.linear_gradient("L").resize(photo.size))
    arguments = ["stylize", save(photo, "a.png"), "wikiart/alfred-sisley_a.png", *controls]
    save(Image.linear_gradient("L"), "mask.png")
    on_device(*arguments, "-o", "device.png")
    cli(*arguments, "-o", "cpu.png", "--device", "cpu")
    assert difference("device.png", "cpu.png") < 3


def test_a_face_is_painted_as_on_the_cpu(cli, on_device):
    on_device("stylize", PHOTO, "ink", "--size", 256, "-o", "device.png")
    cli("stylize", PHOTO, "ink", "--size", 256, "-o", "cpu.png", "--device", "cpu")
    assert difference("device.png", "cpu.png") < 3


def test_codebook_commands(on_device):
    on_device("build-codebook", "wikiart")
    assert len(on_device("retrieve", "wikiart", "--codebook", ".", "--json").json) == 2
    assert on_device("enhancement", "wikiart", "--json").json["pictures"] == 2


@pytest.mark.usefixtures("hub")
def test_measurements(cli, on_device):
    assert on_device("deceive", "--styles", 1, "--contents", 1, "--size", 64, "--json").json["pairs"] == 1
    save(small(PHOTO), "ours/0__alfred-sisley_a.png")
    assert "ours" in on_device("evaluate", "ours").out


@pytest.mark.usefixtures("tiny_networks")
@pytest.mark.parametrize("network", ["generator", "encoder", "scorer", "classifier"])
def test_training(on_device, network):
    for index in range(20):
        save(small(PHOTO).rotate(18 * index), f"rated/{'ab'[index % 2]}/{index}.png")
    Path("r.csv").write_text("image,score\n" + "".join(f"rated/{'ab'[i % 2]}/{i}.png,{i / 2}\n" for i in range(20)))
    data = {"scorer": ["r.csv"], "classifier": ["rated", "--set", "min_works=5"]}.get(network, ["coco", "wikiart"])
    on_device("train", network, *data, "--set", "steps=2", "--set", "batch=1", "-o", "run")
    assert Path(f"run/{network}.safetensors").exists()
