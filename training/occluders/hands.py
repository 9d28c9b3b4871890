"""Hands: photographed ones, and posed skeletons fleshed out and covered with real skin."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate.pose import Pose
from training.materials import Materials, colour, noise, window
from training.occluders import layer as sheet
from training.occluders.layer import FACE, SIDE, Layer

SKIN = np.float32([200, 150, 125])  # every hand is drawn in this tone, then tinted to suit a face
# In palm widths, with the fingers up: each digit's base (x, y), length, width and lean.
_DIGITS = np.array(
    [
        [0.38, -0.40, 0.72, 0.20, 0.16],
        [0.14, -0.50, 0.92, 0.23, 0.05],
        [-0.12, -0.54, 1.00, 0.24, -0.02],
        [-0.37, -0.48, 0.90, 0.24, -0.12],
        [-0.36, 0.28, 0.95, 0.28, -0.75],
    ]
)
_PALM = np.array([[-0.3, 0.6], [-0.5, 0.2], [-0.47, -0.45], [0, -0.56], [0.45, -0.38], [0.5, 0.15],
                  [0.33, 0.6]])  # fmt: skip


def hand(rng: Generator, materials: Materials, shape: NDArray) -> Layer:
    roll = rng.normal(0, 0.9) if rng.random() < 0.8 else rng.uniform(-np.pi, np.pi)
    target = shape[rng.choice([30, 62, 62, 57, 68, 69, 82, 83])] + rng.normal(0, 8, 2)
    if rng.random() < 0.15:  # resting at the jaw or the temple
        target = shape[rng.integers(17)] + rng.normal([0, 12], 8)
    if (pick := rng.random()) < 0.74:
        return _photographed_hand(rng, materials, target, roll)
    if pick < 0.77:
        return _emoji_hand(rng, materials, target, roll)
    return _drawn_hand(rng, materials, target, roll)


def _with_forearm(rng: Generator, picture: NDArray) -> NDArray:
    """`picture` (RGBA, float32) continued below its wrist, at times in a sleeve."""
    height, width = picture.shape[:2]
    wrist = height - 5
    middle = np.average(np.arange(width), weights=picture[wrist, :, 3] + 1e-3)
    y, x = np.mgrid[: 3 * height, -20 : width + 20].astype(np.float32)
    beyond = np.maximum(y - wrist, 0)
    x = middle + (x - middle - rng.normal(0, 0.1) * beyond) / (1 + beyond / 250)
    y = np.minimum(y, wrist) - 3 * abs(np.sin(beyond / 15))
    arm = cv2.remap(picture, x.astype(np.float32), y, cv2.INTER_LINEAR)
    if rng.random() < 0.25:
        arm[wrist + rng.integers(0, 25) :, :, :3] = colour(rng)
    return arm


def _photographed_hand(rng: Generator, materials: Materials, target: NDArray, roll: float) -> Layer:
    picture = materials.hands[rng.integers(len(materials.hands))].astype(np.float32)
    height, width = picture.shape[:2]
    solid = cv2.erode(np.float32(picture[..., 3] > 200), np.ones((3, 3), np.uint8))[..., None]
    flesh = np.log(picture[..., :3] + 8)

    def smoothed(sigma: float) -> NDArray:
        return sheet.blur(flesh * solid, sigma) / (sheet.blur(solid, sigma)[..., None] + 1e-9)

    # The flash left a dark edge and the wall a pale fringe. Neither must become the cue.
    flesh = np.where(solid > 0, flesh, smoothed(1.5))
    mean, broad = np.average(flesh, (0, 1), np.broadcast_to(solid + 1e-6, flesh.shape)), smoothed(4)
    creases = rng.uniform(0, 0.5) * (flesh - sheet.blur(flesh, 1.2))
    flesh = (
        creases + rng.uniform(0.5, 1.3) * (flesh - broad) + rng.uniform(0.3, 1.2) * (broad - mean)
    )
    # Skin in daylight has soft highlights and red shadows.
    light = flesh.mean(2, keepdims=True)
    flesh = (
        light + rng.uniform(0, 1) * (flesh - light) - rng.uniform(0.3, 0.7) * np.maximum(light, 0)
    )
    flesh += rng.uniform(0, 0.55) * np.minimum(light, 0) * np.float32([-0.8, 0.6, 0.7])
    picture[..., :3] = (SKIN * np.exp(flesh)).clip(0, 255)
    if rng.random() < 0.55:
        picture, width = _with_forearm(rng, picture), width + 40
    size = FACE * np.exp(rng.uniform(*np.log([0.55, 1.55]))) / max(height, 75)
    turn = np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    linear = size * turn * [rng.uniform(0.8, 1.3), 1]
    matrix = np.c_[linear, target - linear @ [width / 2, height * rng.uniform(0.2, 0.65)]]
    cover, flesh = sheet.cutout(picture.astype(np.uint8), matrix)
    layer = Layer().paint(
        (1.6 * cover - 0.3).clip(0, 1), flesh * (_skin(rng, materials) / SKIN) ** 0.4
    )
    return layer.shade(sheet.lighting(rng, sheet.dome(cover, 7), rng.uniform(0, 0.45)))


def _drawn_hand(rng: Generator, materials: Materials, target: NDArray, roll: float) -> Layer:
    size = FACE * rng.uniform(0.3, 0.62)
    turn = np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    linear = size * turn * [rng.choice([-1, 1]) * rng.uniform(0.7, 1.05), 1]
    place = np.c_[linear, target + linear @ [0, rng.uniform(0, 1.1)]]

    wrist = np.array([[0, 0.5], [rng.normal(0, 0.1), 0.6 + rng.choice([0.1, 0.4, 3, 3])]])
    cover = np.maximum(
        sheet.polygon(sheet.spline(affine.apply(place, _PALM), closed=True)),
        sheet.stroke(affine.apply(place, wrist), 0.62 * size),
    )
    height = sheet.dome(cover, 0.3 * size) * 0.6
    lines, nails, shadow = (np.zeros((SIDE, SIDE), np.float32) for _ in range(3))
    for _ in range(rng.integers(0, 5)):  # palm lines or tendons
        crease = sheet.spline(affine.apply(place, rng.uniform(-0.45, 0.45, (3, 2))))
        lines = np.maximum(lines, rng.random() * sheet.stroke(crease, 1))

    spread, curled, back = rng.exponential(1.0), rng.choice([0, 0, 0.5, 0.9]), rng.random() < 0.65
    for x, y, length, width, lean in _DIGITS:
        bent = rng.random() < curled
        joints = _finger(rng, (x, y), length, lean * (spread if y < 0 else rng.uniform(0.3, 1.3)),
                         bent)  # fmt: skip
        joints, width = affine.apply(place, joints), width * size * rng.uniform(0.85, 1.05)
        finger = np.maximum.reduce(
            [sheet.stroke(joints[i : i + 2], width * (1 - 0.08 * i)) for i in range(3)]
        )
        # Away from its root, a finger darkens what it touches.
        free = np.minimum(np.hypot(sheet.X - joints[0, 0], sheet.Y - joints[0, 1]) / width, 1.5)
        free = (free - 0.5).clip(0, 1)
        shadow = np.maximum(shadow * (1 - finger), free * sheet.blur(finger, 1.5) * (1 - finger))
        raised = sheet.dome(finger, width / 2) + height * (1 - free) * 0.5
        height += (raised - height) * finger * free
        cover = np.maximum(cover, finger)
        for joint, after in pairwise(joints[1:]):
            along = (after - joint) / (np.linalg.norm(after - joint) + 1e-6)
            across = 0.33 * width * along[::-1] * [1, -1]
            lines = np.maximum(
                lines, rng.random() * sheet.stroke([joint - across, joint + across], 1)
            )
        if back != bent:
            nails = np.maximum(nails, sheet.stroke([joints[3] - 0.3 * width * along, joints[3]],
                                                   0.5 * width))  # fmt: skip

    polish = SKIN * [1.1, 1.12, 1.25] if rng.random() < 0.85 else rng.uniform(0, 255, 3)
    layer = Layer().paint(cover, _skin(rng, materials)).paint(nails * rng.uniform(0.4, 1), polish)
    gain = sheet.lighting(rng, sheet.blur(height, 0.8), rng.uniform(0.15, 0.75))
    gain *= 1 - rng.uniform(0.3, 1.5) * shadow.clip(0, 0.55)
    gain *= 1 - rng.uniform(0.1, 0.5) * sheet.blur(lines, 0.7)
    # Light scatters through flesh, so its shadows are red.
    layer.premultiplied[..., :3] *= gain.clip(0.05, 1.25)[..., None] ** np.float32([0.8, 1.1, 1.2])
    return layer.shade(np.ones_like(gain))


def _finger(rng: Generator, base: tuple, length: float, lean: float, bent: bool) -> NDArray:
    bones = length * np.array([0.45, 0.3, 0.2]) * rng.uniform(0.8, 1.05)
    if bent:
        bones *= [rng.uniform(0.3, 0.8), rng.uniform(-1, 0.2), rng.uniform(-1, 0)]
    heading = lean + np.cumsum(rng.normal(0, 0.09, 3))
    steps = bones[:, None] * np.c_[np.sin(heading), -np.cos(heading)]
    return np.cumsum(np.vstack([base, steps]), 0)


def _skin(rng: Generator, materials: Materials) -> NDArray:
    patch = materials.skin[rng.integers(len(materials.skin))].astype(np.float32) + 10
    texture = window(rng, patch / sheet.blur(patch, 3), SIDE, rng.uniform(0.7, 1.5))
    flush = rng.uniform(0, 0.07) * noise(rng, SIDE, rng.integers(6, 25)) * np.float32([0.3, 1, 1])
    return SKIN * texture.clip(0.75, 1.25) * (1 + flush)


def _emoji_hand(rng: Generator, materials: Materials, target: NDArray, roll: float) -> Layer:
    picture = materials.emoji_hands[rng.integers(len(materials.emoji_hands))]
    matrix = Pose(*np.divide(picture.shape[1::-1], 2), 120, roll).to_crop(1, rng.uniform(60, 120))
    matrix[:, 2] += target
    cover, flesh = sheet.cutout(picture, matrix)
    grey = cv2.cvtColor(flesh, cv2.COLOR_RGB2GRAY)
    layer = Layer().paint(
        cover, _skin(rng, materials) * (grey / grey[cover > 0.5].mean())[..., None]
    )
    return layer.shade(sheet.lighting(rng, sheet.dome(cover, 7), rng.uniform(0.2, 0.7)))
