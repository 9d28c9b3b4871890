"""`restore` and `detect`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from facemend import references as reference_photos
from facemend.channels import Channels, read_as_rgb, reordered
from facemend.detection.kinds import removal
from facemend.detection.occlusion import Occlusion, surround
from facemend.errors import MaskWithoutFaceError, OptionError
from facemend.files.guard import Guard
from facemend.files.masks import read_mask, refuse_inverted
from facemend.geometry import regions
from facemend.geometry.membrane import inpaint
from facemend.locate.given import Landmarks
from facemend.locate.pose import BLANK
from facemend.methods import resolve
from facemend.model.model import Model
from facemend.pipeline import Patch, Pipeline
from facemend.pixels import as_rgb8, paint
from facemend.plan import Plan, Selection, follow_mask, plan_holes, unknown_under
from facemend.report import describe, union
from facemend.result import Detection, Errors, Findings, Result
from facemend.stages import Method
from facemend.threads import serial_blas

SMOOTH_FILL_ERROR = 0.1  # the mean error of plain smooth inpainting


@serial_blas()
def detect(
    image: Any,
    *,
    method: str | Method = "fusion",
    model: Model | None = None,
    select: Selection = "all",
    remove: str | Iterable[str] = "auto",
    boxes: ArrayLike | None = None,
    landmarks: Landmarks | None = None,
    channels: Channels = "rgb",
) -> Detection:
    """Find the faces in `image` and what hides them. The arguments are those of `restore`."""
    pipeline, kinds = pipeline_of(model, method), removal(remove)
    photo = read_as_rgb(image, channels)
    rgb = as_rgb8(photo.pixels)
    occlusions = pipeline.detect(rgb, pipeline.locate(rgb, boxes, landmarks))
    plans = plan_holes(pipeline.model.frame, occlusions, select, kinds)
    return Detection(
        mask=union(((plan.box, plan.removed) for plan in plans), rgb.shape),
        faces=[describe(plan, "occluded") for plan in plans],
        changed=union(((plan.box, plan.hole.wanted) for plan in plans), rgb.shape),
        original=photo,
        _findings=Findings(occlusions, select, kinds),
        _channels=channels,
    )


@serial_blas()
def restore(
    image: Any,
    *,
    mask: Any = None,
    detection: Detection | None = None,
    method: str | Method = "fusion",
    model: Model | None = None,
    select: Selection | None = None,
    remove: str | Iterable[str] | None = None,
    boxes: ArrayLike | None = None,
    landmarks: Landmarks | None = None,
    references: Sequence[Any] | Mapping[int, Any] | None = None,
    seed: int | None = None,
    channels: Channels = "rgb",
) -> Result:
    """Fill in what hides each face. The fill is a statistical guess and cannot identify anyone.

    Args:
        image: A grey or RGB(A) array (uint8, uint16, or float from 0 to 1), anything with
            `__array__`, a PIL image, a path, a file's bytes or a binary file.
        mask: What to fill (True or white is hidden), in any of those forms. It is filled
            in full, and nothing else changes. Without it, occluders are detected.
        detection: From `detect` on this image, so that nothing is searched for again. Its `select`
            and `remove` hold unless they are given here.
        method: A name, or an options object such as `YunChoi(patch_size=2)`.
        model: From `train` or `Model.load`; the bundled one by default.
        select: "all" (the default), "largest", or indices into the faces, sorted largest first.
        remove: "auto" (the default), "all", or kinds: sunglasses, spectacles, mask, hand, object
            and mark.
        boxes: x, y, width, height for each face, instead of finding them.
        landmarks: 5, 68 or 84 x 2 points for each face, or a .pts file, instead of finding them.
        references: Clean photos of the one person to be filled, or a dict of them by face index.
        seed: Gives another plausible fill for each value. None gives the likeliest.
        channels: "rgb", or "bgr" if arrays are in OpenCV's order. The result is in that order.

    Example:
        >>> import facemend, skimage.data
        >>> photo = skimage.data.astronaut()
        >>> photo[88:114, 180:270] = 0
        >>> facemend.restore(photo).faces[0].status
        'restored'
    """
    guard = Guard.of_options(mask, landmarks, references)
    pipeline, photo = pipeline_of(model, method), read_as_rgb(image, channels)
    frame, rgb = pipeline.model.frame, as_rgb8(photo.pixels)
    check_seed(seed)
    choices = _choices(detection, select, remove)
    if mask is not None:
        mask = read_mask(mask, rgb.shape[:2], allow_empty=True)

    if detection is not None:
        _check_detection(detection, rgb, pipeline.model, boxes, landmarks)
        occlusions = choices.occlusions
    elif mask is None:
        occlusions = pipeline.detect(rgb, pipeline.locate(rgb, boxes, landmarks))
    else:
        rgb = _blanked(rgb, mask)
        faces = pipeline.locate(rgb, boxes, landmarks)
        if landmarks is None:
            faces = [face.looked_at_again(rgb) for face in faces]
        occlusions = [Occlusion(face, surround(face, rgb.shape)) for face in faces]
    plans = plan_holes(frame, occlusions, choices.select, choices.remove)
    if mask is not None:
        plans = _following(mask, plans, pipeline.model, blanked=detection is None)

    restored = np.array(photo.pixels, order="C")
    guides = reference_photos.by_face(references, frame, plans, channels)
    errors = [_paint(restored, patch) for patch in pipeline.mend(rgb, plans, guides, seed)]
    changed = union(((plan.box, plan.hole.wanted) for plan in plans), rgb.shape)
    if mask is None:
        mask = union(((plan.box, plan.removed) for plan in plans), rgb.shape)
    else:
        if (rest := mask > changed).any():  # no face has filled this
            errors.append(_paint(restored, _smooth_patch(restored, rest)))
        mask, changed = mask.copy(), mask.copy()
    return Result(
        mask=mask,
        faces=[describe(plan, "restored") for plan in plans],
        changed=changed,
        image=reordered(restored, channels),
        original=photo,
        _guard=guard,
        _errors=errors if pipeline.method.filler(pipeline.model).estimates_error else None,
        _findings=replace(choices, occlusions=occlusions),
        _channels=channels,
    )


def pipeline_of(model: Model | None, method: str | Method) -> Pipeline:
    method = resolve(method)
    if model is not None and not isinstance(model, Model):
        raise OptionError(f"model must be a Model, as from Model.load(path), not {model!r}")
    return Pipeline(model or Model.bundled(), method)


def check_seed(seed: int | None) -> None:
    if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
        raise OptionError(f"seed must be a whole number from 0 up, not {seed!r}")


def _choices(
    detection: Detection | None, select: Selection | None, remove: str | Iterable[str] | None
) -> Findings:
    """The detection's findings and choices, or the defaults, with the caller's choices on top."""
    if detection is not None and not isinstance(detection, Detection):
        raise OptionError(f"detection must come from detect(), not be a {type(detection).__name__}")
    earlier = detection._findings if detection else Findings()
    return Findings(
        earlier.occlusions,
        earlier.select if select is None else select,
        earlier.remove if remove is None else removal(remove),
    )


def _check_detection(
    detection: Detection, rgb: NDArray, model: Model, boxes: Any, landmarks: Any
) -> None:
    if boxes is not None or landmarks is not None:
        raise OptionError("a detection has its faces: give boxes or landmarks to detect() instead")
    (height, width), (rows, columns) = rgb.shape[:2], detection.mask.shape
    if (height, width) != (rows, columns):
        raise OptionError(
            f"the detection is of a photo of {columns} x {rows}, and this one is {width} x "
            f"{height}: call detect() on this photo"
        )
    if any(len(face.landmarks) != len(model.frame.mean_shape) for face in detection.faces):
        raise OptionError("the detection was made with another model: give detect() this one")


def _blanked(rgb: NDArray, mask: NDArray) -> NDArray:
    """So that what lies under a given mask has no effect."""
    if mask.any():
        rgb, box = rgb.copy(), regions.box_of(mask)
        cv2.copyTo(np.full_like(rgb[box], BLANK), mask[box].view(np.uint8), rgb[box])
    return rgb


def _following(mask: NDArray, plans: list[Plan], model: Model, blanked: bool) -> list[Plan]:
    refuse_inverted(mask, [plan.occlusion.face.box for plan in plans])
    if mask.any() and not plans:
        raise MaskWithoutFaceError(
            "no face found around the mask: pass boxes=[(x, y, width, height)] or --box X,Y,W,H"
        )
    plans = follow_mask(model.frame, plans, mask)
    return unknown_under(plans, mask) if blanked else plans


def _smooth_patch(pixels: NDArray, hole: NDArray) -> Patch:
    box = regions.box_of(hole, margin=2)
    return Patch(box, hole[box], inpaint(as_rgb8(pixels[box]), hole[box]), SMOOTH_FILL_ERROR)


def _paint(pixels: NDArray, patch: Patch) -> Errors:
    paint(pixels[patch.box], patch.rgb, patch.changed)
    return patch.box, patch.changed, patch.error
