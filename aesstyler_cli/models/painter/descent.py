"""Descent on the training loss, for one picture: what the decoder approximates in a single step."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial

import torch
from torch import Tensor
from torch.optim.adam import adam

from aesstyler_cli.models.colour import map_colours
from aesstyler_cli.models.layers import resized
from aesstyler_cli.models.painter.loss_weights import LossWeights
from aesstyler_cli.models.painter.objective import LossTargets, loss_terms
from aesstyler_cli.models.painter.underpainting import StyleColours

LossNetwork = Callable[[Tensor], list[Tensor]]

_RATE = 0.05  # in deviations of the style's colours
_OCTAVES = 3  # the change is a pyramid, which moves whole strokes as readily as single pixels
# The function, since the class imports torch's compiler, which takes longer than a whole painting.
_adam = partial(adam, beta1=0.7, beta2=0.9, amsgrad=False, weight_decay=0, maximize=False)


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

    weights, floor, counts = asdict(LossWeights()), 0.0, [torch.zeros(()) for _ in bands]
    means, squares = ([torch.zeros_like(band) for band in bands] for _ in range(2))
    for step in track(range(steps)):
        result = picture()
        terms = loss_terms(network(result), result, targets)
        loss = torch.stack([weights[name] * term for name, term in terms.items()]).sum()
        gradients = list(torch.autograd.grad(loss, bands))
        if step == 0:  # Adam would otherwise move calm places as far as busy ones, which shows as noise
            floor = gradients[1].square().mean().sqrt().item() + 1e-12
        with torch.no_grad():
            _adam(bands, gradients, means, squares, [], counts, lr=_RATE * min(1, 2 * (1 - step / steps)), eps=floor)
    return picture().detach()
