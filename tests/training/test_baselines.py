"""The small versions of AdaIN, Magenta, the linear transform and SANet."""

from pathlib import Path

import pytest
import torch
from helpers import PHOTO, STYLE, difference, pixels, save, small
from PIL import Image

from aesstyler_cli.io.checkpoints import load_checkpoint
from aesstyler_cli.models.baselines.generator import BaselineGenerator
from aesstyler_cli.models.baselines.transforms import TRANSFORMS
from aesstyler_cli.models.layers import moments
from aesstyler_cli.models.painting import Memo
from aesstyler_cli.training import baseline, painting


def features(seed, *shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(seed))


def transformed(transform, content, style, shared=None):
    return transform(content, transform.condition(style), Memo() if shared is None else shared)


def test_adain_gives_the_content_the_styles_moments():
    content, style = features(0, 2, 8, 12, 10), 3 * features(1, 2, 8, 7, 9) ** 4
    result = transformed(TRANSFORMS["adain"](8), content, style)
    torch.testing.assert_close(moments(result), moments(style), atol=1e-3, rtol=0)


@pytest.mark.parametrize("method", TRANSFORMS)
def test_each_picture_of_a_batch_takes_its_own_style(method):
    transform, contents, styles = TRANSFORMS[method](8), features(0, 2, 8, 12, 10), features(1, 2, 8, 7, 9)
    styles[1] *= 3
    together = transformed(transform, contents, styles)[1:]
    torch.testing.assert_close(together, transformed(transform, contents[1:], styles[1:]), atol=1e-4, rtol=0)
    assert (together - transformed(transform, contents[1:], styles[:1])).abs().mean() > 0.05


@pytest.mark.parametrize("method", TRANSFORMS)
def test_a_part_is_transformed_as_it_is_in_the_whole(method):
    transform, content, style, shared = (
        TRANSFORMS[method](8),
        features(0, 1, 8, 12, 10),
        features(1, 1, 8, 7, 9),
        Memo(),
    )
    content[:, :, 6:] *= 4
    whole = transformed(transform, content, style, shared)
    part = transformed(transform, content[:, :, :6], style, shared)
    torch.testing.assert_close(part[:, :, :5], whole[:, :, :5], atol=1e-4, rtol=0)


@torch.no_grad()
def test_a_styles_transparent_part_does_not_count():
    generator = BaselineGenerator(BaselineGenerator.Architecture(method="adain", widths=(4, 4, 4)))
    style, opacity = features(0, 1, 3, 32, 96), torch.zeros(1, 1, 32, 96)
    opacity[..., :32] = 1
    other = style.clone()
    other[..., 64:] = 0
    assert torch.equal(generator.prepare(style, opacity)[0], generator.prepare(other, opacity)[0])
    assert not torch.equal(generator.prepare(style, None)[0], generator.prepare(other, None)[0])


@pytest.fixture
def train(cli, tiny_networks, monkeypatch):
    """The arguments of a run that takes a second or two."""
    monkeypatch.setattr(painting, "_SHEET_SIDE", 64)
    save(small(PHOTO), "photos/a.png")
    save(small(STYLE), "styles/a.png")

    def arguments(*more, **settings):
        settings = {"steps": 2, "identity_steps": 1, "batch": 2, "loss_size": 32, "crops": 2} | settings
        changes = [part for name, value in settings.items() for part in ("--set", f"{name}={value}")]
        return ["train", "generator", "photos", "styles", "--device", "cpu", *changes, *more]

    return arguments


@pytest.mark.parametrize("method", TRANSFORMS)
def test_each_preset_trains_and_paints(cli, train, method):
    cli(*train("--preset", method, "-o", "run"))
    assert load_checkpoint("run", "generator").architecture["method"] == method
    save(small(PHOTO, (61, 43)), "odd.png")
    cli("stylize", "odd.png", "styles/a.png", "--model", "run", "-o", "out.png")
    assert pixels("out.png").shape == (43, 61, 3)
    assert difference("out.png", "odd.png") > 10


def test_the_controls_work_or_are_refused(cli, train):
    cli(*train("--preset", "sanet", "-o", "run"))
    paint = ["stylize", "photos/a.png", "styles/a.png", "--model", "run"]
    mask = Image.new("L", (96, 80))
    mask.paste(255, (48, 0, 96, 80))
    cli(*paint, "-o", "whole.png")
    cli(*paint, "-o", "half.png", "--strength", 0.5)
    cli(*paint, "-o", "masked.png", "--mask", save(mask, "mask.png"))
    assert difference("half.png", "photos/a.png") == pytest.approx(difference("whole.png", "photos/a.png") / 2, abs=1)
    assert (pixels("masked.png")[:, :24] == pixels("photos/a.png")[:, :24]).all()
    assert (pixels("masked.png")[:, 72:] == pixels("whole.png")[:, 72:]).all()
    assert "sanet model cannot refine" in cli.refuses(*paint, "--refine", 1)
    assert "strength above 1" in cli.refuses(*paint, "--strength", 1.5)
    assert "no aesthetic enhancement" in cli.refuses("enhancement", "styles", "--model", "run")


def test_runs_share_a_warm_start_and_differ_by_their_loss(cli, train):
    cli(*train("--preset", "adain", "-o", "warm", identity_steps=2, widths="8,8,8"))
    for loss in ("classic", "balanced"):
        arguments = train(
            "--preset", "linear", "--from", "warm", "-o", loss, "--json", identity_steps=0, style_loss=loss
        )
        assert set(cli(*arguments).json) == {loss, "content", "colour"}
    warm, classic, balanced = (load_checkpoint(run, "generator") for run in ("warm", "classic", "balanced"))
    assert classic.id != balanced.id
    assert (classic.tensors["decoder.0.0.weight"] - warm.tensors["decoder.0.0.weight"]).abs().max() < 0.02
    cli(*train("--from", "classic", "-o", "tuned"))
    assert load_checkpoint("tuned", "generator").architecture == classic.architecture
    assert "another architecture" in cli.refuses(*train("--preset", "adain", "--from", "bundled", "-o", "x"))


def test_a_stopped_run_resumes_to_the_same_weights(cli, train, monkeypatch):
    arguments, forward = train("--preset", "magenta", steps=3), baseline.BaselineJob.forward
    cli(*arguments, "-o", "whole")

    def failing(job, step):
        return {name: loss * (torch.nan if step == 2 else 1) for name, loss in forward(job, step).items()}

    with monkeypatch.context() as patch:
        patch.setattr(baseline.BaselineJob, "forward", failing)
        cli(*arguments, "-o", "cut", "--save-seconds", 0, code=1)
    assert "Resuming at step 1" in cli(*arguments, "-o", "cut").err
    assert load_checkpoint("cut", "generator").id == load_checkpoint("whole", "generator").id


@pytest.mark.parametrize("change", ["method=x", "encoder=slim", "widths=8,8", "loss_size=34", "crops=0"])
def test_a_bad_setting_gets_one_line(cli, train, change):
    assert change.partition("=")[0] in cli.refuses(*train("--preset", "adain", "--set", change))
    assert not Path("runs").exists()
