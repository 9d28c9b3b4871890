"""The landmark and occlusion network: its layers, samples and losses."""

from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor, nn

from facemend.geometry import affine
from facemend.locate import scheme
from facemend.locate.pose import BLANK, CROP_FACE, CROP_SIDE, Pose
from training import camera, export, loop
from training.backbones import ResNet, conv, doubled, standardised
from training.studio import Studio

BATCH, STEPS, RATE = 24, 18000, 1.5e-3
FACELESS = 0.15


class Parser(nn.Module):
    """A crop in; landmarks, their spreads, a face score and occlusion log-odds out."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = ResNet()
        self.context = nn.Sequential(conv(256, 96, 1), conv(96, 128, 3, 2), conv(128, 128))
        self.whole = nn.Sequential(nn.Linear(128 * 16, 192), nn.ReLU())
        self.spread_back = nn.Linear(192, 32 * 16)
        self.score = nn.Linear(192, 1)
        self.spread = nn.Linear(192, scheme.N_POINTS)
        self.nudge = nn.Linear(192, 2 * scheme.N_POINTS)
        self.up16 = nn.Sequential(conv(256 + 128 + 32, 128, 1), conv(128, 96))
        self.up8 = nn.Sequential(conv(128 + 96, 96, 1), conv(96, 96))
        self.heat = nn.Conv2d(96, scheme.N_POINTS, 1)
        self.narrow = conv(96, 32, 1)
        # Thin strokes need the pixels themselves, which the backbone's pooling has blurred.
        self.pixels = conv(3, 32, 6, 4)
        self.up4 = nn.Sequential(conv(64 + 32 + 32, 48, 1), conv(48, 48), nn.Conv2d(48, 16, 1))
        centres = torch.arange(16) * 9.0 - 4  # a little beyond the crop, where points may lie
        self.register_buffer("cells", torch.cartesian_prod(centres, centres).flip(1))
        nn.init.zeros_(self.nudge.weight)

    def forward(self, crop: Tensor) -> list[Tensor]:
        x = standardised(crop)
        fine, middle, coarse = self.backbone(x)
        context = self.context(coarse)
        whole = self.whole(context.flatten(1))
        context = torch.cat([context, self.spread_back(whole).view(-1, 32, 4, 4)], 1)
        context = context.contiguous(memory_format=torch.channels_last)
        coarse = self.up16(torch.cat([coarse, doubled(context)], 1))
        middle = self.up8(torch.cat([middle, doubled(coarse)], 1))
        fine = self.up4(torch.cat([fine, doubled(self.narrow(middle)), self.pixels(x)], 1))
        heat, nudge = self.heat(middle).flatten(2).float(), self.nudge(whole).float()
        with torch.autocast("cpu", enabled=False):  # bfloat16 cannot hold a fraction of a pixel
            points = heat.softmax(2) @ self.cells + nudge.view(-1, scheme.N_POINTS, 2)
        spread = F.softplus(self.spread(whole).float()) + 0.3
        return [points, spread, self.score(whole)[:, 0], F.pixel_shuffle(fine, 4)[:, 0]]


def _view(rng: Generator, pose: Pose) -> np.ndarray:
    """The crop that a finder's imperfect `pose` would give, flipped half of the time."""
    slack = 1 if rng.random() < 0.75 else 2
    x, y = rng.normal([pose.x, pose.y], 0.04 * slack * pose.size)
    size, roll = pose.size * np.exp(rng.normal(0, 0.07 * slack)), rng.normal(0, 0.1 * slack)
    view = Pose(x, y, size, pose.roll + roll).to_crop()
    stretch = rng.choice([-1, 1]) * np.exp(rng.normal(0, 0.04))
    return affine.compose(np.array([[stretch, 0, (1 - stretch) * 63.5], [0, 1, 0]]), view)


