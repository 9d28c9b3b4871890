"""Sunglasses and a surgical mask, drawn at any size to fit a face, with their shadows.

Each is an RGBA layer over the photo. Training draws its own, with other code. Lengths are in
distances between the eyes.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import skimage.data
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import CubicSpline

from facemend.geometry import affine

EYES = np.array([[-0.5, 0], [0.5, 0]])
# The lens on the picture's right, clockwise from the bridge.
LENS = np.array([[16, -16], [50, -25], [88, -20], [96, 4], [82, 36], [50, 42], [24, 26]]) / 100
LENS_OPACITY = 0.93
PLEATS = 0.36, 0.53, 0.7  # as shares of the way from the mask's top to its bottom
LAMP = np.array([-0.3, -0.6, 0.74])  # above the camera, and a little to its left
_FINE = 4  # outlines are drawn this many times larger, and shrunk


class _Sheet:
    """A transparent layer whose x and y run from between the eyes, along and down the face."""

    def __init__(self, shape: tuple, points: NDArray) -> None:
        eyes = np.array([points[36:42].mean(0), points[42:48].mean(0)])
        self.to_photo = affine.fit_similarity(EYES, eyes)
        self.unit, to_face = affine.scale_of(self.to_photo), affine.invert(self.to_photo)
        self.points = affine.apply(to_face, points)
        grid = affine.apply(to_face, np.dstack(np.indices(shape[:2])[::-1]))
        self.x, self.y = np.moveaxis(grid, 2, 0).astype(np.float32)
        self.premultiplied = np.zeros((*shape[:2], 4), np.float32)

    def cover(self, curves: Sequence[NDArray], width: float = 0, fill: bool = False) -> NDArray:
        """From 0 to 1: strokes of `width` along the curves, and with `fill` their insides."""
        fine = np.zeros(np.multiply(self.x.shape, _FINE), np.uint8)
        for curve in curves:
            path = [(_FINE * (affine.apply(self.to_photo, curve) + 0.5)).astype(np.int32)]
            cv2.polylines(fine, path, False, 255, max(1, round(_FINE * self.unit * width)))
            if fill:
                cv2.fillPoly(fine, path, 255)
        cover = cv2.resize(fine, self.x.shape[::-1], interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(cover / np.float32(255), (3, 3), 0.6)

    def blur(self, values: NDArray, radius: float) -> NDArray:
        return cv2.GaussianBlur(values, (0, 0), radius * self.unit)

    def facing(self, height: NDArray) -> NDArray:
        """The cosine between the lamp and a relief."""
        down, across = np.gradient(self.unit * height)
        return (LAMP[2] - LAMP[0] * across - LAMP[1] * down) / np.sqrt(1 + across**2 + down**2)

    def paint(self, cover: NDArray, colour: ArrayLike) -> None:
        self.premultiplied *= 1 - cover[..., None]
        self.premultiplied[..., :3] += cover[..., None] * np.clip(colour, 0, 255)
        self.premultiplied[..., 3] += 255 * cover

    def cast_shadow(self, cover: NDArray, drop: float, darkness: float) -> None:
        shift = np.c_[np.eye(2), self.unit * drop * LAMP[:2] / LAMP[1]]
        moved = cv2.warpAffine(cover, shift, cover.shape[::-1])
        self.paint(darkness * self.blur(moved, abs(drop) / 2), (14, 4, 2))

    def layer(self) -> NDArray:
        return cv2.cvtColor(self.premultiplied.round().astype(np.uint8), cv2.COLOR_mRGBA2RGBA)


def _spline(knots: ArrayLike, closed: bool = False) -> NDArray:
    knots = np.vstack([knots, knots[:1]]) if closed else np.asarray(knots)
    curve = CubicSpline(range(len(knots)), knots, bc_type="periodic" if closed else "natural")
    return curve(np.linspace(0, len(knots) - 1, 16 * len(knots)))


@cache
def _view() -> NDArray:
    return cv2.GaussianBlur(skimage.data.rocket(), (0, 0), 2).astype(np.float32)


def sunglasses(shape: tuple, points: NDArray) -> NDArray:
    """An acetate frame whose lenses mirror a view, and let a little of the eyes through."""
    sheet = _Sheet(shape, points)
    lenses = [_spline(LENS * [side, 1], closed=True) for side in (-1, 1)]
    arms = [
        np.array([[0.9 * side, -0.17], [1.02 * side, -0.16], temple + np.array([0, -0.1])])
        for side, temple in ((-1, sheet.points[0]), (1, sheet.points[16]))
    ]
    bridge = _spline([[-0.16, -0.07], [0, -0.11], [0.16, -0.07]])
    brows = [lens[:40] - [0, 0.02] for lens in lenses]
    frame = np.maximum(sheet.cover(lenses, 0.06), sheet.cover([*arms, bridge, *brows], 0.09))
    glass = sheet.cover(lenses, fill=True)
    sheet.cast_shadow(np.maximum(frame, 0.8 * glass), 0.1, 0.45)

    across = sheet.x - 0.55 * np.sign(sheet.x)
    where = 320 + 520 * across + 40 * sheet.x, 190 + 480 * sheet.y * (1 + across**2)
    mirrored = cv2.remap(_view(), *where, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    sheen = 60 * np.exp(-(((across + 0.17) / 0.16) ** 2 + ((sheet.y + 0.14) / 0.09) ** 2))
    sheet.paint(LENS_OPACITY * glass, 0.3 * mirrored + sheen[..., None] + [6, 4, 0])
    gloss = 150 * sheet.facing(0.04 * sheet.blur(frame, 0.014)).clip(0) ** 60
    sheet.paint(frame, gloss[..., None] + [24, 18, 17])
    rivets = [np.array([[0.96, -0.17], [1, -0.165]]) * [side, 1] for side in (-1, 1)]
    sheet.paint(sheet.cover(rivets, 0.018), (190, 185, 175))
    return sheet.layer()


def mask(shape: tuple, points: NDArray) -> NDArray:
    """Pleated blue fleece from the bridge of the nose to under the chin, with ear loops."""
    sheet = _Sheet(shape, points)
    face, up = sheet.points, np.array([0, -1])
    ridge = (face[28] + face[29]) / 2
    left, right = face[2] + [0.07, -0.08], face[14] + [-0.07, -0.08]
    top = _spline(
        [left, np.add(ridge, [-0.42, 0.1]), ridge + 0.05 * up, np.add(ridge, [0.42, 0.1]), right]
    )
    jaw = _spline([right, *(face[13:2:-1] + 0.04 * (face[13:2:-1] - face[33])), left])
    outline = np.vstack([top, jaw])
    cloth = sheet.cover([outline], fill=True)
    ends = (
        (left, (face[0] + face[1]) / 2 - [0.04, 0]),
        (right, (face[15] + face[16]) / 2 + [0.04, 0]),
    )
    loops = sheet.cover([np.array(pair) for pair in ends], 0.03)
    sheet.cast_shadow(np.maximum(cloth, loops), 0.06, 0.45)
    sheet.cast_shadow(cloth, -0.02, 0.3)
    sheet.paint(loops, (196, 192, 188))

    across = sheet.x - face[30, 0]
    down = (sheet.y - ridge[1]) / (face[8, 1] - ridge[1])
    rng = np.random.default_rng(0)
    creases, fibres = rng.standard_normal((2, *shape[:2]), np.float32)
    creases = sheet.blur(creases, 0.09)
    creases /= creases.std()
    level = 0.45 + (down - 0.45) * (1 + 0.55 * across**2) + 0.004 * creases  # pleats meet sideways
    folds = sum(np.exp(-abs(level - at) / 0.05) * np.where(level > at, -1, 0.3) for at in PLEATS)
    nose = 0.2 * np.exp(-((across / 0.33) ** 2) - ((down - 0.22) / 0.3) ** 2)
    height = 0.55 * sheet.blur(cloth, 0.25) + nose + 0.004 * creases
    light = 0.5 + 0.52 * sheet.facing(height) + 0.22 * sheet.blur(folds, 0.005) + 0.018 * fibres
    hem = 0.6 * sheet.cover([outline], 0.16)[..., None]
    welds = sheet.cover(list(top[:, None] - 0.045 * up), 0.012)
    colour = (1 - hem) * [142, 190, 222] + hem * [196, 216, 230]
    sheet.paint(cloth, colour * (light - 0.18 * welds)[..., None])
    return sheet.layer()
