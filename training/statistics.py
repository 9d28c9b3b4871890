"""The bundled model: shape, texture and codebooks from the clean training faces."""

import numpy as np

from facemend.model.fit import fit_model
from facemend.model.model import Model
from training.faces import Portrait, mirrored

MAX_YAW = 40


def bare_faces(portraits: list[Portrait], max_yaw: int = MAX_YAW) -> list[Portrait]:
    """Those that a fill may look like: no eyewear, and not in profile."""
    return [p for p in portraits if p.eyewear in ("no", "maybe") and abs(p.yaw) <= max_yaw]


def fit(portraits: list[Portrait]) -> Model:
    def faces():
        for portrait in portraits:
            face = portrait.read()
            yield face
            yield mirrored(*face)

    shapes = np.array([points for _, points in faces()])
    return fit_model((image for image, _ in faces()), shapes, keep_faces=False, refined=True)
