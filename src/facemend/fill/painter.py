"""The painter: a network that turns the smooth estimate into a picture of a face.

It is shown the estimate, the hole, a sketch of the landmarks and noise. It learned with true
landmarks, so it draws eyes, lips and jaw sharply and just where the sketch has them.
"""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.fill.canvas import Canvas
from facemend.fill.filler import Fill, HiddenFace
from facemend.fill.halo import without_halo
from facemend.fill.specks import tempered
from facemend.frame import texture
from facemend.frame.mesh import SKIN_SCALE
from facemend.geometry import regions
from facemend.geometry.regions import Box
from facemend.locate import scheme
from facemend.locate.pose import Pose
from facemend.networks import network

MIDDLE, UNIT = 128.0, 64.0  # the grey level that is 0 in the network, and the levels to its 1
IRIS = 0.036  # its radius, in face sizes
_SUBPIXEL = 3  # bits of the fixed-point coordinates given to OpenCV
_NOISE_SIDE = 256


def sketch(landmarks: NDArray, shape: tuple) -> NDArray:
    """Three uint8 planes: the face with brows and nose, the eyes with irises, and the lips."""
    size, points = Pose.of(landmarks).size, np.round(landmarks * 2**_SUBPIXEL).astype(np.int32)
    face, eyes, irises, lips = np.zeros((4, *shape), np.uint8)
    lines = [points[17:22], points[22:27], points[27:31], points[31:36]]
    cv2.fillPoly(face, [points[scheme.OUTLINE]], 128, cv2.LINE_AA, _SUBPIXEL)
    cv2.polylines(face, lines, False, 255, max(round(size / 70), 1), cv2.LINE_AA, _SUBPIXEL)
    cv2.fillPoly(eyes, [points[36:42], points[42:48]], 255, cv2.LINE_AA, _SUBPIXEL)
    irises[:] = 128
    for pupil in points[68:70].tolist():
        cv2.circle(
            irises, pupil, round(IRIS * size * 2**_SUBPIXEL), 255, -1, cv2.LINE_AA, _SUBPIXEL
        )
    cv2.fillPoly(lips, [points[48:60]], 128, cv2.LINE_AA, _SUBPIXEL)
    cv2.fillPoly(lips, [points[60:68]], 255, cv2.LINE_AA, _SUBPIXEL)
    return cv2.merge([face, cv2.multiply(eyes, irises, scale=1 / 255), lips])


@lru_cache(8)
def _noise(seed: int) -> NDArray:
    return np.random.default_rng([seed, 2]).standard_normal((_NOISE_SIDE,) * 2, np.float32) / 2


def planes_of(draft: NDArray, hidden: NDArray, landmarks: NDArray, seed: int) -> NDArray:
    """What the network reads, from `draft`: RGB at the model's exposure, estimated if `hidden`."""
    hole = hidden.astype(np.float32)
    noise = np.tile(_noise(seed), [n // _NOISE_SIDE + 1 for n in hidden.shape])
    noise = hole * noise[: hidden.shape[0], : hidden.shape[1]]
    lines = sketch(landmarks, hidden.shape) / np.float32(170)
    return cv2.merge([(draft - MIDDLE) / UNIT, hole, lines, noise])


def skin_of(face: HiddenFace) -> NDArray:
    """The mean brightness and two colour differences of the visible skin."""
    points = face.shape.landmarks
    skin = regions.hull_mask(points + (1 - SKIN_SCALE) * (points.mean(0) - points), face.rgb.shape)
    colour = texture.skin_colour(face.rgb, skin, face.hole.unknown)
    return texture.to_planes(colour[None, None])[0, 0]


def drafted(face: HiddenFace, window: Box, estimate: Fill) -> NDArray:
    """The `window` of `face` as float32, with the estimate wherever it is wanted."""
    rgb = face.rgb[window].astype(np.float32)
    wanted = face.hole.wanted[window].view(np.uint8)
    return cv2.copyTo(_reboxed(estimate.rgb, estimate.box, window), wanted, rgb)


def _reboxed(values: NDArray, box: Box, window: Box) -> NDArray:
    shift = np.c_[np.eye(2), regions.corner(box) - regions.corner(window)]
    size = regions.shape_of(window)[::-1]
    return cv2.warpAffine(values, shift, size, None, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)


def painted(canvas: Canvas, estimate: Fill, share: float) -> Fill:
    """The canvas's window, with that `share` of the painter's changes to the estimate."""
    face, window = canvas.face, canvas.window
    level, *colour = skin_of(face)
    rgb, exposure = drafted(face, window, estimate), texture.exposure_for(level)
    hidden, landmarks = face.hole.unknown[window], face.shape.landmarks - regions.corner(window)
    planes = planes_of(rgb / exposure, hidden, landmarks, 0 if face.seed is None else face.seed + 1)
    (change,) = network("painter").run(None, {"planes": planes[None]})
    tint = texture.colourfulness(np.divide(colour, exposure))
    mix = share * UNIT * exposure * (tint * np.eye(3) + (1 - tint) / 3)
    change = tempered(cv2.transform(cv2.merge(list(change[0])), mix), landmarks)
    cv2.add(rgb, change, rgb, hidden.view(np.uint8))
    error = None if estimate.error is None else _reboxed(estimate.error, estimate.box, window)
    return Fill(window, without_halo(rgb, hidden, landmarks), error, zoom=1.0)
