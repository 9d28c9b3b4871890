"""The faces at the caller's own boxes or landmarks."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facemend.errors import LandmarkError
from facemend.files.landmarks import read_landmarks
from facemend.geometry import affine
from facemend.locate import five_points, scheme
from facemend.locate.face import LocatedFace
from facemend.locate.landmarker import read_face
from facemend.locate.pose import Pose
from facemend.subspace.pca import Subspace

Landmarks = ArrayLike | str | os.PathLike[str]
MIN_FACE = 8  # pixels
MIN_BOX_ODDS = -0.5  # more lenient than a search, since the caller has seen a face here
N_IBUG = 68
# The share of the points' scatter that the mean shape may leave unexplained. In profile the five
# fall almost on a line, and such a face is to be reported as turned, not refused.
MAX_UNLIKE, MAX_UNLIKE_FIVE = 0.4, 0.6
MAX_GAP = 0.15  # in face sizes: a reading this far from the given five is of something else
# Variances on a mean shape of side 1. Another detector's points are about 1% of it from ours.
OTHER_SCHEME_NOISE, UNKNOWN = 1e-4, 1e6
_FIVE_ORDER = "this order: eyes, nose tip, mouth corners, each with the picture's left first"


def in_boxes(rgb: NDArray, boxes: ArrayLike) -> list[LocatedFace]:
    rows = [_check_box(box, rgb.shape, "the box") for box in _numbers(boxes, "boxes", [(4,)])]
    readings = [read_face(rgb, Pose.in_box(*box)) for box in rows]
    return [replace(LocatedFace.of(r), is_face=r.face_odds > MIN_BOX_ODDS) for r in readings]


def at_landmarks(rgb: NDArray, landmarks: Landmarks, shapes: Subspace) -> list[LocatedFace]:
    """The points are in the scheme of `shapes` or, if that is ours, iBUG's 68 or the five."""
    if isinstance(landmarks, str | os.PathLike):
        landmarks = read_landmarks(landmarks)
    mean = shapes.mean.astype(float)
    means = [mean]
    if len(mean) == scheme.N_POINTS:
        means = [five_points.of(mean), mean[:N_IBUG], mean]
    usual = {len(points): points for points in means}
    faces = _numbers(landmarks, "this model's landmarks", [points.shape for points in means])
    return [_at_points(rgb, points, usual[len(points)], shapes) for points in faces]


def _at_points(rgb: NDArray, points: NDArray, usual: NDArray, shapes: Subspace) -> LocatedFace:
    """`usual` is where the mean shape has those points."""
    whole = len(points) == len(shapes.mean)
    five = not whole and len(points) == five_points.N_POINTS
    if not forms_face(points, usual, MAX_UNLIKE_FIVE if five else MAX_UNLIKE):
        order = _FIVE_ORDER if five else "the model's order"
        raise LandmarkError(f"the landmarks do not form a face: give x, y in {order}")
    to_picture = affine.fit_similarity(usual, points)
    face = LocatedFace.at(points if whole else affine.apply(to_picture, shapes.mean))
    _check_box(face.box, rgb.shape, "the landmarks' box")
    if five:
        return _read_near(rgb, points, face)
    return face if whole else LocatedFace.at(_extended(points, to_picture, shapes))


def _extended(points: NDArray, to_picture: NDArray, shapes: Subspace) -> NDArray:
    """`points`, and after them the scheme's others where the shape model expects them."""
    seen, noise = shapes.mean.astype(float), np.full(shapes.mean.shape, UNKNOWN)
    seen[: len(points)] = affine.apply(affine.invert(to_picture), points)
    noise[: len(points)] = OTHER_SCHEME_NOISE
    return np.vstack([points, affine.apply(to_picture, shapes.denoise(seen, noise))[len(points) :]])


def _read_near(rgb: NDArray, five: NDArray, guess: LocatedFace) -> LocatedFace:
    """The network's landmarks if they agree with the caller's `five`, and otherwise `guess`."""
    face = LocatedFace.of(guess.read(rgb))
    gap = np.linalg.norm(five_points.of(face.landmarks) - five, axis=1).mean()
    return face if gap < MAX_GAP * max(face.size, guess.size) else guess


def _numbers(values: Any, name: str, items: list[tuple[int, ...]]) -> NDArray:
    """`values`, one item or several, as a stack of finite items of one of those shapes."""
    try:
        array = np.array(values, float)
    except (TypeError, ValueError) as error:
        raise LandmarkError(f"{name} must be an array of numbers") from error
    if array.shape == (0,):
        return array.reshape(0, *items[0])
    item = array.shape[-len(items[0]) :]
    if item not in items or array.ndim > len(item) + 1:
        wanted = " or ".join(" x ".join(map(str, shape)) for shape in items)
        raise LandmarkError(f"{name} must be {wanted} numbers for each face, not {array.shape}")
    if not np.isfinite(array).all():
        raise LandmarkError(f"{name} hold NaN or infinity")
    return array.reshape(-1, *item)


def forms_face(points: NDArray, mean_shape: NDArray, limit: float = MAX_UNLIKE) -> bool:
    """No face is as unlike the mean shape as its mirror image or a shuffle of it is."""
    fitted = affine.apply(affine.fit_similarity(mean_shape, points), mean_shape)
    return bool((points - fitted).var(0).sum() < limit * points.var(0).sum())


def _check_box(box: Any, shape: tuple, name: str) -> Any:
    x, y, width, height = box
    text = f"{name} ({x:g}, {y:g}, {width:g}, {height:g})"
    if not MIN_FACE <= min(width, height) <= max(width, height) <= 4 * max(shape[:2]):
        raise LandmarkError(
            f"{text} must be x, y, width, height: at least {MIN_FACE} pixels, and not far larger "
            "than the photo"
        )
    if x + width <= 0 or y + height <= 0 or x >= shape[1] or y >= shape[0]:
        raise LandmarkError(f"{text} lies outside the photo, which is {shape[1]} x {shape[0]}")
    return box
