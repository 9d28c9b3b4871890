"""The faces of one picture: found by the networks, or placed by the caller's boxes or landmarks."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from facemend.errors import LandmarkError, OptionError, PhotoError
from facemend.files.landmarks import read_landmarks
from facemend.geometry import affine
from facemend.locate import scheme
from facemend.locate.parser import Sighting, find_faces, parse
from facemend.locate.pose import Pose
from facemend.model.model import Model

Selection = str | int | Sequence[int]
Landmarks = ArrayLike | str | os.PathLike[str]
MIN_FACE = 8  # pixels


@dataclass(frozen=True, eq=False)
class Subject:
    """A face. The caller's landmarks have no `spread`, and come with no `sighting`."""

    landmarks: NDArray
    spread: NDArray
    box: tuple[float, float, float, float]
    score: float = 1.0
    sighting: Sighting | None = None

    @classmethod
    def at(cls, landmarks: NDArray) -> "Subject":
        return cls(landmarks, np.zeros(len(landmarks)), _box(landmarks))

    @classmethod
    def seen(cls, sighting: Sighting) -> "Subject":
        points = sighting.landmarks
        return cls(
            points, sighting.spread, _box(points), float(expit(sighting.face_odds)), sighting
        )

    @property
    def size(self) -> float:
        return (self.box[2] + self.box[3]) / 2

    def sighted(self, rgb: NDArray) -> Sighting:
        """What the landmark and occlusion network makes of this face."""
        if self.sighting is not None:
            return self.sighting
        ours = len(self.landmarks) == scheme.N_POINTS
        return parse(rgb, Pose.of(self.landmarks) if ours else Pose.in_box(*self.box))


def _box(points: NDArray) -> tuple[float, float, float, float]:
    x, y = points.min(0).tolist()
    width, height = np.ptp(points, axis=0).tolist()
    return x, y, width, height


def find_subjects(
    rgb: NDArray, model: Model, boxes: ArrayLike | None = None, landmarks: Landmarks | None = None
) -> list[Subject]:
    """The faces in `rgb`, largest first."""
    height, width = rgb.shape[:2]
    if boxes is not None and landmarks is not None:
        raise OptionError("give boxes or landmarks, not both")
    if model.mesh is None:
        if (height, width) != model.size:
            raise PhotoError(
                f"this model is for aligned crops of {model.size[1]} x {model.size[0]} pixels, "
                f"and the photo is {width} x {height}"
            )
        return [Subject(np.empty((0, 2)), np.empty(0), (0.0, 0.0, float(width), float(height)))]
    n_points = len(model.mesh.shape)
    if landmarks is not None:
        subjects = [Subject.at(points) for points in _checked_landmarks(landmarks, model)]
        for subject in subjects:
            _check_box(subject.box, rgb.shape, "the landmarks' box")
    elif n_points != scheme.N_POINTS:
        raise LandmarkError(
            f"this model has {n_points} landmarks, and facemend finds its own {scheme.N_POINTS}: "
            "pass landmarks= or --landmarks FILE.pts"
        )
    elif boxes is not None:
        rows = [_check_box(box, rgb.shape, "the box") for box in _numbers(boxes, "boxes", (4,))]
        subjects = [Subject.seen(parse(rgb, Pose.in_box(*box))) for box in rows]
    else:
        subjects = [Subject.seen(sighting) for sighting in find_faces(rgb)]
    return sorted(subjects, key=lambda subject: -subject.size)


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


def _checked_landmarks(landmarks: Landmarks, model: Model) -> NDArray:
    assert model.mesh is not None
    if isinstance(landmarks, str | os.PathLike):
        landmarks = read_landmarks(landmarks)
    faces = _numbers(landmarks, "this model's landmarks", model.mesh.shape.shape)
    for points in faces:
        if not forms_face(points, model.mesh.shape):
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


def selected(select: Selection, count: int) -> set[int]:
    """Which of `count` faces `select` names."""
    if isinstance(select, str) and select in ("all", "largest"):
        return set(range(count if select == "all" else min(count, 1)))
    indices = np.atleast_1d(np.asarray(select, object)).tolist()
    if not all(isinstance(index, int | np.integer) for index in indices):
        raise OptionError(f"select must be 'all', 'largest' or face indices, not {select!r}")
    if count and not all(0 <= index < count for index in indices):
        raise OptionError(f"select must be from 0 to {count - 1} for this photo, not {select!r}")
    return set(indices) if count else set()
