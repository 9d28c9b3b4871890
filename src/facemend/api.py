"""`restore` and `detect`."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facemend import occlusion
from facemend.errors import NoFaceError, OptionError
from facemend.files.masks import read_mask
from facemend.files.photos import read_photo
from facemend.geometry import regions
from facemend.geometry.membrane import inpaint
from facemend.locate.pose import BLANK
from facemend.methods import resolve
from facemend.methods.guidance import Guidance, Reference
from facemend.methods.mend import fit_shape, mend
from facemend.methods.method import Method
from facemend.model.model import Model
from facemend.occlusion import Occlusion
from facemend.pixels import as_rgb8, paint
from facemend.result import Detection, Errors, Result
from facemend.subjects import Landmarks, Selection, find_subjects, selected
from facemend.threads import serial_blas

SMOOTH_FILL_ERROR = 0.1  # the mean error of plain smooth inpainting


def detect(
    image: Any,
    *,
    method: str | Method = "fusion",
    model: Model | None = None,
    select: Selection = "all",
    boxes: ArrayLike | None = None,
    landmarks: Landmarks | None = None,
) -> Detection:
    """Find the faces in `image` and what hides them. The arguments are those of `restore`."""
    rgb = as_rgb8(read_photo(image).pixels)
    found = _survey(rgb, None, resolve(method), _model(model), select, boxes, landmarks)
    faces = [face.report("skipped" if why else "occluded", why) for face, why in found]
    return Detection(_union(found, rgb.shape), faces)


@serial_blas()
def restore(
    image: Any,
    *,
    mask: Any = None,
    method: str | Method = "fusion",
    model: Model | None = None,
    select: Selection = "all",
    boxes: ArrayLike | None = None,
    landmarks: Landmarks | None = None,
    references: Sequence[Any] | None = None,
    seed: int | None = None,
) -> Result:
    """Fill in what hides each face. The fill is a statistical guess and cannot identify anyone.

    Args:
        image: A grey or RGB(A) array (uint8, uint16, or float from 0 to 1), PIL image or path.
        mask: What to fill (True or white is hidden), as an array, PIL image or path. It is filled
            in full, and nothing else changes. Without it, occluders are detected.
        method: A name, or an options object such as `YunChoi(patch_size=2)`.
        model: From `train` or `Model.load`; the bundled one by default.
        select: "all", "largest", or indices into the faces, which are sorted largest first.
        boxes: x, y, width, height for each face, instead of finding them.
        landmarks: N x 2 points for each face, or a .pts file, instead of finding them.
        references: Clean photos of the one person to be filled.
        seed: Gives another plausible fill for each value. None gives the likeliest.

    Example:
        >>> import facemend, skimage.data
        >>> photo = skimage.data.astronaut()
        >>> photo[88:114, 180:270] = 0
        >>> facemend.restore(photo).faces[0].status
        'restored'
    """
    method, model = resolve(method), _model(model)
    photo = read_photo(image)
    hole = None if mask is None else read_mask(mask, photo.pixels.shape[:2])
    rgb = as_rgb8(photo.pixels)
    if hole is not None:
        rgb = rgb.copy()
        box = regions.box_of(hole)
        rgb[box][hole[box]] = BLANK
    found = _survey(rgb, hole, method, model, select, boxes, landmarks)
    if hole is not None and not found:
        raise NoFaceError(
            "no face found around the mask: pass boxes=[(x, y, width, height)] or --box X,Y,W,H"
        )
    wanted = [face for face, why in found if not why and face.hidden.any()]
    guidance = _guidance(model, references, seed, len(wanted))

    restored = np.array(photo.pixels, order="C")
    changed = np.zeros(rgb.shape[:2], bool)
    errors: list[Errors] = []
    for face in reversed(wanted):  # the largest is nearest, so it is painted last
        region = face.hole(hole)
        points = fit_shape(model, method, face.shape, guidance)
        mended = mend(model, method, guidance, rgb[face.box], points, region)
        box = regions.within(face.box, mended.box)
        paint(restored[box], mended.rgb, mended.filled)
        np.copyto(changed[box], True, where=mended.filled)
        errors.append((box, mended.filled, mended.error))
    if hole is not None and (rest := hole > changed).any():  # no face has filled this
        box = regions.box_of(rest, margin=2)
        paint(restored[box], inpaint(as_rgb8(restored[box]), rest[box]), rest[box])
        changed[box] |= rest[box]
        errors.append((box, rest[box], SMOOTH_FILL_ERROR))
    return Result(
        mask=_union(found, rgb.shape) if hole is None else hole.copy(),
        faces=[face.report("skipped" if why else "restored", why) for face, why in found],
        image=restored,
        changed=changed,
        original=photo,
        _errors=errors if model.refined and method.seamless else None,
    )


def _model(model: Model | None) -> Model:
    if model is not None and not isinstance(model, Model):
        raise OptionError(f"model must be a Model, as from Model.load(path), not {model!r}")
    return model or Model.bundled()


def _survey(
    rgb: NDArray,
    hole: NDArray | None,
    method: Method,
    model: Model,
    select: Selection,
    boxes: ArrayLike | None,
    landmarks: Landmarks | None,
) -> list[tuple[Occlusion, str | None]]:
    """Each face's occlusion, and the reason to skip it if there is one."""
    subjects = find_subjects(rgb, model, boxes, landmarks)
    chosen = selected(select, len(subjects))
    return [
        (
            occlusion.detected(rgb, model, method, subject, subjects)
            if hole is None
            else occlusion.given(hole, subject, subjects),
            occlusion.too_turned(subject) if index in chosen else "not selected",
        )
        for index, subject in enumerate(subjects)
    ]


def _union(found: list[tuple[Occlusion, str | None]], shape: tuple) -> NDArray:
    mask = np.zeros(shape[:2], bool)
    for face, why in found:
        if not why:
            np.copyto(mask[face.box], True, where=face.hidden)
    return mask


def _guidance(
    model: Model, references: Sequence[Any] | None, seed: int | None, n_faces: int
) -> Guidance:
    if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
        raise OptionError(f"seed must be a whole number from 0 up, not {seed!r}")
    if references is None:
        references = []
    elif not isinstance(references, list | tuple):
        references = [references]
    if references and n_faces > 1:
        raise OptionError(
            f"references show one person, and {n_faces} faces are to be filled: "
            "choose one with select= or --select"
        )
    return Guidance(tuple(_reference(model, r, i) for i, r in enumerate(references)), seed)


def _reference(model: Model, source: Any, index: int) -> Reference:
    """A photo's largest face; or, for a (photo, landmarks) pair, the face at those landmarks."""
    source, landmarks = source if isinstance(source, tuple) else (source, None)
    rgb = as_rgb8(read_photo(source).pixels)
    subjects = find_subjects(rgb, model, landmarks=landmarks)
    if not subjects:
        name = source if isinstance(source, str | os.PathLike) else index
        raise NoFaceError(f"no face found in reference {name}: use a clear photo of the person")
    return Reference(rgb, subjects[0].landmarks)
