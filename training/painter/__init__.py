"""The painter, which turns the smooth estimate into a picture: its training and export."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from training import export, loop
from training.muon import Muon
from training.painter.judge import Judge
from training.painter.network import N_PLANES, Painter
from training.painter.samples import Sampler

STEPS, RATE = 23000, 1.2e-3
N_USES, REPLAY_AFTER = 3, 25  # each batch is used this often, so many batches apart


def batches(sampler: Sampler, seed: int):
    """The batch for each step. Making one is costly, so it is used again, flipped or renoised."""

    @lru_cache(N_USES * N_USES * REPLAY_AFTER)
    def fresh(number: int) -> list[Tensor]:
        rng = np.random.default_rng([seed, number + N_USES * REPLAY_AFTER])
        return loop.collate(sampler.batch(rng))

    def batch(step: int) -> tuple[Tensor, Tensor, Tensor]:
        number, use = divmod(step, N_USES)
        planes, truth, hole = fresh(number - use * REPLAY_AFTER)
        planes, truth, hole = (t.flip(2) if use == 1 else t.clone() for t in (planes, truth, hole))
        noise = torch.randn(hole.shape, generator=torch.Generator().manual_seed(step))
        planes[..., -1] = noise * planes[..., 3] / 2
        return planes, truth.permute(0, 3, 1, 2).contiguous(), hole[:, None]

    return batch


def train(sampler: Sampler, checkpoint: Path, seed: int, steps: int = STEPS) -> nn.Module:
    torch.manual_seed(seed)
    judge, batch = Judge(), batches(sampler, seed)

    def losses(network: nn.Module, _: Generator, step: int) -> dict[str, Tensor]:
        planes, truth, hole = batch(step)
        (change,) = loop.forward(network, planes)
        picture = planes[..., :3].permute(0, 3, 1, 2).contiguous() + change * hole
        return judge.losses(picture, truth, hole, step / steps)

    return loop.fit(
        Painter(),
        losses,
        checkpoint,
        steps=steps,
        rate=RATE,
        seed=seed,
        kind=Muon,
        extras={"critic": judge.critic, "critic's optimiser": judge.optimiser},
    )


def save(network: nn.Module, path: Path, sampler: Sampler) -> None:
    rng = np.random.default_rng(0)
    windows = [{"planes": sample[0][None]} for _ in range(8) for sample in sampler.batch(rng)]
    example = {"planes": torch.zeros(1, 64, 64, N_PLANES)}
    export.write(network, example, path, {"planes": {1: "height", 2: "width"}})
    export.quantise(path, windows, keep=("/head", "/Add_4", "/Resize_3"))
