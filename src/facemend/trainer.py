"""`train`: from the user's photos to a model, passing over those that cannot serve."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facemend.detection import network
from facemend.errors import FacemendError, LandmarkError, NoFaceError, OptionError, TrainingError
from facemend.files.folders import find_photos
from facemend.files.landmarks import read_landmarks
from facemend.files.photos import read_photo
from facemend.locate.face import LocatedFace
from facemend.locate.given import MIN_FACE, forms_face
from facemend.locate.search import find_faces
from facemend.model import copies
from facemend.model.fit import fingerprint, fit_model
from facemend.model.model import Model
from facemend.pixels import as_rgb8

Progress = Callable[[str, int, int], None]

MIN_FACES = 10  # fewer give too few components, and labels, to tell one face from another
MIN_POINTS = 3
MAX_CROP_SIDE = 256  # an aligned model has full rank: 1,200 components of this size take 300 MB
MAX_HIDDEN = 0.03  # of a face's box: more, and the model would learn the occluder as a face

_log = logging.getLogger("facemend")


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A usable photo. Its pixels are read again when their turn comes."""

    name: str
    source: Any
    fingerprint: int
    landmarks: NDArray | None
    layout: str  # its size if aligned, and otherwise its number of landmarks
    close_up: NDArray  # small and grey, to know its copies by


def train(
    images: Any,
    landmarks: Iterable[Any] | None = None,
    aligned: bool = False,
    keep_faces: bool = False,
    *,
    progress: Progress | None = None,
) -> Model:
    """Fit a model to clean faces. Each photo that is skipped is logged, with the reason.

    Copies of one photo count once, even if resized, mirrored, cropped or regraded.

    Args:
        images: A folder, or any number of paths, arrays or PIL images.
        landmarks: For each image, N x 2 points in any one scheme, a .pts file, or None. Where
            none are given, NAME.pts beside the photo is used, or else the largest face is found.
        aligned: The images are aligned crops of one size. Restoring with the model then takes
            such crops, and neither finds nor warps faces. Implies `keep_faces`.
        keep_faces: Keep the faces in the model, as the patch labels, as Yun and Choi do.
        progress: Called with the stage, the steps done and their total.

    Example:
        >>> import facemend, skimage.data
        >>> facemend.train(skimage.data.lfw_subset()[:100], aligned=True)
        <Model of 100 faces, aligned>
    """
    if aligned and landmarks is not None:
        raise OptionError("aligned crops take no landmarks: give one or the other")
    sources = _sources(images)
    marks = [None] * len(sources) if landmarks is None else _listed(landmarks, "landmarks")
    if len(marks) != len(sources):
        raise LandmarkError(f"there are {len(sources)} images and {len(marks)} sets of landmarks")

    faces = _agreeing(list(_candidates(sources, marks, aligned, progress)))
    seen = {face.fingerprint for face in faces}
    if progress:
        progress("looking for copies", 0, 1)
    faces = _distinct(faces)
    if len(faces) < MIN_FACES:
        raise TrainingError(
            f"training needs at least {MIN_FACES} different faces, and found {len(faces)} in "
            f"{len(sources)} photos: add photos, or mend those that were skipped"
        )
    if aligned and not keep_faces:
        _log.warning("an aligned model keeps its training faces: share it only as you would them")
    shapes = None if aligned else np.array([face.landmarks for face in faces])
    copied = np.array(sorted(seen - {face.fingerprint for face in faces}), np.uint64)
    pixels = _read_again([face.source for face in faces], progress)
    del faces  # their close-ups would add to the peak of memory
    model = fit_model(pixels, shapes, keep_faces=keep_faces or aligned)
    return replace(model, copies=copied) if len(copied) else model


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _listed(values: Any, name: str) -> list[Any]:
    if _is_path(values) or not isinstance(values, Iterable):
        raise OptionError(f"{name} must have one entry for each photo, not be {values!r}")
    return list(values)


def _sources(images: Any) -> list[Any]:
    if _is_path(images):
        return find_photos(images)
    if isinstance(images, np.ndarray) and images.dtype.kind in "uf" and images.shape[2:] <= (4,):
        raise OptionError(f"images is one array of shape {images.shape}: give a list of photos")
    return _listed(images, "images")


def _reporting(items: list[Any], stage: str, progress: Progress | None) -> Iterator[Any]:
    for done, item in enumerate(items, 1):
        yield item
        if progress:
            progress(stage, done, len(items))


def _candidates(
    sources: list[Any], marks: list[Any], aligned: bool, progress: Progress | None
) -> Iterator[_Candidate]:
    for index, source in enumerate(_reporting(sources, "checking photos", progress)):
        name = str(source) if _is_path(source) else f"image {index}"
        try:
            yield _examine(name, source, marks[index], aligned)
        except FacemendError as error:
            _skip(name, str(error))


