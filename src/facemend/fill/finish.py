"""How sharp a picture of a face is and how rough its skin, so that what goes into it can match."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.fill.filler import Reference
from facemend.fill.patches import THUMBNAIL, beard_of, features_of
from facemend.frame.mesh import MeshFrame
from facemend.geometry import affine, regions

MEASURED_FACE = 280.0  # in pixels; a face much larger is halved first
STRONGEST = 0.985  # the quantile of gradients from which a pixel is on an edge
FURTHER = 1 / 160  # in face sizes: the blur by which edges and skin are probed
INNER = 0.92  # of the outline: clear of hair and background
MIN_SAMPLES = 50
USUAL_ROUGHNESS = 0.012  # taken where too little skin is in view


class Finish(NamedTuple):
    blur: Any  # of the strongest edges: a Gaussian's sigma, in face sizes
    roughness: Any  # the skin's median fine contrast, relative to its brightness
    stubble: Any  # how much rougher the skin is where a beard grows; 1 if that is not in view

    @classmethod
    def of(cls, frame: MeshFrame, face: Reference) -> "Finish":
        box = regions.box_around(face.landmarks, 0, face.rgb.shape)
        size = frame.size_of(face.landmarks)
        grey, to_small = affine.shrink(face.rgb[box], MEASURED_FACE / size)
        grey = cv2.cvtColor(grey, cv2.COLOR_RGB2GRAY)
        points = affine.apply(to_small, face.landmarks - regions.corner(box))
        size *= to_small[0, 0]
        sigma = max(FURTHER * size, 1.0)

        # Both are sampled at the places of a thumbnail's pixels, which are far fewer.
        warp = frame.warp(points, THUMBNAIL)
        places = warp.places().round().astype(int)
        hidden = frame.warp(face.landmarks, THUMBNAIL).to_frame(face.rgb, face.hidden)[1]
        seen = cv2.erode((~hidden).view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        seen &= ((places > 0) & (places < np.subtract(grey.shape[::-1], 1))).all(2)
        inner = frame.outline(seen.shape, INNER)[seen]
        skin, beard = (features_of(frame) == 0)[seen] & inner, beard_of(frame)[seen]
        if skin.sum() < MIN_SAMPLES:
            return cls(0.0, USUAL_ROUGHNESS, 1.0)
        x, y = places[seen].T
        sharp = grey.astype(np.float32)
        soft = cv2.GaussianBlur(sharp, (0, 0), sigma)
        contrast = abs(sharp[y, x] - soft[y, x]) / (soft[y, x] + 16) + 1e-3
        hairy, bare, stubble = contrast[skin & beard], contrast[skin & ~beard], 1.0
        if min(len(hairy), len(bare)) >= MIN_SAMPLES:
            stubble = float(np.quantile(hairy, 0.7) / np.quantile(bare, 0.7))
        # A known further blur weakens a sharp edge by more than a soft one (Zhuo and Sim, 2011).
        # Hair may be out of focus, and bare skin has no edges, so the sharper reading counts.
        before, after = (_slopes(grey, y, x) for grey in (sharp, soft))
        ratio = max(_strongest(before[p]) / (_strongest(after[p]) + 1e-3) for p in (inner, ...))
        blur = sigma / np.sqrt(max(ratio**2 - 1, 0.02)) / size
        return cls(blur, float(np.median(contrast[skin])), stubble)


def _slopes(grey: NDArray, y: NDArray, x: NDArray) -> NDArray:
    return np.hypot(grey[y, x + 1] - grey[y, x - 1], grey[y + 1, x] - grey[y - 1, x])


def _strongest(slopes: NDArray) -> float:
    rank = int(STRONGEST * len(slopes))
    return float(np.partition(slopes, rank)[rank:].mean())
