"""The scout: a far cheaper network that says where in a large picture the finder should look."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor, nn

from training import export, finder, loop
from training.backbones import conv, standardised
from training.compositor import Compositor
from training.muon import Muon

BATCH, STEPS, RATE = 24, 6000, 4e-3


class Scout(nn.Module):
    """A picture in; for each 16 x 16 cell, the log-odds that a face is centred in it out."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(conv(3, 16, 4, 4), conv(16, 32, 3, 2), conv(32, 32))
        self.coarse = nn.Sequential(conv(32, 64, 4, 2), conv(64, 64), conv(64, 64))
        self.head = nn.Conv2d(64, 1, 1)
        self.fine[0][0].padding = 0, 0
        nn.init.constant_(self.head.bias, -3)

    def forward(self, picture: Tensor) -> list[Tensor]:
        return [self.head(self.coarse(self.fine(standardised(picture))))[:, 0]]


def train(compositor: Compositor, checkpoint: Path, seed: int, steps: int = STEPS) -> nn.Module:
    def draw(rng: Generator) -> list[tuple]:
        return [finder.sample(rng, compositor) for _ in range(BATCH)]

    def losses(network: nn.Module, _: Tensor, scene: Tensor, target: Tensor, weight: Tensor):
        (odds,) = loop.forward(network, scene)
        is_face = F.max_pool2d(target[:, 0], 2)
        settled = torch.maximum(is_face, 1 - F.max_pool2d((weight == 0).float(), 2))
        return {"face": 10 * F.binary_cross_entropy_with_logits(odds, is_face, settled)}

    torch.manual_seed(seed)
    return loop.fit(loop.Learner(Scout(), losses, RATE, Muon), draw, checkpoint, steps, seed)


def save(network: nn.Module, path: Path, compositor: Compositor) -> None:
    rng = np.random.default_rng(0)
    scenes = [{"picture": finder.sample(rng, compositor)[0][None]} for _ in range(64)]
    example = {"picture": torch.from_numpy(scenes[0]["picture"])}
    export.write(network, example, path, {"picture": {1: "height", 2: "width"}})
    export.quantise(path, scenes, heads=("/head",))
    export.feed_bytes(path)
