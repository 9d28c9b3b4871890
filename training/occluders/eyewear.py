"""Sunglasses with dark, tinted and mirrored lenses, and clear spectacles."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facemend.geometry import affine
from training.materials import Materials, colour, noise
from training.occluders.layer import FACE, SIDE, Layer, Y, blur, cutout, polygon, stroke


def _lenses(rng: Generator, shape: NDArray, size: float, flattest: float = 0.55) -> list[NDArray]:
    """Two outlines, from round to square, with an aviator's droop or a cat's-eye lift."""
    angle = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    power = 2 / rng.uniform(1.9, 4.5)
    x, y = (np.sign(f(angle)) * abs(f(angle)) ** power for f in (np.cos, np.sin))
    y = np.where(y < 0, y * rng.uniform(0.65, 1), y * (1 + rng.uniform(-0.1, 0.3) * x))
    x, y = x * (1 - rng.uniform(0, 0.2) * y), y - rng.uniform(-0.05, 0.2) * x
    width = rng.uniform(0.165, 0.225) * FACE * size
    height = width * rng.uniform(flattest, 1.05)
    offset = max(width + rng.uniform(0.005, 0.05) * FACE, 0.2 * FACE)
    middle = shape[68:70].mean(0) + np.array([0, rng.uniform(0, 0.04) * FACE])
    return [middle + np.c_[side * (offset + width * x), height * y] for side in (-1, 1)]


def _frame(rng: Generator, layer: Layer, lenses: list[NDArray], width: float, paint) -> None:
    left, right = lenses
    cover = np.maximum(stroke(left, width, True), stroke(right, width, True))
    if rng.random() < 0.25:  # a rim along the brow alone
        cover = np.maximum(stroke(left[24:], width), stroke(right[24:], width))
    for at in (26, 31) if rng.random() < 0.3 else (rng.integers(25, 30),):
        arch = (left[at] + right[at]) / 2 - [0, rng.uniform(0, 2)]
        cover = np.maximum(cover, stroke([left[at], arch, right[at]], width * rng.uniform(1, 1.6)))
    for side, lens in zip((-1, 1), lenses):
        reach = rng.uniform(0, 0.1) if rng.random() < 0.7 else rng.uniform(0.1, 0.35)
        end = lens[45] + FACE * np.array([side * reach, rng.normal(0, 0.02)])
        cover = np.maximum(cover, stroke([lens[45], end], width * rng.uniform(0.8, 1.5)))
    glint = rng.exponential(30) * np.maximum(noise(rng, SIDE, 30) - 0.7, 0)
    layer.paint(cover, paint + glint)


def _photographed(rng: Generator, materials: Materials, shape: NDArray) -> Layer:
    picture, points = materials.sunglasses[rng.integers(len(materials.sunglasses))]
    matrix = affine.fit_similarity(points[68:70], shape[68:70])
    eyes = shape[68:70].mean(0)
    stretch = np.diag(rng.uniform([0.92, 0.8], [1.08, 1.15]))
    cover, paint = cutout(picture, affine.compose(np.c_[stretch, eyes - stretch @ eyes], matrix))
    paint = 255 * (paint / 255) ** np.exp(rng.normal(0, 0.25))
    if rng.random() < 0.3:  # other lenses in the same frame
        lens = blur(cv2.erode(cover, np.ones((7, 7), np.uint8)), 0.7)[..., None]
        paint = paint + lens * rng.random() * (materials.picture(rng, SIDE) - paint)
    return Layer().paint(cover, paint)


def sunglasses(rng: Generator, materials: Materials, shape: NDArray) -> Layer:
    if materials.sunglasses and rng.random() < 0.4:
        return _photographed(rng, materials, shape)
    lenses = _lenses(rng, shape, rng.uniform(0.92, 1.2))
    glass = np.maximum(polygon(lenses[0]), polygon(lenses[1]))
    if rng.random() < 0.08:  # a visor
        glass = np.maximum(glass, stroke([lens.mean(0) for lens in lenses], rng.uniform(12, 24)))
    down = ((Y - lenses[0][:, 1].min()) / np.ptp(lenses[0][:, 1])).clip(0, 1)
    pick = rng.random()
    if pick < 0.5:
        tint = rng.uniform(0, 45) * rng.uniform(0.5, 1.3, 3) * (1 + down[..., None] * rng.random())
    elif pick < 0.75:
        tint = colour(rng) * (1 - down[..., None]) + colour(rng) * down[..., None]
        tint *= rng.uniform(0.35, 1)
    else:
        tint = materials.picture(rng, SIDE) * (colour(rng) + 80) / 300
    if rng.random() < 0.6:
        tint = tint + rng.exponential(0.15) * materials.picture(rng, SIDE)
    if rng.random() < 0.5:
        glare = (noise(rng, SIDE, rng.integers(8, 30))[..., 0] > rng.uniform(0.8, 2)).astype("f4")
        tint = tint + rng.uniform(20, 200) * blur(glare, rng.uniform(0.5, 3))[..., None]
    # Eyes show through many lenses, and more so lower down.
    opacity = 1 if pick > 0.75 or rng.random() < 0.5 else rng.uniform(0.66, 0.97) - 0.1 * down
    layer = Layer().paint(glass * opacity, tint)
    paint = materials.surface(rng, SIDE, 0.8) if rng.random() < 0.55 else rng.uniform(0, 35)
    _frame(rng, layer, lenses, rng.choice([1, 1, 2, 2, 3, 4, 5, 6]), paint)
    return layer


def spectacles(rng: Generator, materials: Materials, shape: NDArray) -> Layer:
    lenses = _lenses(rng, shape, rng.uniform(0.78, 1.05), flattest=0.45)
    glass = np.maximum(polygon(lenses[0]), polygon(lenses[1]))
    sheen = rng.uniform(0, 0.07) * (1 + noise(rng, SIDE, 14)[..., 0]).clip(0, 2)
    layer = Layer().paint(glass * sheen, rng.uniform(100, 255) + rng.uniform(-25, 25, 3))
    if (pick := rng.random()) < 0.4:
        paint = rng.uniform(0, 50) * rng.uniform([1, 0.6, 0.5], [1.6, 1, 1])
    elif pick < 0.8:  # metal or tortoiseshell, mottled by the light
        paint = rng.uniform(50, 190) * rng.uniform([1, 0.65, 0.4], [1.1, 1, 0.95])
        paint = paint * np.exp(0.35 * noise(rng, SIDE, 40))
    else:
        paint = colour(rng)
    width = rng.choice([1, 1, 1, 1, 2, 2, 3, 4])
    _frame(rng, layer, lenses, width, paint)
    if width == 1:  # a wire is thinner than a pixel
        layer.premultiplied *= rng.uniform(0.5, 1)
    return layer
