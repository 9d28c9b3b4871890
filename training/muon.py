"""Muon (Jordan and others, 2024), which needs far fewer samples to train a network from scratch."""

from collections import defaultdict

import torch
from torch import Tensor

MOMENTUM = 0.92
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Each of the `matrices` with all its singular values brought near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).bfloat16()
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum for the hidden layers' weights, and AdamW for the rest."""

    @torch.no_grad()
    def step(self) -> None:
        (group,), alike = self.param_groups, defaultdict(list)
        for weight in group["params"]:
            if weight.ndim > 1 and len(weight) >= 32 and weight.grad is not None:
                alike[weight.shape].append(weight)
        for weights in alike.values():
            state, gradients = self.state[weights[0]], torch.stack([w.grad for w in weights])
            if not state:  # AdamW expects a step when it resumes
                state |= {"step": torch.zeros(()), "momentum": torch.zeros_like(gradients)}
            momentum = state["momentum"].lerp_(gradients, 1 - MOMENTUM)
            matrices = gradients.lerp(momentum, MOMENTUM).flatten(2)
            size = 0.2 * max(matrices.shape[1:]) ** 0.5  # that of an AdamW step
            changes = size * _orthogonalised(matrices).reshape(gradients.shape)
            changes = group["lr"] * (changes + group["weight_decay"] * torch.stack(weights))
            for weight, change in zip(weights, changes):
                weight.sub_(change)
                weight.grad = None
        super().step()
