"""Face masks and scarves."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facemend.geometry import affine
from training.materials import Materials, colour, noise
from training.occluders import layer as sheet
from training.occluders.layer import FACE, SIDE, Layer, X, Y


def _folds(rng: Generator, depth: float) -> NDArray:
    """The height of pleats and creases that sag across the face."""
    along = Y + rng.normal(0, 0.005) * (X - SIDE / 2) ** 2 + rng.normal(0, 0.15) * X
    along += rng.uniform(0, 6) * noise(rng, SIDE, rng.integers(3, 9))[..., 0]
    phase = (along / rng.uniform(7, 26)).astype(np.float32)
    ridges = phase % 1 if rng.random() < 0.4 else abs(np.sin(np.pi * phase))
    return depth * sheet.blur(ridges, 0.8) + depth / 3 * noise(rng, SIDE, 14)[..., 0]


def mask(rng: Generator, materials: Materials, shape: NDArray) -> Layer:
    top = shape[27] + (shape[33] - shape[27]) * rng.uniform(0.05, 0.8)
    if rng.random() < 0.08:  # worn under the nose
        top = shape[33]
    if rng.random() < 0.25:
        return _photographed_mask(rng, materials, shape, top)
    corner = shape[2] + FACE * np.array([rng.uniform(-0.04, 0.13), rng.uniform(-0.1, 0.08)])
    corner[1] = max(corner[1], top[1] + rng.uniform(-2, 6))
    brim = corner + (top - corner) * [0.6, rng.uniform(0.3, 0.85)]
    jaw = shape[[4, 6, 8]] + FACE * rng.uniform(-0.02, 0.12) * np.array([[0, 0.3], [0, 1], [0, 1]])
    jaw[:2, 0] += FACE * rng.uniform(-0.05, 0.04)
    jaw[0, 0] = max(jaw[0, 0], corner[0] + 2)

    def whole(half: NDArray) -> NDArray:
        return np.vstack([half, half[-2::-1] * [-1, 1] + [SIDE - 1, 0]]) + rng.normal(0, 1, (1, 2))

    upper = sheet.spline(whole(np.array([corner, brim, top])) + rng.normal(0, 1, (5, 2)))
    lower = sheet.spline(whole(np.vstack([corner, jaw])) + rng.normal(0, 1.3, (7, 2)))
    outline = np.vstack([upper, lower[::-1]])
    cover = sheet.polygon(outline)
    cloth = materials.surface(rng, SIDE, 0.55)
    if rng.random() < 0.35:  # surgical white, blue or green
        cloth = rng.uniform(190, 260) * (
            1 - rng.uniform(0, 0.4) * np.array([1, 0.35, rng.random()])
        )
    layer = Layer()
    strap = colour(rng) if rng.random() < 0.5 else np.float32(235)
    for start, side in ((lower[0], -1), (lower[-1], 1), (lower[10], -1), (lower[-11], 1)):
        if rng.random() < 0.75:
            ear = [SIDE / 2 + side * FACE * rng.uniform(0.48, 0.6), start[1] - rng.uniform(4, 28)]
            layer.paint(sheet.stroke([start, ear], rng.uniform(1, 3.6)), strap)
    layer.paint(cover, cloth)
    if rng.random() < 0.3:
        layer.paint(sheet.stroke(outline, rng.uniform(1, 4), True), strap)
    if rng.random() < 0.2:  # a valve or a logo
        spot = shape[62] + rng.normal(0, 16, 2)
        layer.paint(cover * sheet.stroke([spot, spot + rng.normal(0, 3, 2)], rng.uniform(6, 22)),
                    materials.surface(rng, SIDE))  # fmt: skip
    seam = -rng.exponential(0.15) * abs(X - SIDE / 2 - rng.normal(0, 6))
    relief = 0.6 * sheet.dome(cover, 25) + _folds(rng, rng.exponential(1.8)) + seam
    return layer.shade(sheet.lighting(rng, relief, rng.uniform(0.1, 0.8)))


def _photographed_mask(rng: Generator, materials: Materials, shape: NDArray, top: NDArray) -> Layer:
    picture = materials.masks[rng.integers(len(materials.masks))]
    width, height = FACE * rng.uniform(0.75, 1.1), shape[8, 1] + rng.uniform(-3, 14) - top[1]
    matrix = affine.resizing(width / picture.shape[1], height / picture.shape[0])
    matrix[:, 2] += top - [width / 2, 0]
    cover, cloth = sheet.cutout(picture, matrix)
    if rng.random() < 0.6:
        grey = cv2.cvtColor(cloth, cv2.COLOR_RGB2GRAY)
        cloth = materials.surface(rng, SIDE, 0.6) * (grey / grey[cover > 0.5].mean())[..., None]
    return Layer().paint(cover, cloth)


def scarf(rng: Generator, materials: Materials, shape: NDArray) -> Layer:
    top = rng.uniform(shape[28, 1], shape[51, 1] + 3)
    half = FACE * rng.uniform(0.45, 0.7)
    bottom = shape[8, 1] + FACE * rng.uniform(0, 0.5)
    sag = FACE * rng.normal(0.02, 0.07)
    across = SIDE / 2 + half * np.linspace(-1, 1, 5)
    upper = np.c_[across, top + sag * np.linspace(-1, 1, 5) ** 2]
    taper = rng.uniform(0.5, 1.3)
    lower = np.c_[SIDE / 2 + (across - SIDE / 2) * taper, bottom - rng.uniform(0, 20, 5)][::-1]
    rough = rng.uniform(0.3, 3)
    edges = [sheet.spline(edge + rng.normal(0, rough, (5, 2))) for edge in (upper, lower)]
    cover = sheet.polygon(np.vstack(edges))
    relief = 0.5 * sheet.dome(cover, 12) + _folds(rng, rng.exponential(4))
    layer = Layer().paint(cover, materials.surface(rng, SIDE, 0.35))
    return layer.shade(sheet.lighting(rng, relief, rng.uniform(0.2, 1)))
