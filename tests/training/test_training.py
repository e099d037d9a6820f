import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
import stand_ins
import torch
from helpers import OTHER_STYLE, PHOTO, PHOTOS, STYLE, STYLES, difference, mean_colour, pixels, place_on, save, small
from PIL import ImageEnhance
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from aesstyler_cli.io.checkpoints import load_checkpoint, save_checkpoint
from aesstyler_cli.training import presets
from aesstyler_cli.training.muon import Muon
from aesstyler_cli.training.painter import PainterJob

pytestmark = pytest.mark.usefixtures("tiny_networks")
COMMAND = [sys.executable, stand_ins.__file__]


def settings(**values):
    return [part for name, value in values.items() for part in ("--set", f"{name}={value}")]


@pytest.fixture
def quick(cli):
    """The arguments of a generator run that takes seconds."""
    save(small(PHOTO), "photos/a.png")
    for name, path in zip("ab", sorted(STYLES.iterdir()), strict=False):
        save(small(path), f"styles/{name}.png")
    tiny = settings(steps=3, batch=1, loss_size=48, adversarial=0)
    return ["train", "generator", "photos", "styles", "--device", "cpu", *tiny]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def logged(run):
    return {tag.removeprefix("loss/") for tag in EventAccumulator(f"{run}/logs").Reload().Tags()["scalars"]}


def test_a_killed_run_resumes_to_the_same_weights(cli, quick):
    arguments = [*quick, *settings(steps=8, adversarial=0.01, adversarial_every=3, aesthetic_every=2)]
    cli(*arguments, "-o", "whole")
    assert logged("whole") >= {"style", "local", "moments", "content", "adversarial", "critic", "aesthetic"}

    with subprocess.Popen([*COMMAND, *arguments, "-o", "cut", "--save-seconds", "0"]) as process:
        while process.poll() is None and not (list(Path("cut/sheets").glob("*2.jpg")) and list(Path("cut").glob(".*"))):
            time.sleep(0.001)  # until it is in the middle of a later save
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert "Resuming at step" in cli(*arguments, "-o", "cut").err
    assert load_checkpoint("cut", "generator").id == load_checkpoint("whole", "generator").id
    assert not list(Path("cut").glob(".*"))


def test_fine_tuning_starts_from_the_bundled_weights_and_refuses_changed_settings(cli, quick):
    Path("styles/bad.jpg").write_text("x")
    arguments = [*quick, "--from", "bundled", *settings(learning_rate=2e-5)]
    assert "bad.jpg" in cli(*arguments).err
    assert place_on("runs/generator/sheets/0000003.jpg", "styles/a.png", 384)[1] == 0  # each style begins a row
    record = load_checkpoint("runs/generator", "generator").trained_with
    assert record["content"] == presets.GENERATOR["bundled"].content != record["validation_content"]
    cli("stylize", PHOTO, STYLE, "-o", "before.png")
    cli("stylize", PHOTO, STYLE, "-o", "after.png", "--model", "runs/generator")
    assert 0 < difference("before.png", "after.png") < 15

    assert "content = " in cli(*arguments, *settings(content=9), code=1).err
    save(small(STYLE), "photos/new.png")
    assert "contents = 1 pictures" in cli(*arguments, code=1).err


def test_a_run_resumes_from_its_stored_recipe_when_the_preset_has_moved_on(cli, quick, monkeypatch):
    cli(*quick)
    path = Path("runs/generator/state.safetensors")
    state = load_checkpoint(path, "run")
    save_checkpoint(path, "run", state.tensors, {}, state.trained_with | {"step": 1}, half=False)
    monkeypatch.setitem(presets.GENERATOR, "bundled", replace(presets.GENERATOR["bundled"], content=7))
    assert "Resuming at step 1 of 3" in cli(*quick).err
    assert load_checkpoint(path, "run").trained_with == state.trained_with
    assert "holds a run with" in cli(*quick, "--preset", "collage", code=1).err


def test_fine_tuning_keeps_an_ablation_and_refuses_missing_tensors(cli, quick):
    cli(*quick, *settings(phase2="false", steps=1), "-o", "ablated")
    cli(*quick, "--from", "ablated", *settings(steps=1), "-o", "tuned")
    saved = load_checkpoint("tuned", "generator")
    assert saved.architecture["phase2"] is False
    del saved.tensors["merge.bias"]
    save_checkpoint(Path("cut.safetensors"), "generator", saved.tensors, saved.architecture, saved.trained_with)
    assert "cut.safetensors: has another architecture" in cli.refuses(*quick, "--from", "cut.safetensors", "-o", "x")


@pytest.mark.parametrize("shape", [(24, 16, 3, 3), (32, 8, 1, 1)])
def test_muon_steps_equally_far_in_every_direction(shape):
    weight = torch.zeros(shape, requires_grad=True)
    scales = torch.logspace(0, -1.5, shape[0]).view(-1, 1, 1, 1)
    weight.grad = scales * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    Muon([{"params": [weight], "lr": 1}], {}).step()
    lengths = torch.linalg.svdvals(weight.detach().flatten(1)) / (0.2 * max(weight.flatten(1).shape) ** 0.5)
    assert 0.6 < lengths.min() < lengths.max() < 1.25
    assert (weight * weight.grad).sum() < 0


