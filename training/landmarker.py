"""The landmark and occlusion network: its layers, samples and losses."""

from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn

from facemend.geometry import affine, regions
from facemend.locate import scheme
from facemend.locate.landmarker import FRAMES, HIDDEN, OPAQUE, SHADOW
from facemend.locate.pose import BLANK, CROP_FACE, CROP_SIDE, Pose
from training import camera, export, loop
from training.backbones import ResNet, conv, doubled, standardised
from training.compositor import NO_KIND, Compositor
from training.muon import Muon

BATCH, STEPS, RATE = 96, 18000, 1e-3
FACELESS, ROLLED = 0.11, 0.06  # shares of the samples
FULL_SHADOW = 0.14  # the darkness at which a pixel counts as wholly shaded
FRAME_PIXELS = 120  # of the crop: the thinnest spectacles cover as many


class Landmarker(nn.Module):
    """A crop in; landmarks, their spreads, and log-odds out.

    The log-odds are of a face at each quarter turn; of each pixel being hidden, under a spectacle
    frame and shaded; and, for each 4 x 4 cell, of the kinds that may hide it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.backbone = ResNet()
        self.context = nn.Sequential(conv(256, 96, 1), conv(96, 128, 3, 2), conv(128, 128))
        self.whole = nn.Sequential(nn.Linear(128 * 16, 192), nn.ReLU())
        self.spread_back = nn.Linear(192, 32 * 16)
        self.score = nn.Linear(192, 4)
        self.spread = nn.Linear(192, scheme.N_POINTS)
        self.nudge = nn.Linear(192, 2 * scheme.N_POINTS)
        self.up16 = nn.Sequential(conv(256 + 128 + 32, 128, 1), conv(128, 96))
        self.up8 = nn.Sequential(conv(128 + 96, 96, 1), conv(96, 96))
        self.heat = nn.Conv2d(96, scheme.N_POINTS, 1)
        self.narrow = conv(96, 32, 1)
        # Thin strokes need the pixels themselves, which the backbone's pooling has blurred.
        self.pixels = conv(3, 32, 6, 4)
        self.up4 = nn.Sequential(conv(64 + 32 + 32, 64, 1), conv(64, 64))
        self.maps = nn.Conv2d(64, 3 * 16, 1)
        self.fine_kinds, self.broad_kinds = (nn.Conv2d(n, len(OPAQUE), 1) for n in (64, 96))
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
        with torch.autocast(loop.DEVICE, enabled=False):  # bfloat16 holds no fraction of a pixel
            points = heat.softmax(2) @ self.cells + nudge.view(-1, scheme.N_POINTS, 2)
        spread = F.softplus(self.spread(whole).float()) + 0.3
        kinds = self.fine_kinds(fine) + doubled(self.broad_kinds(middle))
        return [points, spread, self.score(whole), F.pixel_shuffle(self.maps(fine), 4), kinds]


def _view(rng: Generator, pose: Pose) -> np.ndarray:
    """The crop that a finder's imperfect `pose` would give, flipped half of the time."""
    slack = 1 if rng.random() < 0.75 else 2
    x, y = rng.normal([pose.x, pose.y], 0.04 * slack * pose.size)
    size, roll = (
        pose.size * np.exp(rng.normal(0, 0.07 * slack)),
        rng.normal(0, 0.06 * slack + 0.04 * slack**2),
    )
    view = Pose(x, y, size, pose.roll + roll).to_crop()
    stretch = rng.choice([-1, 1]) * np.exp(rng.normal(0, 0.04))
    return affine.compose(np.array([[stretch, 0, (1 - stretch) * 63.5], [0, 1, 0]]), view)


def _beside(rng: Generator, pose: Pose) -> Pose:
    """No face: an ear, a collar, or one feature from close up."""
    if rng.random() < 0.5:
        away = rng.uniform(0.75, 1.1) * pose.size * np.exp(1j * rng.uniform(0, 2 * np.pi))
        return Pose(pose.x + away.real, pose.y + away.imag, pose.size * rng.uniform(0.4, 0.8), 0)
    return Pose(*rng.normal([pose.x, pose.y], 25), pose.size * rng.uniform(0.2, 0.35), 0)


def _rolled(rng: Generator, image: NDArray, quarters: int) -> NDArray:
    """`image` turned clockwise by about so many quarters, and framed as loosely as finders do."""
    centre = (CROP_SIDE / 2 + rng.normal(0, 5, 2)).tolist()
    turn = cv2.getRotationMatrix2D(centre, rng.normal(-90 * quarters, 12), rng.uniform(0.85, 1.2))
    return cv2.warpAffine(image, turn, image.shape[:2], borderMode=cv2.BORDER_REFLECT)


