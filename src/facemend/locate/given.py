"""The faces at the caller's own boxes or landmarks."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facemend.errors import LandmarkError
from facemend.files.landmarks import read_landmarks
from facemend.geometry import affine
from facemend.locate.face import LocatedFace
from facemend.locate.landmarker import read_face
from facemend.locate.pose import Pose

Landmarks = ArrayLike | str | os.PathLike[str]
MIN_FACE = 8  # pixels


def in_boxes(rgb: NDArray, boxes: ArrayLike) -> list[LocatedFace]:
    rows = [_check_box(box, rgb.shape, "the box") for box in _numbers(boxes, "boxes", (4,))]
    return [LocatedFace.of(read_face(rgb, Pose.in_box(*box))) for box in rows]


def at_landmarks(rgb: NDArray, landmarks: Landmarks, mean_shape: NDArray) -> list[LocatedFace]:
    faces = [LocatedFace.at(points) for points in _checked_landmarks(landmarks, mean_shape)]
    for face in faces:
        _check_box(face.box, rgb.shape, "the landmarks' box")
    return faces


def _numbers(values: Any, name: str, item: tuple[int, ...]) -> NDArray:
    """`values`, one item or several, as a stack of finite items."""
    try:
        array = np.array(values, float)
    except (TypeError, ValueError) as error:
        raise LandmarkError(f"{name} must be an array of numbers") from error
    if array.shape[-len(item) :] != item or array.ndim > len(item) + 1:
        if array.shape == (0,):
            return array.reshape(0, *item)
        wanted = " x ".join(map(str, item))
        raise LandmarkError(f"{name} must be {wanted} numbers for each face, not {array.shape}")
    if not np.isfinite(array).all():
        raise LandmarkError(f"{name} hold NaN or infinity")
    return array.reshape(-1, *item)


def _checked_landmarks(landmarks: Landmarks, mean_shape: NDArray) -> NDArray:
    if isinstance(landmarks, str | os.PathLike):
        landmarks = read_landmarks(landmarks)
    faces = _numbers(landmarks, "this model's landmarks", mean_shape.shape)
    for points in faces:
        if not forms_face(points, mean_shape):
            raise LandmarkError("the landmarks do not form a face: give x, y in the model's order")
    return faces


def forms_face(points: NDArray, mean_shape: NDArray) -> bool:
    """No face is as unlike the mean shape as its mirror image or a shuffle of it is."""
    fitted = affine.apply(affine.fit_similarity(mean_shape, points), mean_shape)
    return bool((points - fitted).var(0).sum() < 0.4 * points.var(0).sum())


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
