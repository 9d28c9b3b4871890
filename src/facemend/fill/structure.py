"""Global texture: the conditional mean of the face given its visible pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.frame.texture import skin_colour
from facemend.geometry.membrane import inpaint
from facemend.geometry.regions import resize_mask
from facemend.model.model import Model
from facemend.subspace.tapered import TaperedField

PIXELS_PER_OBSERVATION = 12  # more observations than this cost time and gain under 0.1 dB
MAX_OBSERVED = 1200


def _complete(field: TaperedField, residual: NDArray, hidden: NDArray) -> NDArray:
    """`residual` with its hole predicted at the field's own resolution."""
    shape = field.mean.shape
    coarse = cv2.resize(residual, shape[::-1], interpolation=cv2.INTER_AREA)
    n_observed = min(field.mean.size // PIXELS_PER_OBSERVATION + 40, MAX_OBSERVED)
    filled = field.complete(coarse, resize_mask(hidden, shape), n_observed)
    return cv2.resize(filled, hidden.shape[::-1], interpolation=cv2.INTER_CUBIC)


def estimate(model: Model, planes: NDArray, hidden: NDArray, colour_only: bool = False) -> NDArray:
    """`planes` (H x W x 3, at the model's exposure) with `hidden` filled."""
    mean = cv2.resize(model.mean_face, hidden.shape[::-1], interpolation=cv2.INTER_AREA)
    # Turn and scale the mean's colour to this skin's, so that a grey photo stays grey.
    skin = model.frame.skin(hidden.shape)
    ours, usual = (complex(*skin_colour(face, skin, hidden)[1:]) for face in (planes, mean))
    tint = ours * usual.conjugate() / (abs(usual) ** 2 + 1)
    if no_skin := not (skin & ~hidden).any():  # the background tells only if the photo is grey
        tint = min(abs(tint), 1)
    prior = cv2.transform(
        mean, np.array([[1, 0, 0], [0, tint.real, -tint.imag], [0, tint.imag, tint.real]])
    )
    residual = planes - prior
    luma, *colour = cv2.split(residual)
    luma = 0 * luma if colour_only else _complete(model.luma_field, luma, hidden)
    smooth = cv2.merge(
        [luma, *(_complete(f, c, hidden) for f, c in zip(model.chroma_fields, colour))]
    )
    # What the coarser fields cannot see at the rim fades into the hole.
    change = smooth + inpaint(residual - smooth, hidden)
    if no_skin:
        change[model.frame.outline(hidden.shape) & hidden, 1:] = 0
    return prior + change
