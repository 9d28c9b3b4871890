"""Steering a texture by reference photos of the person, or at random by a seed.

Both rest on one fact about a Gaussian model. Hide the same part of another face and fill it: the
error is what the model could not know. A reference's error is partly this person's own, and a
random face's error is a fair draw of what this face might differ by.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.fill import structure
from facemend.fill.filler import HiddenFace, Reference
from facemend.fill.shape import likeness
from facemend.frame import texture
from facemend.frame.texture import Recover
from facemend.geometry.filters import smooth
from facemend.model.model import Model

# The share of one reference's error that is the person's, and not that photo's light or smile.
PERSONAL = 0.7
# What is broader than this share of the frame is, by this much more, that photo's light.
LIGHT, LIGHT_SHARE = 0.05, 0.8
INNER, EDGE = 0.93, 0.012  # of the outline and of the frame: where a reference ends, how softly
MAX_REFERENCES = 4  # each costs an estimate, and more add little
# A full draw is right on average, but now and then a caricature, and its finer part ages a face.
VARIETY, BROAD = 0.5, 0.025


def steer(
    model: Model, recover: Recover, face: HiddenFace, planes: NDArray, hidden: NDArray
) -> NDArray:
    """`planes`, which `recover` made of `face`, moved toward its references and by its seed."""
    if face.references:
        errors, seen = zip(
            *(
                _error(model, recover, r, face, planes, hidden)
                for r in face.references[:MAX_REFERENCES]
            )
        )
        # Together the references' weights near 1, as their own accidents average out.
        trust = PERSONAL / (1 + np.maximum(sum(seen) - 1, 0) * PERSONAL)
        planes = planes + trust[..., None] * sum(errors)
    if face.seed is not None:
        draw = model.luma.draw(np.random.default_rng([face.seed, 1]))
        drawn = np.zeros_like(planes)
        drawn[..., 0] = cv2.resize(draw, hidden.shape[::-1], interpolation=cv2.INTER_CUBIC)
        change = drawn - structure.estimate(model, drawn, hidden)
        planes = planes + VARIETY * smooth(change, BROAD * len(change)) * hidden[..., None]
    return planes


def _error(
    model: Model,
    recover: Recover,
    reference: Reference,
    face: HiddenFace,
    ours: NDArray,
    hidden: NDArray,
) -> tuple[NDArray, NDArray]:
    """How `recover` errs on the reference with our hole, and where that can be seen."""
    warp = model.frame.warp(reference.landmarks, len(hidden))
    frame, covered = warp.to_frame(reference.rgb, reference.hidden)
    theirs = texture.to_planes(frame)
    theirs /= model.frame.exposure(theirs, hidden | covered)
    # Its hair, clothes and background are that day's.
    inside = smooth(model.frame.outline(hidden.shape, INNER).astype(np.float32), EDGE * len(hidden))
    alike = np.float32(likeness(model.frame, face.shape.landmarks, reference))
    seen = (hidden & ~covered) * inside * alike
    error = (theirs - recover(theirs, hidden | covered, reference.landmarks)) * seen[..., None]
    error -= LIGHT_SHARE * smooth(error, LIGHT * len(error)) * seen[..., None]
    error[..., 1:] *= _colourfulness(model, ours, theirs, hidden | covered)
    return error, seen


def _colourfulness(model: Model, ours: NDArray, theirs: NDArray, hidden: NDArray) -> float:
    """How much of a reference's colour suits this photo: none if this photo is grey."""
    skin = model.frame.skin(hidden.shape)
    mine, other = (np.hypot(*texture.skin_colour(p, skin, hidden)[1:]) for p in (ours, theirs))
    return min(mine / (other + 1), 1.0)