@pytest.mark.parametrize("shape", [(24, 16, 3, 3), (32, 8, 1, 1)])
def test_muon_takes_the_steps_of_torchs_own(shape):
    kernel, matrix = torch.zeros(shape), torch.zeros(shape).flatten(1)
    ours = Muon([{"params": [kernel], "lr": 1}], {})
    theirs = torch.optim.Muon([matrix], 1, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    for gradient in torch.randn(3, *shape, generator=torch.Generator().manual_seed(0)):
        kernel.grad, matrix.grad = gradient, gradient.flatten(1)
        ours.step()
        theirs.step()
    assert (kernel.flatten(1) - matrix).norm() < 0.05 * matrix.norm()  # torch's are rounded to bfloat16


def test_every_part_can_be_switched_off(cli, quick):
    off = settings(codebook="false", phase1="false", phase2="false", phase3="false", local=0, moments=0, aesthetic=0)
    cli(*quick, *off, *settings(style_loss="classic"))
    assert not logged("runs/generator") & {"local", "moments", "aesthetic", "adversarial"}
    cli("stylize", "photos/a.png", OTHER_STYLE, "--model", "runs/generator", "-o", "out.png")
    assert mean_colour("out.png") == pytest.approx(mean_colour(OTHER_STYLE), abs=30)


def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(cli, quick, monkeypatch):
    forward = PainterJob.forward

    def failing(job, step):
        return {name: loss * (torch.nan if step == 2 else 1) for name, loss in forward(job, step).items()}

    monkeypatch.setattr(PainterJob, "forward", failing)
    assert "not finite at step 2" in cli(*quick, "--save-seconds", 0, code=1).err
    kept = load_checkpoint("runs/generator", "generator")
    assert kept.trained_with["step"] == 1
    assert all(tensor.isfinite().all() for tensor in kept.tensors.values())


def test_two_processes_train_one_network(cli, quick):
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
    ]
    arguments = [*quick, *settings(adversarial=0.01, adversarial_every=2)]
    done = subprocess.run([*torchrun, *COMMAND[1:], *arguments, "-o", "two"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "leaked" not in done.stderr  # as Triton says at exit, if its objects are frozen
    assert load_checkpoint("two", "generator").trained_with["processes"] == 2
    assert "processes = 2" in cli(*arguments, "-o", "two", code=1).err


def test_the_full_preset_trains_and_stylizes(cli, quick):
    cli(*quick, "--preset", "full", *settings(steps=1, widths="16,16,16,16"))
    cli("stylize", "photos/a.png", "styles/a.png", "--model", "runs/generator", "--codebook", "runs/generator")
    assert pixels("a__a.png").shape == (80, 96, 3)
    assert "another encoder" in cli.refuses("stylize", PHOTO, STYLE, "--codebook", "runs/generator")


@pytest.mark.parametrize("change", ["steps=0", "style_loss=x"])
def test_a_bad_setting_gets_one_line(cli, quick, change):
    assert "--set" in cli.refuses(*quick, "--set", change)


def test_the_encoder_learns(cli):
    figures = cli("train", "encoder", PHOTOS, STYLES, *settings(steps=60, batch=2, side=48), "--json").json
    assert figures["relu2_2_error"] < 0.9  # predicting the mean gives about 1
    cli("build-codebook", STYLES, "--model", "runs/encoder/encoder.safetensors")


@pytest.mark.parametrize("preset", ["tad66k", "bundled"])
def test_the_scorer_learns_from_tad66ks_layout(cli, preset):
    rows = {"train": ["image,score"], "test": ["image,score"]}
    for index in range(30):
        save(ImageEnhance.Contrast(small(PHOTO)).enhance(index / 25), f"pictures/{index}.png")
        rows["train" if index % 5 else "test"].append(f"{index}.png,{2 + index / 5}")
    for split, lines in rows.items():
        Path(f"{split}.csv").write_text("\n".join(lines))
    arguments = ["--images", "pictures", "--preset", preset, *settings(steps=30, batch=8), "--json"]
    assert cli("train", "scorer", ".", *arguments).json["test_spearman"] > 0.8
    low, high = cli("score", "pictures/5.png", "pictures/25.png", "--scorer", "runs/scorer", "--json").json
    assert low["score"] < high["score"]
    assert Path("runs/scorer/sheets/0000030.jpg").exists()


def test_a_classifier_keeps_prolific_artists_and_judges(cli):
    for artist, source, count in (("ann-a", PHOTO, 31), ("bob-b", STYLE, 31), ("cy-c", STYLE, 30)):
        for index in range(count):
            save(small(source, (60 + index, 80)), f"wikiart/Movement/{artist}_{index}.png")
    shutil.copytree(PHOTOS, "coco")
    assert cli("train", "classifier", "wikiart", *settings(steps=30), "--json").json == {"validation_accuracy": 1}
    cli("train", "classifier", "wikiart", "--preset", "paper", *settings(steps=1, batch=2), "-o", "paper")
    for run in ("paper", "runs/classifier"):
        report = cli("deceive", "--styles", 2, "--contents", 1, "--classifier", run, "--json").json
        assert list(report["per_artist"]) == ["ann-a", "bob-b"]
    assert report["controls"]["styles"] == 1
