"""Recovering a face in the model's frame, and warping the result back to the picture."""

import numpy as np
from numpy.typing import NDArray

from facemend.fill.filler import Fill, HiddenFace
from facemend.fill.guidance import steer
from facemend.frame import texture
from facemend.frame.frame import Warping
from facemend.frame.texture import Recover
from facemend.geometry import affine, regions
from facemend.geometry.membrane import inpaint
from facemend.geometry.warp import sample
from facemend.model.model import Model

# A fill is as smooth as the frame, so a large face is warped back at a fraction of its size and
# enlarged: with about this many pixels to a frame pixel, or more.
OVERSAMPLING = 1.4


def fill_in_frame(model: Model, face: HiddenFace, recover: Recover, side: int) -> Fill:
    """Fill by `recover` in a frame of `side` pixels, steered by the face's references and seed."""
    landmarks = face.shape.landmarks
    warp = model.frame.warp(landmarks, side)
    frame, hidden = warp.to_frame(face.rgb, face.hole.unknown)
    planes = texture.to_planes(frame)
    exposure = model.frame.exposure(planes, hidden)
    planes /= exposure
    filled = steer(model, recover, face, recover(planes, hidden, landmarks), hidden)
    return _warp_back(filled * np.float32(exposure), warp, face.hole.wanted)


def _warp_back(planes: NDArray, warp: Warping, wanted: NDArray) -> Fill:
    box = regions.box_of(wanted, margin=2 + warp.zoom)
    shape = regions.shape_of(box)
    step = affine.shrink_factor(shape, OVERSAMPLING / warp.zoom)
    where, covered = warp.from_frame(box, step)
    rgb = sample(texture.to_rgb(planes), where)
    if covered.any() and not covered.all():
        rgb = inpaint(rgb, ~covered)
    return Fill(box, affine.enlarge(rgb, step, shape), None, warp.zoom)
