"""Muon (Jordan et al. 2024) for convolutions. `torch.optim.Muon` takes only matrices."""

from typing import Any

import torch
from torch import Tensor


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps bring every singular value near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        square = x @ x.T
        x = 3.4445 * x + (2.0315 * square @ square - 4.775 * square) @ x
    return x


class Muon(torch.optim.Optimizer):
    """Steps equally far in every direction of a layer's momentum. Its rate is on AdamW's scale."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 0.1), 0.9).flatten(1)
                weight.sub_(
                    _orthogonalised(ahead).view(weight.shape), alpha=group["lr"] * 0.2 * max(ahead.shape) ** 0.5
                )
