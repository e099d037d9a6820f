"""Muon (Jordan et al. 2024) for convolutions. `torch.optim.Muon` takes only matrices."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn


def parameter_groups(network: nn.Module, hidden: Iterable[Tensor], rate: float) -> list[dict[str, Any]]:
    """The loop's groups: the convolution kernels among `hidden` for Muon, unless its rate is 0, and the rest."""
    kernels = dict.fromkeys(weight for weight in hidden if weight.ndim == 4 and rate)
    rest = {"params": [weight for weight in network.parameters() if weight.requires_grad and weight not in kernels]}
    return [rest, {"params": list(kernels), "lr": rate, "muon": True}] if kernels else [rest]


def _whitening(squares: Tensor) -> Tensor:
    """For a stack of `XXᵀ`: each `W` that brings every singular value of `WX` near 1.

    These are five Newton-Schulz steps, taken on the small square instead of the wide `X`.
    """
    identity = torch.eye(squares.shape[1], device=squares.device)
    scale = (squares * identity).sum((1, 2), keepdim=True) + 1e-24
    squares, whitening = squares / scale, identity * scale.rsqrt()
    for _ in range(5):
        step = torch.baddbmm(squares, squares, squares, beta=-4.775, alpha=2.0315).add_(identity, alpha=3.4445)
        squares, whitening = step @ squares @ step, step @ whitening
    return whitening


class Muon(torch.optim.Optimizer):
    """Steps equally far in every direction of a layer's momentum. Its rate is on AdamW's scale."""

    def _ahead(self, weight: Tensor, gradient: Tensor) -> Tensor:
        state = self.state[weight]
        if not state:
            state["momentum"] = torch.zeros_like(weight)
        return gradient.lerp(state["momentum"].lerp_(gradient, 0.1), 0.9).permute(0, 2, 3, 1).flatten(1)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for _, alike in groupby(sorted(group["params"], key=len), len):
                moves = {weight: self._ahead(weight, weight.grad) for weight in alike}
                whitenings = _whitening(torch.stack([move @ move.T for move in moves.values()]))
                for (weight, move), whitening in zip(moves.items(), whitenings, strict=True):
                    last = weight.permute(0, 2, 3, 1)  # as it lies in memory
                    last.sub_((whitening @ move).view(last.shape), alpha=group["lr"] * 0.2 * max(move.shape) ** 0.5)
