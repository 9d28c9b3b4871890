"""A transparent sheet to paint an occluder on, and the strokes and light that painters share."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from training.materials import noise

SIDE, FACE = 192, 104.0
Y, X = np.mgrid[:SIDE, :SIDE].astype(np.float32)
_SUBPIXEL = 3  # bits of the fixed-point coordinates given to OpenCV


class Layer:
    def __init__(self) -> None:
        self.premultiplied = np.zeros((SIDE, SIDE, 4), np.float32)

    @property
    def alpha(self) -> NDArray:
        return self.premultiplied[..., 3] / 255

    def paint(self, cover: NDArray, colour: NDArray) -> "Layer":
        """Lay `colour` (one, or one a pixel) over the sheet where `cover` (0 to 1) says."""
        x, y, width, height = cv2.boundingRect((cover > 0).view(np.uint8))
        box = np.s_[y : y + height, x : x + width]
        part, cover = self.premultiplied[box], cover[box][..., None]
        part *= 1 - cover
        part[..., :3] += cover * np.broadcast_to(colour, (SIDE, SIDE, 3))[box].clip(0, 255)
        part[..., 3:] += cover * 255
        return self

    def shade(self, gain: NDArray) -> "Layer":
        """Multiply what is painted by `gain`, one a pixel."""
        lit = self.premultiplied[..., :3] * gain[..., None]
        self.premultiplied[..., :3] = np.minimum(lit, self.premultiplied[..., 3:])
        return self

    def pixels(self) -> NDArray:
        return self.premultiplied.clip(0, 255).round().astype(np.uint8)


def _fixed(points: NDArray) -> list[NDArray]:
    return [np.round(np.asarray(points) * 2**_SUBPIXEL).astype(np.int32)]


def polygon(points: NDArray) -> NDArray:
    cover = np.zeros((SIDE, SIDE), np.uint8)
    return cv2.fillPoly(cover, _fixed(points), 255, cv2.LINE_AA, _SUBPIXEL) / np.float32(255)


def stroke(points: NDArray, width: float, closed: bool = False) -> NDArray:
    cover = np.zeros((SIDE, SIDE), np.uint8)
    cv2.polylines(cover, _fixed(points), closed, 255, max(1, round(width)), cv2.LINE_AA, _SUBPIXEL)
    return cover / np.float32(255)


def spline(points: NDArray, closed: bool = False) -> NDArray:
    points = np.vstack([points, points[:1]]) if closed else np.asarray(points)
    curve = CubicSpline(np.arange(len(points)), points, bc_type="periodic" if closed else "natural")
    return curve(np.linspace(0, len(points) - 1, 8 * len(points)))


def blur(values: NDArray, sigma: float) -> NDArray:
    return cv2.GaussianBlur(values, (0, 0), sigma)


def dome(cover: NDArray, radius: float) -> NDArray:
    """The height of a cushion with outline `cover` and edges rounded at `radius`."""
    depth = np.minimum(cv2.distanceTransform((cover > 0.5).view(np.uint8), cv2.DIST_L2, 5), radius)
    return blur(np.sqrt(depth * (2 * radius - depth)), 1 + radius / 8)


def lighting(rng: Generator, height: NDArray, strength: float) -> NDArray:
    """The gain, about 1, of a matte relief under a lamp placed at random."""
    slope_y, slope_x = np.gradient(height)
    lamp_x, lamp_y = rng.normal(0, 0.5), rng.normal(-0.35, 0.4)
    facing = (1 - slope_x * lamp_x - slope_y * lamp_y) / np.sqrt(1 + slope_x**2 + slope_y**2)
    drift = 1 + rng.uniform(0, 0.12) * noise(rng, SIDE, rng.integers(3, 8))[..., 0]
    return (drift * (1 + strength * (facing.clip(0, None) - 1))).astype(np.float32)


def cutout(picture: NDArray, matrix: NDArray) -> tuple[NDArray, NDArray]:
    """The cover and colour of an RGBA `picture` placed on the sheet by `matrix`."""
    placed = cv2.warpAffine(cv2.cvtColor(picture, cv2.COLOR_RGBA2mRGBA), matrix, (SIDE, SIDE))
    cover = placed[..., 3] / np.float32(255)
    return cover, placed[..., :3] / np.maximum(cover, 1e-3)[..., None]
