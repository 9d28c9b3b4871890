"""Steering a fill by reference photos of the person, or at random by a seed.

Both rest on one fact about a Gaussian model. Hide the same part of another face and fill it: the
error is what the model could not know. A reference's error is partly this person's own, and a
random face's error is a fair draw of what this face might differ by.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.fill import structure
from facemend.fill.filler import Reference
from facemend.frame import texture
from facemend.frame.frame import Frame
from facemend.frame.texture import Recover, Texture
from facemend.geometry import affine
from facemend.locate.face import Shape
from facemend.model.model import Model

# The share of one reference's error that is the person's, and not that photo's light or smile.
PERSONAL_TEXTURE, PERSONAL_SHAPE = 0.7, 0.85
VARIETY = 0.6  # a full draw is right on average, but now and then a caricature


@dataclass(frozen=True)
class Guidance:
    references: tuple[Reference, ...] = ()
    seed: int | None = None

    def _trust(self, personal: float) -> float:
        """Each reference's weight: together they near 1, as their own accidents average out."""
        return personal / (1 + (len(self.references) - 1) * personal)

    def steer_shape(self, frame: Frame, shape: Shape) -> NDArray:
        landmarks = shape.landmarks
        if shape.visible.all() or not shape.spread.any():
            return landmarks
        to_mean = frame.align(landmarks)
        ours = affine.apply(to_mean, landmarks)
        noise = np.repeat(np.where(shape.visible, 1e-5, 1.0)[:, None], 2, axis=1)
        space = frame.shapes
        for reference in self.references:
            theirs = affine.apply(frame.align(reference.landmarks), reference.landmarks)
            # The reference, turned and smiling as far as our visible points say.
            posed = theirs + space.denoise(ours - theirs + space.mean, noise) - space.mean
            step = self._trust(PERSONAL_SHAPE) * (posed - affine.apply(to_mean, landmarks))
            ours = np.where(shape.visible[:, None], ours, ours + step)
        if self.seed is not None:
            draw = space.draw(np.random.default_rng([self.seed, 0]))
            ours += VARIETY * (draw - space.denoise(draw, noise)) * ~shape.visible[:, None]
        return affine.apply(affine.invert(to_mean), ours)

    def steer_texture(
        self, model: Model, recover: Recover, fill: Texture, hidden: NDArray
    ) -> Texture:
        planes = fill.planes
        for reference in self.references:
            warp = model.frame.warp(reference.landmarks, len(hidden))
            frame, beyond = warp.to_frame(reference.rgb)
            theirs = texture.to_planes(frame)
            theirs /= model.frame.exposure(theirs, hidden | beyond)
            guess = recover(theirs, hidden | beyond, reference.landmarks).planes
            error = (theirs - guess) * (hidden & ~beyond)[..., None]
            error[..., 1:] *= _colourfulness(model, fill.planes, theirs, hidden)
            planes = planes + self._trust(PERSONAL_TEXTURE) * error
        if self.seed is not None:
            draw = model.luma.draw(np.random.default_rng([self.seed, 1]))
            face = np.zeros_like(planes)
            face[..., 0] = cv2.resize(draw, hidden.shape[::-1], interpolation=cv2.INTER_CUBIC)
            planes = planes + VARIETY * (face - structure.estimate(model, face, hidden))
        return Texture(planes, fill.error)


def _colourfulness(model: Model, ours: NDArray, theirs: NDArray, hidden: NDArray) -> float:
    """How much of a reference's colour suits this photo: none if this photo is grey."""
    skin = model.frame.skin(hidden.shape)
    mine, other = (np.hypot(*texture.skin_colour(p, skin, hidden)[1:]) for p in (ours, theirs))
    return min(mine / (other + 1), 1.0)
