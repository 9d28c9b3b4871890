"""The painter: a network that turns the smooth estimate into a picture of a face.

It is shown the estimate, the hole, a sketch of the landmarks, any hint, and noise. It learned with
true landmarks, so it draws eyes, lips and jaw sharply and just where the sketch has them.
"""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.fill.canvas import STRIDE, Canvas
from facemend.fill.estimator import Estimate
from facemend.fill.filler import Fill
from facemend.fill.planes import UNIT, shown, stacked
from facemend.geometry import affine, regions
from facemend.locate.pose import BLANK, CROP_SIDE
from facemend.networks import network

NOISE = 0.5  # its spread, in the network's units
_NOISE_SIDE = 256


def painted(canvas: Canvas, estimate: Estimate, hint: NDArray | None, share: float) -> Fill:
    """The canvas's window, with that `share` of the painter's changes to the estimate."""
    face, window = canvas.face, canvas.window
    draft, hidden = estimate.over(window), face.hole.unknown[window]
    rgb = face.filled(window, draft.rgb, window)
    picture = shown(rgb, ~hidden)
    picture[..., :3] = rgb
    landmarks = face.shape.landmarks - regions.corner(window)
    planes = stacked(picture, None if hint is None else hint[window], landmarks)
    inputs = {
        "planes": cv2.merge([planes, _noise_in(hidden, face.seed)])[None],
        "features": estimate.features,
        "places": places_in_crop(affine.from_box(estimate.to_crop, window), hidden.shape)[None],
    }
    (change,) = network("painter").run(None, inputs)
    change = cv2.transform(cv2.merge(list(change[0])), share * UNIT * estimate.colours)
    rgb = rgb.astype(np.float32)
    return replace(draft, rgb=cv2.add(rgb, change, rgb, hidden.view(np.uint8)))


def places_in_crop(to_crop: NDArray, shape: tuple) -> NDArray:
    """Where each of the painter's coarsest cells lies in the estimator's crop, from -1 to 1."""
    rows, columns = (np.arange((STRIDE - 1) / 2, n, STRIDE) for n in shape)
    places = affine.apply(to_crop, np.stack(np.meshgrid(columns, rows), -1))
    return ((2 * places + 1) / CROP_SIDE - 1).astype(np.float32)


def _noise_in(hole: NDArray, seed: int | None) -> NDArray:
    noise = np.tile(_noise(seed), [n // _NOISE_SIDE + 1 for n in hole.shape])
    return np.where(hole, noise[: hole.shape[0], : hole.shape[1]], np.uint8(BLANK))


@lru_cache(8)
def _noise(seed: int | None) -> NDArray:
    rng = np.random.default_rng([0 if seed is None else seed + 1, 2])
    return rng.normal(BLANK, NOISE * UNIT, (_NOISE_SIDE,) * 2).clip(0, 255).astype(np.uint8)
