"""Hints: what the hidden part of a face may look like, for the networks to follow."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.fill.filler import Fill, HiddenFace, Reference
from facemend.fill.planes import shown
from facemend.fill.shape import likeness
from facemend.fill.sources import warped
from facemend.frame.mesh import MeshFrame
from facemend.geometry import regions
from facemend.locate.pose import BLANK

# As the networks learned it: the chance that a hint shows this very face, in another light.
REFERENCE_TRUST, ESTIMATE_TRUST = 0.7, 0.7
MAX_REFERENCES = 3  # each costs a warp, and the later ones only fill gaps


def from_references(frame: MeshFrame, face: HiddenFace) -> NDArray | None:
    """Each place from the first reference that shows it."""
    hint = None
    for reference in reversed(face.references[:MAX_REFERENCES]):
        if alike := likeness(frame, face.shape.landmarks, reference):
            new = from_reference(frame, face, reference, alike * REFERENCE_TRUST)
            hint = new if hint is None else np.where(new[..., 3:] > BLANK, new, hint)
    return hint


def from_reference(
    frame: MeshFrame, face: HiddenFace, reference: Reference, trust: float
) -> NDArray:
    """`reference` at our landmarks and in our colours. Its hair and background are that day's."""
    landmarks, hidden = face.shape.landmarks, face.hole.unknown
    theirs, seen = warped(frame, reference, landmarks, hidden.shape)
    seen &= regions.hull_mask(landmarks, hidden.shape)
    if (both := (seen & ~hidden).view(np.uint8)).any():
        ours, usual = (np.add(cv2.mean(rgb, both)[:3], 1) for rgb in (face.rgb, theirs))
        theirs = cv2.transform(theirs, np.diag(ours / usual))
    return shown(theirs, seen & hidden, trust)


def from_estimate(face: HiddenFace, estimate: Fill) -> NDArray:
    on_face = regions.hull_mask(face.shape.landmarks, face.rgb.shape)
    rgb = face.filled(estimate.box, estimate.rgb)
    return shown(rgb, on_face & face.hole.wanted, ESTIMATE_TRUST)
