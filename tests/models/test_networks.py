import pytest
import torch
from helpers import PHOTO, PHOTOS, STYLE, difference

from aesstyler_cli import Stylizer
from aesstyler_cli.engine.backbones import load_vgg, pretrained
from aesstyler_cli.models.collage import bands, patches
from aesstyler_cli.models.colour import colour_stats
from aesstyler_cli.models.layers import imagenet_normalise, pooled
from aesstyler_cli.models.tanet_conversion import from_imagenet


def test_the_five_taps_have_the_stated_shapes(scorer):
    shapes = [tuple(tap.shape[1:]) for tap in scorer.tanet.apnet(torch.rand(1, 3, 224, 224))]
    assert shapes == [(32, 28, 28), (64, 14, 14), (96, 14, 14), (160, 7, 7), (320, 7, 7)]


def test_a_score_does_not_depend_on_its_batch(scorer):
    paths = sorted(PHOTOS.iterdir())
    alone = {path: scorer.score(path) for path in paths}
    assert len(set(alone.values())) == len(paths)
    assert dict(scorer.score_all(paths[::-1])) == pytest.approx(alone, abs=1e-6)


def test_imported_backbones_compute_what_their_originals_do(hub):
    import timm

    picture = torch.rand(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    with pretrained("mobilenetv2") as mobilenet, pretrained("resnet18") as resnet, torch.no_grad():
        tanet = from_imagenet(mobilenet, resnet)
        first, second = timm.create_model("mobilenetv2_100").eval(), timm.create_model("resnet18").eval()
        first.load_state_dict(mobilenet)
        second.load_state_dict(resnet)
        last_tap = first.blocks(first.bn1(first.conv_stem(imagenet_normalise(picture))))
        torch.testing.assert_close(tanet.apnet(picture)[-1], last_tap, atol=2e-3, rtol=0)
        pooled = second.forward_features(imagenet_normalise(picture)).mean((2, 3))
        torch.testing.assert_close(tanet.resnet(picture), pooled, atol=1e-3, rtol=0)


def test_vgg19_has_torchvisions_layers(tmp_path):
    from torchvision.models.vgg import cfgs, make_layers

    layers, picture = make_layers(cfgs["E"]), torch.rand(1, 3, 32, 32)
    torch.save(layers.state_dict(prefix="features."), tmp_path / "vgg19.pth")
    ours = load_vgg(19, tmp_path / "vgg19.pth")(picture, ["relu4_4"])["relu4_4"]
    torch.testing.assert_close(ours, layers[:27](imagenet_normalise(picture)))


def test_continued_patches_are_an_exact_copy():
    picture = torch.rand(1, 3, 96, 128)
    extracted = patches.extract_patches(picture, torch.zeros(12, 16, 4), None)
    choice = torch.arange(12 * 16).view(12, 16)[2:9, 3:11]
    torch.testing.assert_close(patches.overlap_add(choice, extracted), picture[..., 16:72, 24:88])


@pytest.mark.parametrize("phase", ["phase1", "phase2", "decoder"])
def test_every_phase_lies_on_the_path_to_the_picture(stylizer, phase):
    damaged = Stylizer(device="cpu")
    for parameter in getattr(damaged.generator, phase).parameters():
        parameter.normal_(std=0.3, generator=torch.Generator().manual_seed(0))
    assert difference(damaged.stylize(PHOTO, STYLE), stylizer.stylize(PHOTO, STYLE)) > 0.5


def test_the_equaliser_moves_each_octave_to_the_styles_contrast():
    style = 0.5 + 0.2 * torch.randn(1, 3, 96, 130, generator=torch.Generator().manual_seed(0))
    equaliser, wanted = bands.Equaliser(), bands.spectrum(style, colour_stats(style), None)
    torch.testing.assert_close(equaliser(style, wanted, None), style)
    equaliser.reach.data.fill_(0.25)
    faded = 0.5 + 0.6 * (style - 0.5)
    assert equaliser(faded, wanted, None).std().item() == pytest.approx(0.2, rel=0.02)
    flat = torch.full((1, 3, 7, 1), 0.3)
    torch.testing.assert_close(equaliser(flat, wanted, None), flat)


def test_the_equaliser_reads_only_what_is_visible():
    marks = 0.5 + 0.1 * torch.randn(1, 3, 128, 256, generator=torch.Generator().manual_seed(0))
    opacity = (torch.arange(256) < 64).float().expand(1, 1, 128, 256)
    cut_out = torch.lerp(torch.full_like(marks, 0.5), marks, opacity)
    equaliser = bands.Equaliser()
    as_style = equaliser(marks, bands.spectrum(cut_out, colour_stats(cut_out, opacity), opacity), None)
    as_photo = equaliser(cut_out, bands.spectrum(marks, colour_stats(marks), None), opacity)[..., :64]
    assert [as_style.std().item(), as_photo.std().item()] == pytest.approx([0.1, 0.1], rel=0.03)


@pytest.mark.parametrize("side", [2, 4, 8])
def test_pooling_is_torchs(side):
    picture = torch.rand(2, 3, 37, 50, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(pooled(picture, side), torch.nn.functional.avg_pool2d(picture, side))
