"""The losses, as stateless functions of `[B,C,H,W]` features. Each gives one value for each picture."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models.layers import normalised, rows
from aesstyler_cli.models.usaesa import attend, restyled, sampled

STYLE_LAYERS = {
    16: ("relu1_2", "relu2_2", "relu3_3", "relu4_3"),
    19: ("relu1_2", "relu2_2", "relu3_4", "relu4_4"),
}
CONTENT_LAYER = "relu4_1"


def gram(features: Tensor) -> Tensor:
    """`G = FFᵀ / (HW)`, so that pictures of different sizes compare."""
    positions = rows(features)
    if positions.dtype == torch.half:  # the sum would overflow
        positions = positions.float()
    scaled = positions * positions.shape[1] ** -0.5
    product = scaled.mT @ scaled
    return product.to(torch.promote_types(product.dtype, torch.float32))


class StyleLosses(NamedTuple):
    """`lower ≤ classic ≤ upper`, where features are not negative, as after a ReLU."""

    classic: Tensor  # ‖Gs - Gp‖² / N
    lower: Tensor  # (‖Gs‖ - ‖Gp‖)² / N
    upper: Tensor  # (‖Gs‖² + ‖Gp‖²) / N

    def balanced(self, detach: bool = False) -> Tensor:
        """`classic / upper`, where 0/0 is 0."""
        upper = self.upper.detach() if detach else self.upper
        return self.classic / torch.where(upper > 0, upper, 1)


def style_loss_bounds(features: Tensor, style_gram: Tensor) -> StyleLosses:
    """The classic loss and its bounds (Cheng et al., CVPR 2021). `N` is the result's height times width."""
    result_gram, n = gram(features), features[0, 0].numel()
    classic, result, style = (
        g.square().sum((1, 2)) / n for g in (result_gram - style_gram, result_gram, style_gram)
    )
    return StyleLosses(classic, (result.sqrt() - style.sqrt()).square(), result + style)


def balanced_style_loss(result: Tensor, style: Tensor, detach: bool = False) -> Tensor:
    """The style-aware normalised loss at one layer: a value from 0 to 1 for each picture.

    `result` and `style` are `[B,C,H,W]` features from after a ReLU. Their sizes may differ, and one style
    may serve a whole batch. `detach` keeps the gradient out of the denominator.
    """
    return style_loss_bounds(result, gram(style)).balanced(detach)


def content_loss(result: Tensor, content: Tensor) -> Tensor:
    return (normalised(result) - normalised(content)).square().mean((1, 2, 3))


def local_feature_loss(result: Tensor, content: Tensor, style: Tensor) -> Tensor:
    """AdaAttN's: the distance to phase 3 without learned weights. It is balanced as the style loss is."""
    with torch.no_grad():
        content = normalised(content)
        queries, keys = (
            F.normalize(rows(content), dim=2),
            F.normalize(sampled(normalised(style), 4096), dim=2),
        )
        target = restyled(content, attend(queries, keys, sampled(style, 4096), 20))
    result = result.float()
    return (result - target).square().mean((1, 2, 3)) / (result.square() + target.square()).mean((1, 2, 3))


def nearest_feature_loss(result: Tensor, style: Tensor, most: int = 1024) -> Tensor:
    """How far each of the result's features is from the style's nearest one, and the reverse, in cosines.

    A Gram matrix is satisfied by marks that are right on average; this asks for each to be right.
    """
    centre = style.mean((2, 3), keepdim=True)
    ours, theirs = (F.normalize(sampled(x - centre, most), dim=2) for x in (result, style))
    distance = 1 - (ours @ theirs.mT).float()
    return (distance.min(2).values.mean(1) + distance.min(1).values.mean(1)) / 2