def _read_again(sources: list[Any], progress: Progress | None) -> Iterator[NDArray]:
    for source in _reporting(sources, "reading faces", progress):
        yield as_rgb8(read_photo(source).pixels)
    if progress:
        progress("fitting", 0, 1)


def _skip(name: str, reason: str) -> None:
    _log.warning("skipped %s: %s", name, reason)


def _examine(name: str, source: Any, marks: Any, aligned: bool) -> _Candidate:
    rgb = as_rgb8(read_photo(source).pixels)
    height, width = rgb.shape[:2]
    if aligned:
        if not MIN_FACE <= min(height, width) <= max(height, width) <= MAX_CROP_SIDE:
            raise TrainingError(
                f"it is {width} x {height}, and an aligned crop has {MIN_FACE} to "
                f"{MAX_CROP_SIDE} pixels a side"
            )
        layout = f"{width} x {height} pixels"
        return _Candidate(name, source, fingerprint(rgb), None, layout, copies.crop_thumbnail(rgb))
    if marks is None and _is_path(source) and os.path.lexists(Path(source).with_suffix(".pts")):
        marks = Path(source).with_suffix(".pts")
    points = _find_clean_face(rgb) if marks is None else _checked_points(marks, width, height)
    layout = f"{len(points)} landmarks"
    return _Candidate(name, source, fingerprint(rgb), points, layout, copies.close_up(rgb, points))


def _find_clean_face(rgb: NDArray) -> NDArray:
    face = max(map(LocatedFace.of, find_faces(rgb)), key=lambda face: face.size, default=None)
    if face is None:
        raise NoFaceError("no face found")
    if why := face.too_turned():
        raise TrainingError(f"the face is {why}")
    found = network.detect(rgb, face)
    kinds = sorted(found.kinds.keys() - {"spectacles"})  # the face shows through those
    if found.under(kinds).sum() > MAX_HIDDEN * face.size**2:
        raise TrainingError(f"something hides the face ({', '.join(kinds)})")
    return face.landmarks


def _checked_points(marks: Any, width: int, height: int) -> NDArray:
    try:
        points = read_landmarks(marks) if _is_path(marks) else np.array(marks, float)
    except (TypeError, ValueError) as error:
        raise LandmarkError("its landmarks are not an array of numbers") from error
    if points.shape[1:] != (2,) or len(points) < MIN_POINTS or not np.isfinite(points).all():
        raise LandmarkError(f"its landmarks are not {MIN_POINTS} or more finite pairs of x and y")
    # Twice the spread across the thinnest direction, which is 0 for points in a line.
    if 2 * np.sqrt(max(np.linalg.eigvalsh(np.cov(points.T))[0], 0)) < MIN_FACE / 2:
        raise LandmarkError("its landmarks span no face: give them in pixels")
    if ((points >= 0) & (points < (width, height))).all(1).mean() < 0.5:
        raise LandmarkError(f"most of its landmarks lie outside its {width} x {height} pixels")
    return points


def _agreeing(faces: list[_Candidate]) -> list[_Candidate]:
    """Those with the commonest layout and, if they have landmarks, a shape like the others'."""
    if not faces:
        return faces
    ((layout, _),) = Counter(face.layout for face in faces).most_common(1)
    shapes = [f.landmarks for f in faces if f.layout == layout and f.landmarks is not None]
    usual = _usual_shape(shapes) if shapes else None
    kept = []
    for face in faces:
        if face.layout != layout:
            _skip(face.name, f"it has {face.layout}, and most photos have {layout}")
        elif usual is None or face.landmarks is None or forms_face(face.landmarks, usual):
            kept.append(face)
        else:
            _skip(face.name, "its landmarks are mirrored, or in another order than the others'")
    return kept


def _usual_shape(shapes: list[NDArray]) -> NDArray:
    return np.median([(shape - shape.mean(0)) / shape.std(0).mean() for shape in shapes], 0)


def _distinct(faces: list[_Candidate]) -> list[_Candidate]:
    """One of each photo's copies: that with the largest face, or the first of aligned crops."""
    order, thumbnails = list(range(len(faces))), [face.close_up for face in faces]
    if shapes := [face.landmarks for face in faces if face.landmarks is not None]:
        order.sort(key=lambda index: -shapes[index].var(0).sum())
        usual = _usual_shape(shapes)
        thumbnails = [copies.thumbnail(thumbnails[i], shapes[i], usual) for i in order]
    originals = copies.find_originals(thumbnails, aligned=not shapes)
    kept = []
    for index, original in sorted(zip(order, originals)):
        if order[original] == index:
            kept.append(faces[index])
        else:
            _skip(faces[index].name, f"it shows the same picture as {faces[order[original]].name}")
    return kept
