"""The losses, as stateless functions of `[B,C,H,W]` features. Each gives one value for each picture."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models.layers import instance_norm, sampled, to_tokens
from aesstyler_cli.models.usaesa import attend, restyled

STYLE_LAYERS = {
    16: ("relu1_2", "relu2_2", "relu3_3", "relu4_3"),
    19: ("relu1_2", "relu2_2", "relu3_4", "relu4_4"),
}
CONTENT_LAYER = "relu4_1"


def gram(features: Tensor) -> Tensor:
    """`G = FFᵀ / (HW)`, so that pictures of different sizes compare."""
    positions = to_tokens(features)
    in_bfloat16 = positions.dtype == torch.bfloat16  # it has the range for this sum, which float16 lacks
    wide = torch.promote_types(positions.dtype, torch.float32)
    with torch.autocast(positions.device.type, enabled=False):
        positions = positions if in_bfloat16 else positions.to(wide)
        return (positions.mT @ positions).to(wide) / positions.shape[1]


class StyleLosses(NamedTuple):
    """`lower ≤ classic ≤ upper`, where features are not negative, as after a ReLU."""

    classic: Tensor  # ‖Gs - Gp‖² / N
    lower: Tensor  # (‖Gs‖ - ‖Gp‖)² / N
    upper: Tensor  # (‖Gs‖² + ‖Gp‖²) / N

    def balanced(self, detach: bool = False) -> Tensor:
        """`classic / upper`, where 0/0 is 0."""
        upper = self.upper.detach() if detach else self.upper
        return self.classic / torch.where(upper > 0, upper, 1)


def style_loss_bounds(result_gram: Tensor, style_gram: Tensor, n: int = 1) -> StyleLosses:
    """The classic loss and its bounds (Cheng et al., CVPR 2021). `n`, the result's area, cancels in the balance."""
    classic, result, style = (g.square().sum((1, 2)) / n for g in (result_gram - style_gram, result_gram, style_gram))
    return StyleLosses(classic, (result.sqrt() - style.sqrt()).square(), result + style)


def balanced_style_loss(result: Tensor, style: Tensor, detach: bool = False) -> Tensor:
    """The style-aware normalised loss at one layer: a value from 0 to 1 for each picture.

    `result` and `style` are `[B,C,H,W]` features from after a ReLU. Their sizes may differ, and one style
    may serve a whole batch. `detach` keeps the gradient out of the denominator.
    """
    return style_loss_bounds(gram(result), gram(style)).balanced(detach)


def gram_loss(result_gram: Tensor, style_gram: Tensor) -> Tensor:
    """The usual Gram loss at one layer: the mean squared difference, in which every layer counts alike."""
    return (result_gram - style_gram).square().mean((1, 2))


def content_loss(result: Tensor, content: Tensor) -> Tensor:
    return (instance_norm(result) - instance_norm(content)).square().mean((1, 2, 3))


def local_feature_loss(result: Tensor, content: Tensor, style: Tensor) -> Tensor:
    """AdaAttN's: the distance to phase 3 without learned weights. It is balanced as the style loss is."""
    with torch.no_grad():
        content = instance_norm(content)
        queries, keys = (
            F.normalize(to_tokens(content), dim=2),
            F.normalize(sampled(instance_norm(style), 4096), dim=2),
        )
        target = restyled(content, attend(queries, keys, sampled(style, 4096), 20))
    result = result.float()
    return (result - target).square().mean((1, 2, 3)) / (result.square() + target.square()).mean((1, 2, 3))


def gram_moments(features: Tensor, matrix: Tensor) -> Tensor:
    """Each channel's mean and deviation. Taking the squares from the Gram matrix saves a fifth of a training step."""
    mean = features.sum((2, 3)).float() / features[0, 0].numel()
    return torch.cat([mean, ((matrix.diagonal(0, 1, 2) - mean.square()).clamp(min=0) + 1e-5).sqrt()], 1)


def moment_loss(result: Tensor, style: Tensor) -> Tensor:
    """AdaAttN's global loss, on channels' means and deviations, as a share of the style's own.

    Both are rows from `gram_moments`. Their square roots let weak channels count beside strong ones.
    """
    result, style = (result + 1e-3).sqrt(), (style + 1e-3).sqrt()
    return (result - style).norm(dim=1) / style.norm(dim=1)


def _sorted_colours(picture: Tensor) -> Tensor:
    """A picture's colours, sorted along seven directions: red, green, blue, grey and three hues."""
    directions = picture.new_tensor([*torch.eye(3).tolist(), [1, 1, 1], [1, 1, -2], [1, -2, 1], [-2, 1, 1]])
    pixels = picture.flatten(2)
    return (F.normalize(directions, dim=1)[:, :, None] * pixels[:, None]).sum(2).sort(2).values


def sliced_distance(result: Tensor, style: Tensor, floor: float) -> Tensor:
    """The sliced Wasserstein distance between the colours of two pictures, in the style's deviations."""
    ours, theirs = _sorted_colours(result), _sorted_colours(style)
    theirs = F.interpolate(theirs, ours.shape[2], mode="nearest-exact")
    return ((ours - theirs).abs().mean(2) / (theirs.std(2) + floor)).mean(1)


def colour_loss(result: Tensor, style: Tensor) -> Tensor:
    """For pictures of any sizes. VGG hardly notices when a result turns grey."""
    ours, theirs = (F.interpolate(picture, (64, 64), mode="nearest") for picture in (result, style))
    return sliced_distance(ours, theirs, floor=0.03)
