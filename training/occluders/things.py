"""Objects held in front of a face."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facemend.locate.pose import Pose
from training.materials import Materials, colour
from training.occluders import layer as sheet
from training.occluders.layer import FACE, SIDE, Layer


def clipart(rng: Generator, materials: Materials, centre: NDArray, size: float) -> tuple:
    """The cover and colour of a drawing."""
    picture = materials.cutouts[rng.integers(len(materials.cutouts))]
    middle = np.divide(picture.shape[1::-1], 2)
    matrix = Pose(*middle, max(picture.shape), rng.normal(0, 0.7)).to_crop(1, size)
    matrix[:, 2] += centre
    cover, paint = sheet.cutout(picture, matrix)
    return (2 * cover - 0.5).clip(0, 1), paint


def thing(rng: Generator, materials: Materials, shape: NDArray) -> Layer:
    centre = shape[rng.integers(17, 84)] + rng.normal(0, 0.1 * FACE, 2)
    size = FACE * rng.uniform(0.22, 0.9)
    roll = rng.normal(0, 0.7)
    if rng.random() < 0.5:
        cover, paint = clipart(rng, materials, centre, 1.15 * size)
        if rng.random() < 0.8:  # less like a drawing
            mix = rng.uniform(0.25, 1)
            paint = paint * (1 - mix) + mix * materials.surface(rng, SIDE, 0.1)
        layer = Layer().paint(cover, paint)
    else:
        outline = _outline(rng) * size / 2 * [1, rng.uniform(0.3, 1)]
        outline = outline @ [[np.cos(roll), np.sin(roll)], [-np.sin(roll), np.cos(roll)]]
        cover = sheet.polygon(centre + outline)
        layer = Layer().paint(cover, materials.surface(rng, SIDE, 0.2))
        if rng.random() < 0.5:  # a screen, a label, or what a cup holds
            inner = sheet.polygon(centre + outline * rng.uniform(0.5, 0.92))
            layer.paint(inner, materials.clutter(rng, SIDE))
        if rng.random() < 0.2:  # a handle or a stem
            end = centre + rng.normal([0, 60], 40)
            layer.paint(sheet.stroke([centre, end], rng.uniform(2, 18)), colour(rng))
    relief = sheet.dome(layer.alpha, rng.uniform(3, 25))
    return layer.shade(sheet.lighting(rng, relief, rng.uniform(0, 0.8)))


def _outline(rng: Generator) -> NDArray:
    pick = rng.random()
    if pick < 0.55:  # from a disc to a box
        angle, power = np.linspace(0, 2 * np.pi, 60), rng.choice([1, 1, 0.3, 0.1])
        circle = np.c_[np.cos(angle), np.sin(angle)]
        return np.sign(circle) * abs(circle) ** power
    angle = np.linspace(0, 2 * np.pi, rng.integers(4, 14), endpoint=False)
    corners = rng.uniform(0.55, 1.2, (len(angle), 1)) * np.c_[np.cos(angle), np.sin(angle)]
    return sheet.spline(corners, closed=True) if pick < 0.85 else corners
