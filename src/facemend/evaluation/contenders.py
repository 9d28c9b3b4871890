"""What is measured: our methods and the references."""

import dataclasses
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend import api
from facemend.errors import FacemendError, OptionError
from facemend.evaluation.cases import Trial
from facemend.evaluation.metrics import overlap
from facemend.locate.face import Shape
from facemend.model.model import Model
from facemend.papers import shapes
from facemend.papers.paper import Paper
from facemend.stages import Method

TELEA_RADIUS = 3  # the value in OpenCV's own examples


@dataclass(frozen=True, eq=False)
class Attempt:
    """A result, and what else was measured. After an `error`, the photo is left occluded."""

    picture: NDArray
    measured: dict[str, float] = dataclasses.field(default_factory=dict)
    error: str | None = None


Contender = Callable[[Trial], Attempt]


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
    def attempt(trial: Trial) -> Attempt:
        try:
            return _restore(trial, method, give_mask, detects)
        except OptionError:
            raise
        except FacemendError as error:
            return Attempt(trial.case.covered, {"iou": 0.0} if detects else {}, str(error))

    return attempt


def _restore(trial: Trial, method: Method, give_mask: bool, detects: bool) -> Attempt:
    case = trial.case
    # Every occluder here is meant to go, even one that "auto" would leave as harmless.
    options: dict[str, Any] = {"method": method, "model": trial.model, "remove": "all"}
    options["landmarks"] = trial.landmarks
    started = time.perf_counter()
    result = api.restore(case.covered, mask=case.mask if give_mask else None, **options)
    measured = {"ms": _since(started)}
    if (shape_error := trial.shape_error(method, case.subject_among(result.faces))) is not None:
        measured["shape"] = shape_error
    if detects:
        found = api.detect(case.covered, **options).mask if give_mask else result.mask
        measured["iou"] = overlap(found & case.face, case.mask & case.face)
    return Attempt(result.image, measured)


def references() -> dict[str, Contender]:
    """These are always given the mask. Biharmonic is among them if scikit-image is installed."""
    found = {MeanFace.name: restoring(MeanFace(), detects=False), "telea": _telea}
    return found | {"biharmonic": _biharmonic} if find_spec("skimage") else found


def _since(started: float) -> float:
    return 1000 * (time.perf_counter() - started)


def _telea(trial: Trial) -> Attempt:
    case, started = trial.case, time.perf_counter()
    image = cv2.inpaint(case.covered, case.mask.view(np.uint8), TELEA_RADIUS, cv2.INPAINT_TELEA)
    return Attempt(image, {"ms": _since(started)})


def _biharmonic(trial: Trial) -> Attempt:
    from skimage.restoration import inpaint_biharmonic

    case = trial.case
    started, axis = time.perf_counter(), 2 if case.covered.ndim == 3 else None
    image = inpaint_biharmonic(case.covered, case.mask, channel_axis=axis)
    return Attempt((255 * image).round().clip(0, 255).astype(np.uint8), {"ms": _since(started)})