def sample(rng: Generator, compositor: Compositor) -> tuple:
    index, is_face = compositor.pick(rng), rng.random() > FACELESS
    pose = Pose.of(compositor.shapes[index])
    view = _view(rng, pose if is_face else _beside(rng, pose))
    shot = compositor.shoot(rng, index, view, CROP_SIDE, covered=0.8, crowded=0.07)
    image, inside = shot.image, shot.inside
    if not is_face and rng.random() < 0.7:
        image, inside[:] = compositor.decoy(rng, CROP_SIDE, CROP_FACE), True
    elif rng.random() < 0.5:
        image = cv2.copyTo(image, inside.view(np.uint8), compositor.backdrop(rng, CROP_SIDE))
        inside[:] = True
    if rng.random() < (0.2 if is_face else 0.35):  # a tight crop
        left, top, right, bottom = rng.integers(0, [34, 36, 34, 30])
        inside[:top] = inside[CROP_SIDE - bottom :] = False
        inside[:, :left] = inside[:, CROP_SIDE - right :] = False
    if rng.random() < 0.4:
        image = camera.relight(rng, image)
    image = camera.degrade(rng, camera.grade(rng, image))
    if rng.random() < 0.07:  # the caller gave a mask, and the hole is blanked
        grown = np.ones((rng.integers(1, 8),) * 2, np.uint8)
        hole = cv2.dilate((shot.hidden > 0).view(np.uint8), grown) > 0
        image[hole], shot.hidden[:], shot.kind[:] = BLANK, hole, NO_KIND
    image = cv2.copyTo(image, inside.view(np.uint8), np.full_like(image, BLANK))
    quarters = rng.choice([1, 2, 2, 3]) if is_face and rng.random() < ROLLED else 0
    if quarters:
        image = _rolled(rng, image, quarters)
    turns = np.float32(np.arange(4) == quarters) * is_face
    face = regions.hull_mask(shot.points, inside.shape)
    weight = shot.known * (np.where(face, turns[0], 0.4 * turns[0]) * inside)
    weight[SHADOW] *= 1 - shot.hidden
    shot.truth[SHADOW] = np.minimum(shot.truth[SHADOW] / FULL_SHADOW, 1)
    kind = np.where(inside & (turns[0] > 0), shot.kind, NO_KIND)[2::4, 2::4].astype(np.int64)
    worn = shot.spectacles & inside & (turns[0] > 0)
    truth, weight = ((255 * maps + 0.5).astype(np.uint8) for maps in (shot.truth, weight))
    return image, shot.points.astype(np.float32), turns, truth, weight, kind, worn


def _overlap_loss(odds: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """For each map, one less the soft IoU: it counts a thin stroke as much as a mask."""
    found = odds.sigmoid() * weight
    both = (found * truth).sum((2, 3))
    either = (found + truth * weight).sum((2, 3)) - both
    return (1 - (both + 30) / (either + 30)).mean(0)


def _worn_frames_loss(odds: Tensor, worn: Tensor) -> Tensor:
    """Real spectacles have no outline, but some pixels round their wearer's eyes must be frame."""
    likeliest = odds.masked_fill(~worn, -9).flatten(1).topk(FRAME_PIXELS).values
    # Bounded, since a few of the wearers are wrongly labelled.
    return (1 - (likeliest / 2).sigmoid()).mean(1).mul(worn.flatten(1).any(1)).mean()


def losses(network: nn.Module, _: Tensor, *batch: Tensor) -> dict[str, Tensor]:
    crop, landmarks, turns, truth, weight, kind, worn = batch
    truth, weight = truth / 255, weight / 255
    points, spread, score, odds, kinds = loop.forward(network, crop)
    odds, upright = odds.contiguous(), turns[:, 0]
    error = (points - landmarks).norm(dim=2)
    # Each point's error is Laplacian with the predicted spread.
    surprise = error.detach() / spread + spread.log()
    pixels = F.binary_cross_entropy_with_logits(odds, truth, weight, reduction="none")
    pixels, overlap = pixels.mean((0, 2, 3)), _overlap_loss(odds, truth, weight)
    scores = F.binary_cross_entropy_with_logits(score, turns, reduction="none")
    return {
        "points": (error.mean(1) * upright).mean() * 25 / CROP_FACE,
        "spread": 0.05 * (surprise.mean(1) * upright).mean(),
        "score": (scores[:, 0] * (4 - 3 * upright)).mean(),
        "turn": scores[:, 1:].mean(),
        "pixels": 9 * pixels[HIDDEN],
        "overlap": 1.7 * overlap[HIDDEN],
        "frames": 6 * pixels[FRAMES] + 0.5 * overlap[FRAMES],
        "worn": 0.25 * _worn_frames_loss(odds[:, FRAMES], worn),
        "shadow": 5 * pixels[SHADOW],
        "kind": 0.4 * F.cross_entropy(kinds, kind, ignore_index=NO_KIND, label_smoothing=0.01),
    }


def train(compositor: Compositor, checkpoint: Path, seed: int, steps: int = STEPS) -> nn.Module:
    def draw(rng: Generator) -> list[tuple]:
        return [sample(rng, compositor) for _ in range(BATCH)]

    torch.manual_seed(seed)
    learner = loop.Learner(Landmarker(), losses, RATE, Muon)
    return loop.fit(learner, draw, checkpoint, steps=steps, seed=seed)


def save(network: nn.Module, path: Path, compositor: Compositor) -> None:
    rng = np.random.default_rng(0)
    crops = [{"crop": sample(rng, compositor)[0][None]} for _ in range(64)]
    export.write(network, {"crop": torch.from_numpy(crops[0]["crop"])}, path)
    # Three times as fast in 8 bits, and as accurate, so long as the outputs stay in floats.
    export.quantise(path, crops, heads=("/heat", "/maps", "/fine_kinds", "/broad_kinds"))
    export.halve(path)
