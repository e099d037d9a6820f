import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aesstyler_cli import balanced_style_loss
from aesstyler_cli.models import losses
from aesstyler_cli.models.discriminator import Discriminator
from aesstyler_cli.models.layers import statistics


@st.composite
def features(draw):
    generator = torch.Generator().manual_seed(draw(st.integers(0, 999)))
    shape = (3, 6, draw(st.integers(1, 9)), draw(st.integers(2, 9)))
    return torch.randn(shape, generator=generator, dtype=torch.double).relu() * draw(st.sampled_from([0, 1e-3, 1, 1e3]))


@given(features(), features())
def test_the_classic_loss_lies_within_its_bounds_and_the_balanced_within_0_and_1(result, style):
    bounds = losses.style_loss_bounds(losses.gram(result), losses.gram(style), result[0, 0].numel())
    assert (bounds.lower <= bounds.classic * (1 + 1e-9)).all()
    assert (bounds.classic <= bounds.upper * (1 + 1e-9)).all()
    assert ((bounds.balanced() >= 0) & (bounds.balanced() <= 1 + 1e-9)).all()


@given(features(), features())
def test_the_balanced_loss_ignores_batch_order_and_common_scale(result, style):
    together = balanced_style_loss(result, style)
    torch.testing.assert_close(
        together, torch.cat([*map(balanced_style_loss, result.split(1), style.split(1), strict=True)])
    )
    torch.testing.assert_close(together, balanced_style_loss(result.flip(0), style.flip(0)).flip(0))
    torch.testing.assert_close(together, balanced_style_loss(7 * result, 7 * style))


def test_values_worked_out_by_hand():
    result, style = torch.full((1, 1, 2, 2), 2.0), torch.ones(1, 1, 3, 5)  # Gram matrices 4 and 1; N is 4
    assert [
        x.item() for x in losses.style_loss_bounds(losses.gram(result), losses.gram(style), result[0, 0].numel())
    ] == [9 / 4, 9 / 4, 17 / 4]
    assert balanced_style_loss(result, style).item() == pytest.approx(9 / 17)


def test_nothing_against_nothing_is_0_with_a_finite_gradient():
    result = torch.zeros(1, 2, 3, 3, requires_grad=True)
    loss = balanced_style_loss(result, torch.zeros(1, 2, 3, 3))
    loss.backward()
    assert loss == 0
    assert result.grad.isfinite().all()


def test_half_precision_does_not_overflow():
    result, style = torch.full((1, 2, 64, 64), 200.0), torch.full((1, 2, 64, 64), 100.0)
    assert balanced_style_loss(result.half(), style.half()).item() == pytest.approx(9 / 17)


def test_feature_losses_prefer_the_right_features():
    torch.manual_seed(0)
    style, other = torch.rand(2, 1, 32, 8, 8)
    picture = torch.rand(1, 3, 64, 64)
    assert losses.colour_loss(picture.flip(3), picture) == 0 < losses.colour_loss(picture / 2 + 0.25, picture)
    shuffled, same, flat = (losses.gram_moments(x, losses.gram(x)) for x in (style.flip(3), style, style / 2 + 0.25))
    torch.testing.assert_close(same, statistics([style]))
    assert losses.moment_loss(shuffled, same) < 1e-5 < losses.moment_loss(flat, same)
    assert losses.content_loss(3 * style + 1, style) < 1e-5 < losses.content_loss(other, style)
    assert losses.local_feature_loss(style, style, style) < losses.local_feature_loss(other, style, style) / 3


def test_the_discriminator_is_the_stated_one_and_takes_small_crops():
    network = Discriminator()
    widths = [layer.out_channels for layer in network.layers if isinstance(layer, torch.nn.Conv2d)]
    assert widths == [32, 64, 128, 256, 512, 1024, 1]
    assert network(torch.rand(2, 3, 100, 100)).shape == (2,)
