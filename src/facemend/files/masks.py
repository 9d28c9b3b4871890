"""Masks, in which white, a colour or opacity marks what is hidden."""

import os

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from facemend.errors import MaskError, PhotoError
from facemend.files.decoding import (
    INPUT_KINDS,
    Encoded,
    as_array,
    decode_file,
    decode_image,
    is_encoded,
    name_of,
)
from facemend.files.photos import Photo, write_photo
from facemend.files.source import Source

MaskLike = ArrayLike | Image.Image | Encoded

# A scarf and sunglasses together leave more than a tenth of even a tight crop.
_MOST_HIDDEN = 0.9
# Whole numbers that stay this low are labels (0/1, or one for each object), not shades.
_MOST_LABELS = 32
# Ringing in a JPEG mask stays under this share of the brightest stroke.
_NOISE = 0.25


def read_mask(
    source: MaskLike, shape: tuple[int, int], *, allow_empty: bool = False
) -> NDArray[np.bool_]:
    """The H x W mask, True where hidden, of an upright photo whose (H, W) is `shape`.

    Alpha decides where it varies, and brightness otherwise. A soft edge is cut at half its
    stroke's strength. A 2-D bool array is returned itself.
    """
    name = f"the mask {name_of(source, '')}".strip()
    values = _read_values(source)
    (height, width), (mask_height, mask_width) = shape, values.shape[:2]
    if (mask_height, mask_width) != (height, width):
        turned = (mask_height, mask_width) == (width, height)
        raise MaskError(
            f"{name} is {mask_width} x {mask_height} but the photo is {width} x {height}: "
            + ("draw it on the upright photo" if turned else "draw it at the photo's size")
        )
    mask = values if values.dtype == bool and values.ndim == 2 else _threshold(_strength(values))
    share = np.count_nonzero(mask) / mask.size
    if share == 0 and not allow_empty:
        raise MaskError(f"{name} is empty: paint what hides the face white, on black")
    if share > _MOST_HIDDEN:
        raise MaskError(
            f"{name} hides {share:.0%} of the photo, so it is probably inverted: "
            "white or opaque marks what to fill"
        )
    return mask


def write_mask(
    path: str | os.PathLike[str],
    mask: NDArray,
    *,
    overwrite: bool = False,
    private_as: os.stat_result | None = None,
) -> None:
    """Write an H x W bool mask as white on black, atomically, in the format of `path`."""
    pixels = np.asarray(mask, dtype=bool) * np.uint8(255)
    write_photo(path, pixels, Photo(pixels, Source(stat=private_as)), overwrite=overwrite)


def _read_values(source: MaskLike) -> NDArray:
    try:
        if is_encoded(source):
            return decode_file(source)[0]
        values = decode_image(source)[0] if isinstance(source, Image.Image) else as_array(source)
    except PhotoError as error:
        raise MaskError(f"bad mask: {error}") from error
    if not isinstance(values, np.ndarray):
        raise MaskError(f"a mask is {INPUT_KINDS}, not {type(values).__name__}")
    if values.dtype.kind not in "buif" or values.ndim not in (2, 3) or values.shape[2:] > (4,):
        raise MaskError(f"a mask is H x W bools or numbers, not {values.shape} of {values.dtype}")
    if values.dtype.kind in "if" and not (np.isfinite(values) & (values >= 0)).all():
        raise MaskError("the mask holds negative or non-finite values: use 0 and 1")
    return values


def _strength(values: NDArray) -> NDArray:
    channels = list(np.moveaxis(np.atleast_3d(values), 2, 0))
    if len(channels) in (2, 4):
        alpha = channels.pop()
        if alpha.min() <= alpha.max() / 2:
            return alpha
    return np.maximum.reduce(channels) if len(channels) > 1 else channels[0]


def _threshold(strength: NDArray) -> NDArray[np.bool_]:
    peak = strength.max().item()
    if peak == 0 or (strength.dtype.kind != "f" and peak <= _MOST_LABELS):
        return strength > 0
    painted = strength > _NOISE * peak
    values = strength[painted]
    if values.min() == peak:
        return painted
    # Each stroke is measured against its own peak, so that a dark one counts beside a white one.
    n_strokes, strokes = cv2.connectedComponents(np.ascontiguousarray(painted).view(np.uint8))
    stroke = strokes[painted]
    peaks = np.zeros(n_strokes, values.dtype)
    np.maximum.at(peaks, stroke, values)
    painted[painted.copy()] = values >= peaks[stroke] / 2
    return painted
