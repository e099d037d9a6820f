"""Optimising one painting's pixels, for those who will wait."""

import torch
from torch import Tensor

from aesstyler_cli.models import losses
from aesstyler_cli.models.layers import for_tanet, resized
from aesstyler_cli.models.painting import Request

_SCALE = 0.6  # of the size at which the losses look, and at which the change is made
_RATE = 0.01  # Adam's: a pixel moves by about 2.5 levels a step
_CONTENT, _AESTHETIC = 0.5, 0.5  # the losses' weights, beside 1 for each layer of the style loss


@torch.enable_grad()
def refine(painting: Tensor, photo: Tensor, style: Tensor, request: Request) -> Tensor:
    """Lower the balanced loss and raise the aesthetic score, while the content loss holds the photo's forms."""
    vgg, tanet = request.vgg, request.tanet
    assert vgg and tanet
    start, photo, style = (
        resized(x, tuple(max(32, round(side * _SCALE)) for side in x.shape[2:])) for x in (painting, photo, style)
    )
    layers = losses.STYLE_LAYERS[16]
    with request.precision():
        grams = {layer: losses.gram(features) for layer, features in vgg(style, layers).items()}
        content = vgg(photo, [losses.CONTENT_LAYER])[losses.CONTENT_LAYER]
    change = torch.zeros_like(start, requires_grad=True)
    optimiser = torch.optim.Adam([change], _RATE)
    for _ in request.track(range(request.refine)):
        with request.precision():
            picture = (start + change).clamp(0, 1)
            features = vgg(picture, (*layers, losses.CONTENT_LAYER))
            loss = _CONTENT * losses.content_loss(features[losses.CONTENT_LAYER], content)
            loss = loss - _AESTHETIC * tanet(for_tanet(picture))
            for layer, gram in grams.items():
                loss = loss + losses.style_loss_bounds(losses.gram(features[layer]), gram).balanced()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return painting + resized(change.detach(), painting.shape[2:])
