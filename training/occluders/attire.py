"""Caps, collars, fringes and jewellery, which leave a face's features in view."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from training.materials import Materials, colour, noise
from training.occluders import layer as sheet
from training.occluders import marks
from training.occluders.layer import FACE, SIDE, Layer, X, Y

_ACROSS = (X - SIDE / 2) / (FACE / 2)  # -1 and 1 at the ears


def cap(rng: Generator, materials: Materials, shape: NDArray) -> Layer:
    """A cap, hat, headband or helmet, at times with a badge."""
    edge = shape[68, 1] - FACE * rng.uniform(0.09, 0.33)
    edge = edge + FACE * (rng.uniform(-0.05, 0.16) * _ACROSS**2 + rng.normal(0, 0.03) * _ACROSS)
    depth, half = FACE * rng.uniform(0.2, 0.8), rng.uniform(0.95, 1.25)
    cover = np.float32((edge > Y) & ((_ACROSS / half) ** 2 + ((edge - Y) / depth) ** 2 < 1))
    layer = Layer().paint(sheet.blur(cover, 0.6), materials.surface(rng, SIDE, 0.55))
    if rng.random() < 0.5:
        spot = np.array([SIDE / 2, edge[0, SIDE // 2] - 0.6 * depth])
        layer.paint(cover * marks.text(rng, spot), colour(rng))
    if rng.random() < 0.6:
        peak = (edge > Y) & (edge - FACE * rng.uniform(0.06, 0.22) < Y)
        peak &= abs(_ACROSS) < rng.uniform(0.9, 1.6)
        layer.paint(sheet.blur(np.float32(peak), 0.6), colour(rng) * rng.uniform(0.2, 1))
    return layer.shade(sheet.lighting(rng, sheet.dome(layer.alpha, 20), rng.uniform(0.2, 0.8)))


def collar(rng: Generator, materials: Materials, shape: NDArray) -> Layer:
    """A high collar, a scarf round the neck or a hood."""
    jaw = shape[:17] + FACE * rng.uniform(-0.08, 0.04) * np.array([0, 1])
    start = rng.integers(0, 6)
    edge = sheet.spline(jaw[start : 17 - start] + rng.normal(0, 1.2, (17 - 2 * start, 2)))
    wide = FACE * rng.uniform(0.05, 0.35)
    outer = [edge[-1] + [wide, rng.normal(5, 8)], [SIDE - 20, SIDE], [20, SIDE],
             edge[0] + [-wide, rng.normal(5, 8)]]  # fmt: skip
    cover = sheet.polygon(np.vstack([edge, outer]))
    relief = sheet.dome(cover, 12) + rng.uniform(0, 5) * noise(rng, SIDE, 14)[..., 0]
    layer = Layer().paint(cover, materials.surface(rng, SIDE, 0.45))
    return layer.shade(sheet.lighting(rng, relief, rng.uniform(0.2, 1)))


def fringe(rng: Generator, materials: Materials, shape: NDArray) -> Layer:
    """Strands of hair that fall from a parting to the brows, or beside the eyes."""
    parting = np.array([SIDE / 2 + rng.normal(0, 18), shape[75, 1] - 0.25 * FACE])
    hair = np.exp(rng.uniform(2.6, 5.3)) * rng.uniform([1, 0.65, 0.4], [1.1, 0.9, 0.75])
    length, slope = shape[68, 1] - FACE * rng.uniform(0.05, 0.2), rng.normal(0, 0.15)
    strands = np.zeros((SIDE, SIDE, 4), np.uint8)
    for _ in range(rng.integers(40, 320)):
        reach = FACE * rng.uniform(-0.56, 0.56)
        fall = length + slope * reach + rng.normal(-2, 4)
        fall += rng.uniform(0, 70) * (abs(reach) > 0.42 * FACE)
        tip = np.array([SIDE / 2 + reach, fall])
        bend = np.array([0.15 * parting[0] + 0.85 * tip[0], parting[1] + 12]) + rng.normal(0, 3, 2)
        t = np.linspace(0, 1, 10)[:, None]
        curve = (1 - t) ** 2 * parting + 2 * t * (1 - t) * bend + t**2 * tip
        paint = [*(hair * np.exp(rng.normal(0, 0.3))).clip(0, 255), 255]
        cv2.polylines(strands, [np.int32(8 * curve)], False, paint, 1, cv2.LINE_AA, 3)
    layer = Layer()
    layer.premultiplied[:] = strands
    return layer.shade(np.exp(0.25 * noise(rng, SIDE, 7)[..., 0]))


def jewellery(rng: Generator, materials: Materials, shape: NDArray) -> Layer:
    """Earrings, a stud or ring in the nose, lip or brow, a bindi, a chain over the forehead."""
    layer = Layer()
    metal = rng.uniform(120, 240) * rng.uniform([1, 0.75, 0.35], [1, 1, 1])
    paint = (metal if rng.random() < 0.6 else colour(rng)) * np.exp(0.4 * noise(rng, SIDE, 80))
    angle = np.linspace(0, 2 * np.pi, 24)
    circle = np.c_[np.cos(angle), np.sin(angle)]
    if rng.random() < 0.7:
        radius, hoop = rng.uniform([1.5, 2], [8, 16]), rng.random() < 0.5
        for lobe, outwards in ((2, -1), (14, 1)):
            ring = shape[lobe] + [outwards * rng.uniform(0, 5), radius[1]] + radius * circle
            layer.paint(
                sheet.stroke(ring, rng.uniform(1, 3)) if hoop else sheet.polygon(ring), paint
            )
    for _ in range(rng.integers(0, 3)):
        spot = shape[rng.choice([31, 35, 33, 57, 81, 81, 17, 26])] + rng.normal(0, 1.5, 2)
        ring = spot + rng.uniform(1, 3.2) * circle
        layer.paint(sheet.stroke(ring, 1) if rng.random() < 0.4 else sheet.polygon(ring), paint)
    if rng.random() < 0.2:
        layer.paint(
            sheet.stroke(sheet.spline(shape[70:81] + np.array([0, rng.uniform(0, 8)])), 2.4), paint
        )
    return layer
