"""The network that refines the global texture: its layers, samples and losses."""

from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn

from facemend.fill import refine, structure
from facemend.frame import texture
from facemend.geometry import affine
from facemend.geometry.warp import Warp
from facemend.locate.pose import Pose
from facemend.model.model import Model
from facemend.model.parts import REFINER
from training import camera, export, loop
from training.backbones import Block, doubled
from training.faces import Portrait, mirrored, wobble
from training.holes import Holes
from training.muon import Muon

BATCH, STEPS, RATE = 12, 21500, 2e-3
REPLAY_AFTER = 40  # steps
SOURCE_FACE = 150.0
SIDE = REFINER.side
LEVELS = 40.0  # grey levels to one unit inside the network
WIDTHS = 48, 64, 96, 128  # at strides 4, 8, 16 and 32


class Refiner(nn.Module):
    """A U-Net in the mean shape's frame, where each position can have weights of its own.

    In: the estimate's planes, the hole, and `refine.expression`. Out: the corrected planes and
    each pixel's expected error.
    """

    def __init__(self, mean_face: NDArray) -> None:
        super().__init__()
        self.register_buffer("mean", torch.from_numpy(mean_face).permute(2, 0, 1)[None])
        pairs = list(pairwise(WIDTHS))
        self.stem = nn.Conv2d(4, WIDTHS[0], 4, 4)
        self.mirror = nn.Conv2d(WIDTHS[1], WIDTHS[1], 1)
        self.places = nn.ParameterList(
            0.02 * torch.randn(1, width, SIDE >> level, SIDE >> level)
            for level, width in enumerate(WIDTHS, 2)
        )
        self.expression = nn.Linear(refine.N_EXPRESSION, WIDTHS[1])
        self.down = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairs)
        self.encode = nn.ModuleList(Block(width) for width in WIDTHS[1:])
        self.whole = nn.Sequential(nn.Linear(WIDTHS[3], 128), nn.ReLU(), nn.Linear(128, WIDTHS[3]))
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairs)
        self.decode = nn.ModuleList(Block(width) for width in WIDTHS[:3])
        self.last = Block(WIDTHS[0], 32)
        self.luma = nn.Conv2d(WIDTHS[0], 16, 3, padding=1)
        self.coarse = nn.Conv2d(WIDTHS[0], 3, 3, padding=1)  # colour and error need no fine detail
        for layer in self.down:
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
        for head in (self.luma, self.coarse):
            head.weight.data *= 0.1
            nn.init.zeros_(head.bias)

    def forward(self, planes: Tensor, hidden: Tensor, expression: Tensor) -> list[Tensor]:
        x = torch.cat([(planes.permute(0, 3, 1, 2) - self.mean) / LEVELS, hidden[:, None]], 1)
        x = self.stem(x.contiguous(memory_format=torch.channels_last)) + self._place(0)
        skips = []
        for level in range(3):
            skips.append(x)
            x = self.down[level](x.relu()) + self._place(level + 1)
            if level == 0:  # each side sees the other: a visible eye predicts a hidden one
                x = x + self.mirror(x.flip(3).relu()) + self.expression(expression)[..., None, None]
            x = self.encode[level](x)
        x = x + self.whole(x.mean((2, 3)))[..., None, None]
        for level in (2, 1, 0):
            x = self.decode[level](skips[level] + doubled(self.up[level](x)))
        x = self.last(x)
        return [F.pixel_shuffle(self.luma(x), 4)[:, 0] * LEVELS, self.coarse(x) * LEVELS / 4]

    def _place(self, level: int) -> Tensor:
        place = 4 * self.places[level]
        return place.bfloat16() if torch.is_autocast_enabled("cpu") else place


def source_of(portrait: Portrait) -> tuple[NDArray, NDArray]:
    """The photo cut to the face and brought to one scale, and its landmarks."""
    image, points = portrait.read()
    pose = Pose.of(points)
    scale = min(SOURCE_FACE / pose.size, 1.5)
    left, top = np.maximum(np.array([pose.x, pose.y]) - pose.size, 0).astype(int)
    image = image[top : round(pose.y + 1.15 * pose.size), left : round(pose.x + pose.size)]
    kind = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=kind)
    return image, affine.apply(affine.resizing(scale, scale, left, top), points)


