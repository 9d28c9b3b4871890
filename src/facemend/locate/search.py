"""Finding every face: the finder proposes, and the landmark network has the last word."""

import math
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate import finder
from facemend.locate.finder import SMALLEST_FACE, Candidate
from facemend.locate.landmarker import POSE_TOLERANCE, Reading, cross_checked, followed, read_crop
from facemend.locate.pose import CROP_FACE, Pose
from facemend.locate.pyramid import Pyramid
from facemend.locate.trust import LOOSE

# A face needs the log-odds of the two networks to add up to this, and the second's not to object.
MIN_JOINT_ODDS, MIN_FACE_ODDS = 0.0, 1.0
# Log-odds lost for each face size of landmark spread: on a thing, the points have nowhere to be.
SPREAD_PENALTY = 150.0
# Every further search is another chance of a false face, so what it finds must be surer.
MIN_JOINT_ODDS_LATER, MIN_FINDER_ODDS_LATER = 3.0, -1.0
# A candidate under the first is read only if its close-up is over the second. That stops four in
# five false ones, and one in 200 of the held-out faces that are small, covered and degraded.
SURE_FINDER_ODDS, MIN_CLOSE_UP_ODDS = 3.5, 0.75
# A face this many times smaller than another is far in the background, and is not looked for.
SIZE_RANGE = 16
GLANCE_SIDE = 800  # pixels: a picture is tried on its side at no more than this
SMALL_FACE = 56  # pixels: where the largest face is smaller, still smaller ones are looked for
UPRIGHT = math.pi / 4


def find_faces(rgb: NDArray) -> list[Reading]:
    """Every face in `rgb` (uint8). A picture with no sure, large, upright one takes longer."""
    pyramid = Pyramid(rgb)
    faces = _very_large(pyramid)
    smallest = max((face.pose.size / SIZE_RANGE for face in faces), default=SMALLEST_FACE)
    candidates = finder.candidates(pyramid, smallest)
    if faces:
        faces += _confirmed(pyramid, _likely(candidates), faces, MIN_JOINT_ODDS)
    elif candidates:
        faces = _first(pyramid, *candidates)
    if max(rgb.shape[:2]) <= GLANCE_SIDE and all(face.pose.size < SMALL_FACE for face in faces):
        faces += _later(pyramid, finder.small_candidates(pyramid), faces)
    sure = [face for face in faces if face.looseness < LOOSE]
    if any(abs(face.pose.roll) <= UPRIGHT for face in sure):
        return faces
    rivals = [face for face in faces if face not in sure] + _turned(pyramid, sure)
    for face in sorted(rivals, key=_conviction, reverse=True):
        if not any(face.pose.overlaps(other.pose) for other in sure):
            sure.append(face)
    return sure


def _very_large(pyramid: Pyramid) -> list[Reading]:
    """The sure faces that are large enough to spare the search its finest and costliest part."""
    least = SIZE_RANGE * SMALLEST_FACE
    if max(pyramid.rgb.shape[:2]) < 2 * least:
        return []
    large = [found for found in finder.candidates(pyramid, least) if found.pose.size > least]
    faces = _later(pyramid, large, [])
    return [face for face in faces if face.pose.size > least and face.looseness < LOOSE]


def _first(pyramid: Pyramid, likeliest: Candidate, *others: Candidate) -> list[Reading]:
    """The candidates that are faces. Most pictures have one, so the likeliest gets every chance."""
    face = _read(pyramid, likeliest, MIN_JOINT_ODDS, insist=True)
    faces = [face] if face else []
    return faces + _confirmed(pyramid, others, faces, MIN_JOINT_ODDS)


def _turned(pyramid: Pyramid, known: list[Reading]) -> list[Reading]:
    """The other faces of a picture that may lie on its side or upside down."""
    rgb = pyramid.rgb
    small, to_small = pyramid.shrunk(0.6 * GLANCE_SIDE / max(rgb.shape[:2]))
    faces: list[Reading] = []
    for quarters in (1, 2, 3):
        faces += _later(pyramid, _candidates(small, to_small, quarters), known + faces)
        turn = Pose(0, 0, 1, quarters * math.pi / 2)
        if small is not rgb and any(f.pose.roll_from(turn) < UPRIGHT for f in known + faces):
            candidates = _candidates(rgb, affine.resizing(1, 1), quarters)
            faces += _later(pyramid, candidates, known + faces)
    return faces


