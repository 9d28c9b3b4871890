"""The second network: a face's landmarks, whether it is a face, and what hides it."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate import finder, scheme
from facemend.locate.pose import BLANK, CROP_SIDE, Pose
from facemend.networks import network

# How far a pose may prove wrong, in face sizes, before the face is cropped and read again.
POSE_TOLERANCE, MAX_PASSES = 0.13, 3
# A face needs the log-odds of the two networks to add up to this, and the second's not to object.
MIN_JOINT_ODDS, MIN_FACE_ODDS = 0.0, 1.0
# Log-odds lost for each face size of landmark spread: on a thing, the points have nowhere to be.
SPREAD_PENALTY = 150.0
WORTH_REREADING = 0.002  # the hidden share of the crop
_MIRRORING = np.array([[-1, 0, CROP_SIDE - 1.0], [0, 1, 0]])


@dataclass(frozen=True, eq=False)
class Reading:
    landmarks: NDArray  # 84 x 2, in the picture
    spread: NDArray  # each landmark's expected error, in pixels
    face_odds: float
    hidden_odds: NDArray  # for each pixel of the crop, the log-odds that it is hidden
    to_crop: NDArray

    @cached_property
    def pose(self) -> Pose:
        return Pose.of(self.landmarks)

    @property
    def conviction(self) -> float:
        return self.face_odds - SPREAD_PENALTY * float(self.spread.mean()) / self.pose.size


def _read(rgb: NDArray, to_crop: NDArray) -> Reading:
    crop = affine.resample(rgb, to_crop, (CROP_SIDE, CROP_SIDE), BLANK)
    outputs = network("landmarker").run(None, {"crop": crop[None]})
    points, spread, face, hidden = (output[0] for output in outputs)
    landmarks = affine.apply(affine.invert(to_crop), points)
    return Reading(landmarks, spread / affine.scale_of(to_crop), float(face), hidden, to_crop)


def read_face(rgb: NDArray, pose: Pose, give_up_below: float = -np.inf) -> Reading:
    """Read the face near `pose`, following it if it lies elsewhere than `pose` says."""
    for _ in range(MAX_PASSES):
        reading = _read(rgb, pose.to_crop())
        if reading.face_odds < give_up_below or reading.pose.gap_to(pose) < POSE_TOLERANCE:
            break
        pose = reading.pose
    if reading.face_odds < give_up_below or (reading.hidden_odds > 0).mean() < WORTH_REREADING:
        return reading
    # A second opinion, from the mirror image, steadies the guesses and dispels false alarms.
    mirrored = _read(rgb, affine.compose(_MIRRORING, reading.pose.to_crop()))
    between = affine.compose(reading.to_crop, affine.invert(mirrored.to_crop))
    odds = reading.hidden_odds.copy()
    cv2.warpAffine(
        mirrored.hidden_odds, between, odds.shape, odds, borderMode=cv2.BORDER_TRANSPARENT
    )
    return replace(
        reading,
        landmarks=(reading.landmarks + mirrored.landmarks[scheme.MIRROR]) / 2,
        hidden_odds=(reading.hidden_odds + odds) / 2,
    )


def find_faces(rgb: NDArray) -> list[Reading]:
    """Every face in `rgb` (uint8)."""
    faces: list[Reading] = []
    taken: list[Pose] = []
    for odds, pose in finder.candidates(rgb):
        if any(pose.overlaps(other) for other in taken):
            continue
        reading = read_face(rgb, pose, give_up_below=-MIN_FACE_ODDS)
        if reading.face_odds > MIN_FACE_ODDS and odds + reading.conviction > MIN_JOINT_ODDS:
            pose = reading.pose
            if not any(pose.overlaps(other) for other in taken):
                faces.append(reading)
                taken.append(pose)
    return faces
