"""The estimator: a network that sees all of a head, small, and gives the fill of least error."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.fill.filler import Fill, HiddenFace
from facemend.fill.planes import UNIT, shown, stacked
from facemend.frame import texture
from facemend.frame.mesh import SKIN_SCALE
from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate.pose import BLANK, CROP_SIDE, Pose
from facemend.networks import network

# The network learned its error on faces that it knows, so on held-out ones it is this much too low.
ERROR_SCALE = 1.25


@dataclass(frozen=True, eq=False)
class Estimate:
    """The estimator's outputs, which cover the crop that `to_crop` leads to."""

    planes: NDArray  # RGB, and its expected error in grey levels
    features: NDArray  # what it made of the face, for the painter
    to_crop: NDArray
    colours: NDArray  # 3 x 3: from a network's colours to those that suit this photo

    @classmethod
    def of(cls, face: HiddenFace, hint: NDArray | None) -> "Estimate":
        picture, landmarks = shown(face.rgb, ~face.hole.unknown), face.shape.landmarks
        to_crop = Pose.of(landmarks).to_crop()
        crop = cropped(picture, hint, landmarks, to_crop)
        planes, features = network("estimator").run(None, {"crop": crop[None]})
        colours = _suiting(crop, affine.apply(to_crop, landmarks))
        levels = np.zeros((4, 5))
        levels[:3, :3], levels[:3, 4], levels[3, 3] = UNIT * colours, BLANK, UNIT * ERROR_SCALE
        return cls(cv2.transform(cv2.merge(list(planes[0])), levels), features, to_crop, colours)

    def over(self, box: Box) -> Fill:
        planes = affine.spread(self.planes, self.to_crop, box)
        error = cv2.extractChannel(planes, 3) / np.float32(255)
        return Fill(box, cv2.cvtColor(planes, cv2.COLOR_RGBA2RGB), error, zoom=1.0)


def cropped(picture: NDArray, hint: NDArray | None, points: NDArray, to_crop: NDArray) -> NDArray:
    """The planes that the estimator reads."""

    def small(planes: NDArray) -> NDArray:
        return affine.resample(planes, to_crop, (CROP_SIDE, CROP_SIDE), BLANK)

    hint = None if hint is None else small(hint)
    return stacked(small(picture), hint, affine.apply(to_crop, points))


def _suiting(crop: NDArray, points: NDArray) -> NDArray:
    """The colour matrix that keeps the fill of a grey photo grey."""
    skin = regions.hull_mask(points, crop.shape, SKIN_SCALE)
    colour = texture.skin_colour(crop[..., :3], skin, crop[..., 3] < 255)
    tint = texture.colourfulness(texture.to_planes(colour[None, None])[0, 0, 1:])
    return tint * np.eye(3) + (1 - tint) / 3