def _candidates(view: NDArray, to_view: NDArray, quarters: int) -> list[Candidate]:
    """What may be faces turned clockwise by `quarters` in `view`, as poses in the picture."""
    height, width = view.shape[:2]
    code, to_upright = {
        1: (cv2.ROTATE_90_COUNTERCLOCKWISE, [[0, 1, 0], [-1, 0, width - 1]]),
        2: (cv2.ROTATE_180, [[-1, 0, width - 1], [0, -1, height - 1]]),
        3: (cv2.ROTATE_90_CLOCKWISE, [[0, -1, height - 1], [1, 0, 0]]),
    }[quarters]
    back = affine.invert(affine.compose(np.array(to_upright, float), to_view))
    found = finder.candidates(Pyramid(cv2.rotate(view, code)))
    return [Candidate(odds, pose.moved(back)) for odds, pose in found]


def _later(
    pyramid: Pyramid, candidates: Iterable[Candidate], known: list[Reading]
) -> list[Reading]:
    return _confirmed(pyramid, _likely(candidates), known, MIN_JOINT_ODDS_LATER)


def _likely(candidates: Iterable[Candidate]) -> list[Candidate]:
    return [found for found in candidates if found.odds > MIN_FINDER_ODDS_LATER]


def _confirmed(
    pyramid: Pyramid, candidates: Iterable[Candidate], known: list[Reading], needed: float
) -> list[Reading]:
    """The candidates that prove to be faces, and are not among `known`."""
    faces: list[Reading] = []

    def is_new(pose: Pose) -> bool:
        return not any(pose.overlaps(face.pose) for face in (*known, *faces))

    for odds, pose in candidates:
        if not is_new(pose):
            continue
        if odds < SURE_FINDER_ODDS:
            close_odds, pose = finder.close_up(pyramid, pose)
            if close_odds < MIN_CLOSE_UP_ODDS:
                continue
        if (face := _read(pyramid, Candidate(odds, pose), needed)) and is_new(face.pose):
            faces.append(face)
    return faces


def _read(
    pyramid: Pyramid, candidate: Candidate, needed: float, insist: bool = False
) -> Reading | None:
    """The face at `candidate`, if there is one.

    The finder can be far out on a covered face that is turned aside. The landmarks of the failed
    reading still point to the face, and with `insist` it is read again there.
    """
    level, to_level = pyramid.shrunk(CROP_FACE / candidate.pose.size)
    pose, to_picture = candidate.pose.moved(to_level), affine.invert(to_level)
    first = read_crop(level, pose.to_crop())
    reading = _right_way_up(level, followed(level, first, pose, -MIN_FACE_ODDS))
    if reading.face_odds > MIN_FACE_ODDS and candidate.odds + _conviction(reading) > needed:
        return cross_checked(level, reading).moved(to_picture)
    if insist and first.pose.gap_to(pose) > POSE_TOLERANCE:
        again = Candidate(candidate.odds, first.pose.moved(to_picture))
        return _read(pyramid, again, MIN_JOINT_ODDS_LATER)
    return None


def _conviction(reading: Reading) -> float:
    return reading.face_odds - SPREAD_PENALTY * reading.looseness


def _right_way_up(rgb: NDArray, reading: Reading) -> Reading:
    """The best of the four quarter turns, if the face is in doubt.

    Upside down, a mask passes for a hat, and the network may not notice that the face is turned.
    """
    if reading.face_odds <= MIN_FACE_ODDS or reading.looseness < LOOSE:
        return reading
    poses = (replace(reading.pose, roll=reading.pose.roll + k * math.pi / 2) for k in (1, 2, 3))
    others = (followed(rgb, read_crop(rgb, pose.to_crop()), pose, -MIN_FACE_ODDS) for pose in poses)
    return max(reading, *others, key=_conviction)
