"""Muon (Jordan et al. 2024) for convolutions.

`torch.optim.Muon` takes the same steps, but only for matrices, and always in bfloat16. On a processor that has to
emulate bfloat16, as one with AVX2 alone does, its step is over twenty times as slow as this one.
"""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315  # Jordan's quintic, which lifts small singular values as steeply as it can
_ITERATIONS = 5
_ADAMW_RMS = 0.2  # the usual size of AdamW's update; matching it lets the two share a scale of rates


def parameter_groups(network: nn.Module, hidden: Iterable[Tensor], rate: float) -> list[dict[str, Any]]:
    """The loop's groups: the convolution kernels among `hidden` for Muon, unless its rate is 0, and the rest."""
    kernels = dict.fromkeys(weight for weight in hidden if weight.ndim == 4 and rate)
    rest = {"params": [weight for weight in network.parameters() if weight.requires_grad and weight not in kernels]}
    return [rest, {"params": list(kernels), "lr": rate, "muon": True}] if kernels else [rest]


def _whitening(squares: Tensor) -> Tensor:
    """For a stack `[n,k,k]` of `XXᵀ`: each `W` that brings every singular value of `WX` near 1.

    These are Newton-Schulz steps, taken on the small square instead of the wide `X`.
    """
    identity = torch.eye(squares.shape[1], device=squares.device)
    scale = (squares * identity).sum((1, 2), keepdim=True) + 1e-24
    squares, whitening = squares / scale, identity * scale.rsqrt()
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(_ITERATIONS):
        step = torch.baddbmm(squares, squares, squares, beta=cubic, alpha=quintic).add_(identity, alpha=linear)
        squares, whitening = step @ squares @ step, step @ whitening
    return whitening


class Muon(torch.optim.Optimizer):
    """Steps equally far in every direction of a layer's momentum. Its rate is on AdamW's scale."""

    def _nesterov(self, weight: Tensor, gradient: Tensor) -> Tensor:
        """Update the momentum of a kernel `[out,in,h,w]`, and give the direction to step in, `[out, h x w x in]`."""
        state = self.state[weight]
        if not state:
            state["momentum"] = torch.zeros_like(weight)
        momentum = state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
        return gradient.lerp(momentum, _MOMENTUM).permute(0, 2, 3, 1).flatten(1)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for _, alike in groupby(sorted(group["params"], key=len), len):  # their squares can be stacked
                moves = {weight: self._nesterov(weight, weight.grad) for weight in alike}
                whitenings = _whitening(torch.stack([move @ move.T for move in moves.values()]))
                for (weight, move), whitening in zip(moves.items(), whitenings, strict=True):
                    last = weight.permute(0, 2, 3, 1)  # as it lies in memory
                    rate = group["lr"] * _ADAMW_RMS * max(move.shape) ** 0.5
                    last.sub_((whitening @ move).view(last.shape), alpha=rate)