def sample(rng: Generator, studio: Studio) -> tuple:
    index, is_face = studio.pick(rng), rng.random() > FACELESS
    pose = Pose.of(studio.shapes[index])
    if not is_face:  # an ear, a collar, or one feature from close up
        if rng.random() < 0.5:
            away = rng.uniform(0.75, 1.1) * pose.size * np.exp(1j * rng.uniform(0, 2 * np.pi))
            pose = Pose(
                pose.x + away.real, pose.y + away.imag, pose.size * rng.uniform(0.4, 0.8), 0
            )
        else:
            pose = Pose(*rng.normal([pose.x, pose.y], 25), pose.size * rng.uniform(0.2, 0.35), 0)
    shot = studio.shoot(rng, index, _view(rng, pose), CROP_SIDE, 0.76)
    image, inside = shot.image, shot.inside.copy()
    if not is_face and rng.random() < 0.7:
        image, inside[:] = studio.decoy(rng, CROP_SIDE, CROP_FACE), True
    elif rng.random() < 0.5:
        image = np.where(inside[..., None], image, studio.backdrop(rng, CROP_SIDE))
        inside[:] = True
    if rng.random() < (0.2 if is_face else 0.35):  # a tight crop
        left, top, right, bottom = rng.integers(0, [34, 36, 34, 30])
        inside[:top] = inside[CROP_SIDE - bottom :] = False
        inside[:, :left] = inside[:, CROP_SIDE - right :] = False
    if rng.random() < 0.4:
        image = camera.relight(rng, image)
    image = camera.degrade(rng, camera.grade(rng, image))
    hidden = shot.hidden
    if rng.random() < 0.12:  # the caller gave a mask, and the hole is blanked
        hole = cv2.dilate((hidden > 0).view(np.uint8), np.ones((rng.integers(1, 8),) * 2, np.uint8))
        image[hole > 0], hidden = BLANK, hole.astype(np.float32)
    image[~inside] = BLANK
    face = np.zeros(inside.shape, np.float32)
    cv2.fillConvexPoly(face, cv2.convexHull(shot.points.round().astype(np.int32)), 1)
    weight = (0.3 + 0.7 * face) * shot.known * inside * np.float32(is_face)
    return image, shot.points.astype(np.float32), np.float32(is_face), hidden, weight


def train(studio: Studio, checkpoint: Path, seed: int, steps: int = STEPS) -> nn.Module:
    def losses(network: nn.Module, rng: Generator, _: int) -> dict[str, Tensor]:
        crop, truth, is_face, hidden, weight = loop.collate(
            [sample(rng, studio) for _ in range(BATCH)]
        )
        points, spread, score, odds = loop.forward(network, crop)
        error = (points - truth).norm(dim=2)
        # Each point's error is Laplacian with the predicted spread.
        surprise = error.detach() / spread + spread.log()
        pixels = F.binary_cross_entropy_with_logits(odds, hidden, weight)
        found = odds.sigmoid() * weight
        both = (found * hidden).sum((1, 2))
        either = (found + hidden * weight).sum((1, 2)) - both
        return {
            "points": (error.mean(1) * is_face).mean() * 25 / CROP_FACE,
            "spread": 0.05 * (surprise.mean(1) * is_face).mean(),
            "score": F.binary_cross_entropy_with_logits(score, is_face, 4 - 3 * is_face),
            "pixels": 8 * pixels,
            # Overlap counts a thin stroke as much as a mask.
            "overlap": 1.5 * (1 - (both + 30) / (either + 30)).mean(),
        }

    torch.manual_seed(seed)
    return loop.fit(Parser(), losses, checkpoint, steps=steps, rate=RATE, seed=seed)


def save(network: nn.Module, path: Path, studio: Studio) -> None:
    rng = np.random.default_rng(0)
    crops = [{"crop": sample(rng, studio)[0][None]} for _ in range(64)]
    export.write(network, {"crop": torch.from_numpy(crops[0]["crop"])}, path)
    # Three times as fast in 8 bits, and as accurate, so long as the outputs stay in floats.
    export.quantise(path, crops, keep=("/heat", "/up4/up4.2", "/Add"))
    export.halve(path)
