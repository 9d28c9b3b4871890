"""One seeded, resumable training loop."""

import copy
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

CHECKPOINT_EVERY = 200


def fit(
    network: nn.Module,
    losses: Callable[[nn.Module, Generator, int], dict[str, Tensor]],
    checkpoint: Path,
    *,
    steps: int,
    rate: float,
    seed: int,
    kind: Callable[..., torch.optim.Optimizer] = torch.optim.AdamW,
    extras: dict | None = None,
) -> nn.Module:
    """Minimise the sum of `losses(network, rng, step)`; return the weights' running average.

    Each step's batch depends on the seed and the step alone, so a resumed run sees the same data.
    `extras` are other modules and optimisers that belong in the checkpoint.
    """
    network.to(memory_format=torch.channels_last).train()
    average = copy.deepcopy(network).eval()
    optimiser = kind(network.parameters(), weight_decay=0.03, fused=True)
    parts = {"network": network, "average": average, "optimiser": optimiser, **(extras or {})}
    learned, start = [p for p in network.parameters() if p.requires_grad], 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        start = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    history, began = [], time.monotonic()
    for step in range(start, steps):
        progress = step / steps
        optimiser.param_groups[0]["lr"] = rate * min(
            (step + 1) / 100, 1, 0.01 + 1.6 * (1 - progress)
        )
        terms = losses(network, np.random.default_rng([seed, step]), step)
        optimiser.zero_grad()
        sum(terms.values()).backward(inputs=learned)
        nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
        optimiser.step()
        history.append([term.item() for term in terms.values()])
        if step % 8 == 0:
            for mean, now in zip(average.state_dict().values(), network.state_dict().values()):
                if mean.is_floating_point():
                    mean.lerp_(now, max(0.04, 40 / (step + 40)))
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == steps:
            state = {name: part.state_dict() for name, part in parts.items()}
            torch.save({"step": step + 1, **state}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            report = " ".join(f"{n} {v:.4f}" for n, v in zip(terms, np.mean(history, 0)))
            pace = (time.monotonic() - began) / len(history)
            print(
                f"{checkpoint.stem} {step + 1}/{steps} {report} ({pace:.2f} s a step)", flush=True
            )
            history, began = [], time.monotonic()
    return average


def forward(network: nn.Module, *inputs: Tensor) -> list[Tensor]:
    """Run in bfloat16, which is several times faster on CPUs that have it; return float32."""
    with torch.autocast("cpu", torch.bfloat16):
        return [output.float() for output in network(*inputs)]


def collate(samples: list[tuple]) -> list[Tensor]:
    return [torch.from_numpy(np.array(column)) for column in zip(*samples)]
