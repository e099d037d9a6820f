"""Descent on the training loss, for one picture: what the decoder approximates in a single step."""

from collections.abc import Callable, Iterable
from dataclasses import asdict

import torch
from torch import Tensor

from aesstyler_cli.models.colour import map_colours
from aesstyler_cli.models.layers import resized
from aesstyler_cli.models.painter.loss_weights import LossWeights
from aesstyler_cli.models.painter.objective import LossTargets, loss_terms
from aesstyler_cli.models.painter.underpainting import StyleColours

LossNetwork = Callable[[Tensor], list[Tensor]]

_RATE = 0.05  # in deviations of the style's colours
_OCTAVES = 3  # the change is a pyramid, which moves whole strokes as readily as single pixels


@torch.enable_grad()
def descend(
    start: Tensor,
    network: LossNetwork,
    targets: LossTargets,
    palette: StyleColours,
    steps: int,
    track: Callable[[range], Iterable[int]],
) -> Tensor:
    """The picture changes along the style's colour axes alone."""
    height, width = start.shape[2:]
    bands = [start.new_zeros(1, 3, height >> n, width >> n, requires_grad=True) for n in range(_OCTAVES)]

    def picture() -> Tensor:
        change = bands[-1]
        for band in bands[-2::-1]:
            change = band + resized(change, band.shape[2:])
        return start + map_colours(change, palette.colouring)

    optimiser, weights = torch.optim.Adam(bands, betas=(0.7, 0.9)), asdict(LossWeights())
    for step in track(range(steps)):
        optimiser.zero_grad()
        result = picture()
        terms = loss_terms(network(result), result, targets)
        torch.stack([weights[name] * term for name, term in terms.items()]).sum().backward()
        settings = optimiser.param_groups[0]
        if step == 0:  # Adam would otherwise move calm places as far as busy ones, which shows as noise
            assert bands[1].grad is not None
            settings["eps"] = bands[1].grad.square().mean().sqrt().item() + 1e-12
        settings["lr"] = _RATE * min(1, 2 * (1 - step / steps))
        optimiser.step()
    return picture().detach()