def sample(rng: Generator, holes: Holes, model: Model, source: tuple[NDArray, NDArray]) -> tuple:
    image, points = mirrored(*source) if rng.random() < 0.5 else source
    points = points + Pose.of(points).size * (wobble(rng, model, 0.0025) + rng.normal(0, 0.004, 2))
    frame, beyond = Warp.onto(model.mesh, points, SIDE).to_frame(image)
    if rng.random() < 0.3:
        frame = camera.relight(rng, frame)
    if rng.random() < 0.12:  # a tight crop
        left, top, right, bottom = rng.integers(0, [40, 30, 40, 45])
        beyond[:top] = beyond[SIDE - bottom :] = beyond[:, :left] = beyond[:, SIDE - right :] = True
    hole = holes.place(rng, model.mesh.in_frame(SIDE)[: len(points)], beyond.shape)
    truth, hidden = texture.to_planes(camera.grade(rng, frame, 0.8)), hole | beyond
    truth /= model.frame.exposure(truth, hidden)
    estimate = structure.estimate(model, truth, hidden)
    # Errors count relative to the estimate's own, or harshly lit faces would drown the others.
    known = hole & ~beyond
    miss = cv2.mean(cv2.absdiff(estimate, truth), known.view(np.uint8))[0]
    weight = known * np.float32(28 / (miss + 8))
    return (
        estimate,
        hidden.astype(np.float32),
        refine.expression(model.frame, points),
        truth,
        weight,
    )


def _flipped(estimate, hidden, expression, truth, weight) -> tuple:
    estimate, hidden, truth, weight = (cv2.flip(a, 1) for a in (estimate, hidden, truth, weight))
    return estimate, hidden, expression * np.float32([1, 1, 1, -1]), truth, weight


def train(
    holes: Holes,
    model: Model,
    portraits: list[Portrait],
    checkpoint: Path,
    seed: int,
    steps=STEPS,
) -> nn.Module:
    sources = [source_of(portrait) for portrait in portraits]
    # Small faces would teach blur.
    chances = np.array([0.4 if portrait.width < 100 else 1 for portrait in portraits])
    face = np.zeros((SIDE, SIDE), np.float32)
    outline = model.mesh.shape * SIDE
    cv2.fillConvexPoly(face, cv2.convexHull(outline.astype(np.int32)), 1)
    importance = torch.from_numpy(0.3 + 0.7 * cv2.blur(face, (9, 9)))

    @lru_cache(2 * REPLAY_AFTER + 2)
    def fresh(step: int) -> list[tuple]:
        rng = np.random.default_rng([seed, step + REPLAY_AFTER])
        picks = rng.choice(len(sources), BATCH // 2, p=chances / chances.sum())
        return [sample(rng, holes, model, sources[i]) for i in picks]

    def losses(network: nn.Module, _: Generator, step: int) -> dict[str, Tensor]:
        # Making a sample costs as much as learning from it, so each is used again, flipped.
        samples = fresh(step) + [_flipped(*old) for old in fresh(step - REPLAY_AFTER)]
        estimate, hidden, expression, truth, weight = loop.collate(samples)
        change, coarse = loop.forward(network, estimate, hidden, expression)
        # A small hole counts for more than its area, as it does to whoever looks at the photo.
        weight = weight * importance / (weight.mean((1, 2), keepdim=True) + 0.04)
        weight, small = weight[:, None], F.avg_pool2d(weight[:, None], 4)
        luma, true_luma = (estimate[..., 0] + change * hidden)[:, None], truth[:, None, ..., 0]
        error = luma - true_luma
        missing = F.avg_pool2d((truth - estimate).permute(0, 3, 1, 2), 4)[:, 1:]
        share = F.avg_pool2d(hidden[:, None], 4)
        miss = F.avg_pool2d(error.detach().abs() * hidden[:, None], 4) / (share + 1e-3)
        expected = F.softplus(coarse[:, 2:] + 8) + 1
        pixels = F.smooth_l1_loss(error, 0 * error, reduction="none", beta=15)
        return {
            "luma": (pixels * weight).mean() / 10,
            "colour": ((coarse[:, :2] * share - missing).abs() * small).mean() / 7,
            "error": 0.1 * ((miss / expected + expected.log()) * small).mean(),
        }

    torch.manual_seed(seed)
    network = Refiner(model.mean_face)
    return loop.fit(network, losses, checkpoint, steps=steps, rate=RATE, seed=seed, kind=Muon)


def save(network: nn.Module, path: Path, holes: Holes, model: Model, portraits: list[Portrait]):
    rng, names = np.random.default_rng(0), ("planes", "hidden", "expression")
    samples = (sample(rng, holes, model, source_of(p)) for p in rng.choice(portraits, 64))
    inputs = [{name: value[None] for name, value in zip(names, s)} for s in samples]
    export.write(network, {name: torch.from_numpy(v) for name, v in inputs[0].items()}, path)
    export.quantise(path, inputs, keep=("/luma", "/coarse", "/stem", "/whole"))
    export.halve(path)
