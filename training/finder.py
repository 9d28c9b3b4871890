"""The face finder: its layers, scenes and losses."""

from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor, nn

from facemend.geometry import affine
from facemend.locate.finder import SIZES, STRIDE, UNIT
from facemend.locate.pose import BLANK, Pose
from training import camera, export, loop
from training.backbones import MobileNet, conv, doubled, standardised
from training.compositor import Compositor

BATCH, STEPS, RATE = 24, 15000, 3e-3
SIDE = 128
_CELLS = np.stack(np.mgrid[: SIDE // STRIDE, : SIDE // STRIDE][::-1], -1) * STRIDE + 3.5


class Finder(nn.Module):
    """A picture in; for each cell, face log-odds, offset to the centre, log size and roll out."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = MobileNet()
        self.coarse = nn.Sequential(conv(80, 64), conv(64, 48))
        self.head = nn.Sequential(conv(40 + 48, 32, 1), conv(32, 32), nn.Conv2d(32, 5, 1))
        nn.init.constant_(self.head[-1].bias[:1], -4)

    def forward(self, picture: Tensor) -> list[Tensor]:
        middle, coarse = self.backbone(standardised(picture))
        return [self.head(torch.cat([middle, doubled(self.coarse(coarse))], 1))]


def _paste(
    rng: Generator, compositor: Compositor, scene: np.ndarray, size: float, centre: np.ndarray
):
    """Lay a portrait with a face of `size` at `centre`; return its pose and what it covers."""
    index = compositor.pick(rng)
    pose = Pose.of(compositor.shapes[index])
    face = 44 if size < 44 else 80
    side = round(face * (2.3 if size < 44 else 1.9))
    view = pose.to_crop(side, face)
    if rng.random() < 0.5:
        view = affine.compose(np.array([[-1, 0, side - 1.0], [0, 1, 0]]), view)
    shot = compositor.shoot(rng, index, view, side, 0.6)
    image, pose = camera.grade(rng, shot.image, 0.6), Pose.of(shot.points)
    if rng.random() < 0.1:
        image[shot.hidden > 0] = BLANK
    alpha = shot.inside.astype(np.float32)
    if rng.random() < 0.6:  # the head alone, so that the portrait's frame is no cue
        axes = face * rng.uniform([1.1, 1.4], [1.7, 2.2])
        head = cv2.ellipse(0 * alpha, ((pose.x, pose.y), tuple(axes), 0), 1, -1)
        alpha *= cv2.blur(head, (rng.integers(1, 8),) * 2)
    if size < 0.7 * face:
        image = cv2.GaussianBlur(image, (3, 3), 0.3 * face / size)
    roll = np.clip(rng.normal(0, 0.3), -0.8, 0.8)
    place = Pose(pose.x, pose.y, pose.size, roll).to_crop(1, size)
    place[:, 2] += centre
    image, alpha = (cv2.warpAffine(part, place, (SIDE, SIDE)) for part in (image, alpha))
    scene[:] = cv2.blendLinear(image, scene, alpha, 1 - alpha)
    return Pose.of(affine.apply(place, shot.points))


def sample(rng: Generator, compositor: Compositor) -> tuple:
    scene, poses = compositor.backdrop(rng, SIDE), []
    if rng.random() < 0.3:
        scene = compositor.decoy(rng, SIDE, rng.uniform(20, 70))
    elif rng.random() < 0.15:  # parts of a face that is for a coarser level to find
        index = compositor.pick(rng)
        view = Pose(*rng.uniform(60, 196, 2), 1, rng.normal(0, 0.3)).to_crop(
            SIDE, rng.uniform(1.2, 3)
        )
        shot = compositor.shoot(rng, index, view, SIDE, 0.5)
        scene = np.where(shot.inside[..., None], shot.image, scene)
    else:
        for size in sorted(np.exp(rng.uniform(*np.log(SIZES), rng.choice([0, 1, 2, 3, 4, 4]))))[
            ::-1
        ]:
            centre = rng.uniform(0.3 * size, SIDE - 0.3 * size, 2)
            if all(np.hypot(*centre - (p.x, p.y)) > 0.4 * p.size + 0.9 * size for p in poses):
                poses.append(_paste(rng, compositor, scene, size, centre))
    if rng.random() < 0.3:
        scene = camera.relight(rng, scene)
    scene = camera.grade(rng, scene, 0.8)
    if rng.random() < 0.5:
        scene = camera.degrade(rng, scene)
    if rng.random() < (0.2 if poses else 0.4):  # a tight crop, padded as the product pads it
        pose = poses[0] if poses else Pose(SIDE / 2, SIDE / 2, rng.uniform(25, 76), 0)
        low = np.maximum([pose.x, pose.y] - pose.size * rng.uniform(0.33, 0.8, 2), 0).astype(int)
        high = ([pose.x, pose.y] + pose.size * rng.uniform(0.33, 0.8, 2)).astype(int)
        scene[: low[1]] = scene[high[1] :] = scene[:, : low[0]] = scene[:, high[0] :] = BLANK
        poses = [p for p in poses if (low <= (p.x, p.y)).all() and (high >= (p.x, p.y)).all()]
    return scene, *_targets(poses)


def _targets(poses: list[Pose]) -> tuple:
    """Cells near a face's centre say face and give its pose; those around them are free."""
    target = np.zeros((*_CELLS.shape[:2], 5), np.float32)
    weight = np.ones(_CELLS.shape[:2], np.float32)
    for pose in poses:
        offset = (pose.x, pose.y) - _CELLS
        distance = np.hypot(offset[..., 0], offset[..., 1])
        near = distance < max(6.0, 0.16 * pose.size)
        weight[distance < max(9.0, 0.3 * pose.size)] = 0
        weight[near] = 3 / np.sqrt(max(near.sum(), 1))
        target[near] = 1, 0, 0, np.log(pose.size / UNIT), pose.roll
        target[near, 1:3] = offset[near] / pose.size
    return target.transpose(2, 0, 1), weight


def train(compositor: Compositor, checkpoint: Path, seed: int, steps: int = STEPS) -> nn.Module:
    importance = torch.tensor([2, 2, 1.5, 1], device=loop.DEVICE).view(4, 1, 1)

    def draw(rng: Generator) -> list[tuple]:
        return [sample(rng, compositor) for _ in range(BATCH)]

    def losses(network: nn.Module, _: Tensor, scene: Tensor, target: Tensor, weight: Tensor):
        (cells,) = loop.forward(network, scene)
        odds, is_face = cells[:, 0], target[:, 0]
        error = F.binary_cross_entropy_with_logits(odds, is_face, weight, reduction="none")
        focus = (odds.sigmoid() - is_face).abs()  # nearly all cells are easy background
        miss = (cells[:, 1:] - target[:, 1:]).abs() * importance
        return {
            "face": (error * focus).sum() / (4 * BATCH),
            "pose": (miss.sum(1) * is_face * weight).sum() / (4 * BATCH),
        }

    torch.manual_seed(seed)
    return loop.fit(loop.Learner(Finder(), losses, RATE), draw, checkpoint, steps, seed)


def save(network: nn.Module, path: Path, _: Compositor) -> None:
    picture = torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8)
    export.write(network, {"picture": picture}, path, {"picture": {1: "height", 2: "width"}})
    export.halve(path)
