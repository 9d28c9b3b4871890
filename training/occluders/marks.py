"""What people draw on a photo: strokes, scratches, text, bars, boxes and stickers."""

import string

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from training.materials import FONTS, Materials, colour
from training.occluders import layer as sheet
from training.occluders import things
from training.occluders.layer import FACE, SIDE, Layer


def scribble(rng: Generator, materials: Materials, shape: NDArray) -> Layer:
    layer = Layer()
    if rng.random() < 0.1:
        centre = shape[rng.integers(17, 84)] + rng.normal(0, 0.08 * FACE, 2)
        return layer.paint(*things.clipart(rng, materials, centre, FACE * rng.uniform(0.2, 0.6)))
    ink = _ink(rng)
    for _ in range(rng.choice([1, 1, 2, 2, 3])):
        centre = shape[rng.integers(17, 84)] + rng.normal(0, 0.08 * FACE, 2)
        draw = rng.choice([_line, text, _bar], p=[0.53, 0.35, 0.12])
        ink = _ink(rng) if rng.random() < 0.4 else ink
        layer.paint(draw(rng, centre) * (1 if rng.random() < 0.9 else rng.uniform(0.7, 1)), ink)
    return layer


def _ink(rng: Generator) -> NDArray:
    return colour(rng) if rng.random() < 0.6 else 255 * rng.integers(0, 2, 3).astype(np.float32)


def _line(rng: Generator, centre: NDArray) -> NDArray:
    points = centre + rng.normal(0, FACE * rng.uniform(0.08, 0.3, 2), (rng.integers(2, 9), 2))
    width = np.exp(rng.uniform(0, 2.4))
    return sheet.stroke(sheet.spline(points) if rng.random() < 0.6 else points, width)


def _bar(rng: Generator, centre: NDArray) -> NDArray:
    half = FACE * rng.uniform([0.1, 0.04], [0.5, 0.2])
    return sheet.polygon(centre + half * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]))


def text(rng: Generator, centre: NDArray) -> NDArray:
    font = ImageFont.truetype(rng.choice(sorted(FONTS.glob("*.ttf"))), int(rng.uniform(11, 38)))
    letters = string.ascii_uppercase if rng.random() < 0.5 else string.ascii_letters + string.digits
    word = "".join(rng.choice(list(letters), rng.integers(3, 10)))
    image = Image.new("L", (SIDE, SIDE))
    ImageDraw.Draw(image).text(
        tuple(centre), word, 255, font, anchor="mm", stroke_width=int(rng.random() < 0.3)
    )
    turned = image.rotate(rng.choice([0, rng.normal(0, 25)]), Image.Resampling.BILINEAR)
    return np.asarray(turned) / np.float32(255)
