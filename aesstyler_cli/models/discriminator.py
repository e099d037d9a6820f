"""The paper's discriminator, which tells artworks from results, and WGAN-GP's loss for it."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

_SIDE = 256  # the least that its seven convolutions can take
_PENALTY = 10  # λ of Gulrajani et al. 2017
_DRIFT = 1e-3  # keeps the outputs near 0 (Karras et al. 2018)


class Discriminator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise((3, 32, 64, 128, 256, 512, 1024)):
            layers += [nn.Conv2d(inputs, outputs, 4, 2, 1), nn.InstanceNorm2d(outputs), nn.LeakyReLU(0.2)]
        self.layers = nn.Sequential(*layers, nn.Conv2d(1024, 1, 4))

    def forward(self, picture: Tensor) -> Tensor:
        """From `[B,3,H,W]` to `[B]`. Smaller crops are tiled, which keeps the size of their marks."""
        if (side := min(picture.shape[2:])) < _SIDE:
            repeats = math.ceil(_SIDE / side)
            picture = picture.repeat(1, 1, repeats, repeats)[..., :_SIDE, :_SIDE]
        return self.layers(2 * picture - 1).float().mean((1, 2, 3))


def critic_loss(discriminator: Discriminator, artworks: Tensor, results: Tensor) -> Tensor:
    """Gulrajani et al. 2017: the Wasserstein estimate, the gradient penalty, and a small pull towards 0."""
    between = torch.lerp(artworks, results, torch.rand(len(results), 1, 1, 1, device=results.device))
    between.requires_grad_()
    (slope,) = torch.autograd.grad(discriminator(between).sum(), between, create_graph=True)
    real, fake = discriminator(torch.cat([artworks, results])).chunk(2)
    penalty = (slope.flatten(1).norm(dim=1) - 1).square()
    return (fake - real + _PENALTY * penalty + _DRIFT * real.square()).mean()
