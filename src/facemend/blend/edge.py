"""Smoothing the edge at which a fill meets an occluder that stays."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.fill.filler import Fill, HiddenFace
from facemend.geometry import regions

BLUR = 0.004  # in face widths: about as soft as a jaw's edge in a sharp photo
MIN_BLUR = 1.2  # pixels, which hides the staircase


def soften_edge(colours: NDArray, face: HiddenFace, fill: Fill) -> None:
    """Fade `colours` into those of the occluder there, in place."""
    if face.hole.staying is None:
        return
    wanted, kept = face.hole.wanted[fill.box], face.hole.staying[fill.box]
    blur = max(BLUR * np.ptp(face.shape.landmarks[:, 0]), MIN_BLUR)
    reach = np.ones((2 * round(2 * blur) + 1,) * 2, np.uint8)
    edge = wanted & cv2.dilate(kept.view(np.uint8), reach).view(bool)
    if edge.any():
        box = regions.box_of(edge, len(reach))
        layer = cv2.cvtColor(face.rgb[fill.box][box], cv2.COLOR_RGB2RGBA)
        layer = cv2.GaussianBlur(cv2.copyTo(layer, kept[box].view(np.uint8)), reach.shape, blur)
        at = np.nonzero(edge[box])
        near, ours = layer[at].astype(np.float32), colours[box]
        theirs, cover = near[:, :3], near[:, 3:] / 255  # their colours come multiplied by it
        ours[at] += (theirs - cover * ours[at]) / np.maximum(cover, 0.5)
