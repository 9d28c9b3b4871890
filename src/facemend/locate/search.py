"""Finding every face: the finder proposes, and the landmark network has the last word."""

import math
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate import finder
from facemend.locate.landmarker import Reading, read_face
from facemend.locate.pose import Pose
from facemend.locate.trust import LOOSE

# A face needs the log-odds of the two networks to add up to this, and the second's not to object.
MIN_JOINT_ODDS, MIN_FACE_ODDS = 0.0, 1.0
# Log-odds lost for each face size of landmark spread: on a thing, the points have nowhere to be.
SPREAD_PENALTY = 150.0
# Every further search is another chance of a false face, so what it finds must be surer.
MIN_JOINT_ODDS_LATER, MIN_FINDER_ODDS_LATER = 3.0, -1.0
GLANCE_SIDE = 800  # pixels: a picture is tried on its side at no more than this
SMALL_FACE = 56  # pixels: where the largest face is smaller, still smaller ones are looked for
UPRIGHT = math.pi / 4


def find_faces(rgb: NDArray) -> list[Reading]:
    """Every face in `rgb` (uint8). A picture with no sure, large, upright one takes longer."""
    faces = _confirmed(rgb, finder.candidates(rgb), [], MIN_JOINT_ODDS)
    if max(rgb.shape[:2]) <= GLANCE_SIDE and all(face.pose.size < SMALL_FACE for face in faces):
        faces += _later(rgb, finder.small_candidates(rgb), faces)
    sure = [face for face in faces if face.looseness < LOOSE]
    if any(abs(face.pose.roll) <= UPRIGHT for face in sure):
        return faces
    rivals = [face for face in faces if face not in sure] + _turned(rgb, sure)
    for face in sorted(rivals, key=_conviction, reverse=True):
        if not any(face.pose.overlaps(other.pose) for other in sure):
            sure.append(face)
    return sure


def _turned(rgb: NDArray, known: list[Reading]) -> list[Reading]:
    """The other faces of a picture that may lie on its side or upside down."""
    small, to_small = affine.shrink(rgb, 0.6 * GLANCE_SIDE / max(rgb.shape[:2]))
    faces: list[Reading] = []
    for quarters in (1, 2, 3):
        faces += _later(rgb, _candidates(small, to_small, quarters), known + faces)
        turn = Pose(0, 0, 1, quarters * math.pi / 2)
        if small is not rgb and any(f.pose.roll_from(turn) < UPRIGHT for f in known + faces):
            faces += _later(rgb, _candidates(rgb, affine.resizing(1, 1), quarters), known + faces)
    return faces


def _candidates(view: NDArray, to_view: NDArray, quarters: int) -> list[tuple[float, Pose]]:
    """What may be faces turned clockwise by `quarters` in `view`, as poses in the picture."""
    height, width = view.shape[:2]
    code, to_upright = {
        1: (cv2.ROTATE_90_COUNTERCLOCKWISE, [[0, 1, 0], [-1, 0, width - 1]]),
        2: (cv2.ROTATE_180, [[-1, 0, width - 1], [0, -1, height - 1]]),
        3: (cv2.ROTATE_90_CLOCKWISE, [[0, -1, height - 1], [1, 0, 0]]),
    }[quarters]
    back = affine.invert(affine.compose(np.array(to_upright, float), to_view))
    return [(odds, pose.moved(back)) for odds, pose in finder.candidates(cv2.rotate(view, code))]


def _later(
    rgb: NDArray, candidates: Iterable[tuple[float, Pose]], known: list[Reading]
) -> list[Reading]:
    likely = [(odds, pose) for odds, pose in candidates if odds > MIN_FINDER_ODDS_LATER]
    return _confirmed(rgb, likely, known, MIN_JOINT_ODDS_LATER)


def _confirmed(
    rgb: NDArray, candidates: list[tuple[float, Pose]], known: list[Reading], needed: float
) -> list[Reading]:
    """The candidates that prove to be faces, and are not among `known`."""
    faces: list[Reading] = []

    def is_new(pose: Pose) -> bool:
        return not any(pose.overlaps(face.pose) for face in (*known, *faces))

    for odds, pose in candidates:
        if is_new(pose):
            reading = _right_way_up(rgb, read_face(rgb, pose, give_up_below=-MIN_FACE_ODDS))
            joint = odds + _conviction(reading)
            if reading.face_odds > MIN_FACE_ODDS and joint > needed and is_new(reading.pose):
                faces.append(reading)
    return faces


def _conviction(reading: Reading) -> float:
    return reading.face_odds - SPREAD_PENALTY * reading.looseness


def _right_way_up(rgb: NDArray, reading: Reading) -> Reading:
    """The best of the four quarter turns, if the face is in doubt.

    Upside down, a mask passes for a hat, and the network may not notice that the face is turned.
    """
    if reading.face_odds <= MIN_FACE_ODDS or reading.looseness < LOOSE:
        return reading
    poses = (replace(reading.pose, roll=reading.pose.roll + k * math.pi / 2) for k in (1, 2, 3))
    others = (read_face(rgb, pose, give_up_below=-MIN_FACE_ODDS) for pose in poses)
    return max(reading, *others, key=_conviction)
