"""What is measured: our methods, the references, and the outputs of other tools."""

import dataclasses
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend import api
from facemend.errors import PhotoError
from facemend.evaluation.cases import Case
from facemend.evaluation.metrics import overlap
from facemend.files.folders import find_photos
from facemend.files.photos import read_photo
from facemend.locate.face import Shape
from facemend.model.model import Model
from facemend.papers import shapes
from facemend.papers.paper import Paper
from facemend.pixels import as_rgb8
from facemend.stages import Method

TELEA_RADIUS = 3  # the value in OpenCV's own examples

Attempt = tuple[NDArray, dict[str, float | None]]  # a picture, and what else was measured
Contender = Callable[[Case], Attempt]


@dataclass(frozen=True)
class MeanFace(Paper):
    """The model's mean brightness: what knowing nothing of the person achieves."""

    name: ClassVar[str] = "mean face"

    def complete_shape(self, model: Model, shape: Shape) -> NDArray:
        return shapes.at_mean(model, shape)

    def recover_luma(self, model: Model, luma: NDArray, hidden: NDArray) -> NDArray:
        return np.where(hidden, model.luma.mean, luma)


def label(method: Method) -> str:
    """The method's name, and the options that are not its defaults."""
    values = ((field, getattr(method, field.name)) for field in dataclasses.fields(method))
    changed = ",".join(f"{field.name}={value}" for field, value in values if value != field.default)
    return f"{method.name}:{changed}" if changed else method.name


def restoring(method: Method, *, give_mask: bool = True, detects: bool = True) -> Contender:
    def attempt(case: Case) -> Attempt:
        photo, model, points = case.covered, case.model, case.landmarks
        mask = case.mask if give_mask else None
        started = time.perf_counter()
        result = api.restore(photo, mask=mask, method=method, model=model, landmarks=points)
        measured = {"ms": _since(started), "shape": case.shape_error(method)}
        if detects:
            found = result.mask
            if give_mask:
                found = api.detect(photo, method=method, model=model, landmarks=points).mask
            measured["iou"] = overlap(found & case.face, case.mask & case.face)
        return result.image, measured

    return attempt


def references() -> dict[str, Contender]:
    """These are always given the mask. Biharmonic is among them if scikit-image is installed."""
    found = {MeanFace.name: restoring(MeanFace(), detects=False), "telea": _telea}
    return found | {"biharmonic": _biharmonic} if find_spec("skimage") else found


def _since(started: float) -> float:
    return 1000 * (time.perf_counter() - started)


def _telea(case: Case) -> Attempt:
    started = time.perf_counter()
    image = cv2.inpaint(case.covered, case.mask.view(np.uint8), TELEA_RADIUS, cv2.INPAINT_TELEA)
    return image, {"ms": _since(started)}


def _biharmonic(case: Case) -> Attempt:
    from skimage.restoration import inpaint_biharmonic

    started, axis = time.perf_counter(), 2 if case.covered.ndim == 3 else None
    image = inpaint_biharmonic(case.covered, case.mask, channel_axis=axis)
    return (255 * image).round().clip(0, 255).astype(np.uint8), {"ms": _since(started)}


def outputs_in(folder: Path) -> Contender:
    """Another tool's results, named as the exported photos are, in any format."""
    paths = {p.relative_to(folder).with_suffix("").as_posix(): p for p in find_photos(folder)}

    def attempt(case: Case) -> Attempt:
        if case.name not in paths:
            raise PhotoError(f"{folder} has no {case.name}.png")
        rgb = as_rgb8(read_photo(paths[case.name]).pixels)
        (height, width), (rows, columns) = rgb.shape[:2], case.mask.shape
        if (height, width) != (rows, columns):
            raise PhotoError(f"{paths[case.name]} is {width} x {height}, not {columns} x {rows}")
        return rgb if case.covered.ndim == 3 else cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), {}

    return attempt
