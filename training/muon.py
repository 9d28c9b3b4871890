"""Muon (Jordan and others, 2024), which needs far fewer samples to train a network from scratch."""

import torch
from torch import Tensor

MOMENTUM = 0.92
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315


def _orthogonalised(matrix: Tensor) -> Tensor:
    """`matrix` with all its singular values brought near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    x = (matrix / (matrix.norm() + 1e-12)).bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum for the hidden layers' weights, and AdamW for the rest."""

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.ndim > 1 and len(weight) >= 32 and weight.grad is not None:
                state = self.state[weight]
                state.setdefault("step", torch.zeros(()))  # AdamW expects one when it resumes
                momentum = state.setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 1 - MOMENTUM)
                matrix = weight.grad.lerp(momentum, MOMENTUM).flatten(1)
                size = 0.2 * max(matrix.shape) ** 0.5  # that of an AdamW step
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(_orthogonalised(matrix).reshape(weight.shape), alpha=group["lr"] * size)
                weight.grad = None
        super().step()
