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
# No block or band that hides less than that covers this share of a photo's border.
_MOST_OF_BORDER = 0.75
_BORDER_WIDTH = 3  # scattered lost pixels rarely lie this many deep
# A scarf that hides half of a crop has a larger share of itself on the face than this.
_LEAST_ON_FACES = 0.25
# Whole numbers that stay this low are labels (0/1, or one for each object), not shades.
_MOST_LABELS = 32
# Ringing in a JPEG mask stays under this share of the brightest stroke.
_NOISE = 0.25
# Paint this faint changes no 8-bit pixel.
_FAINTEST = 0.5 / 255
# Unless this share of the background is unpainted, the mask is a map of odds or on grey paper.
_LEAST_BLANK = 0.1
_RIPPLE = np.ones((5, 5), np.uint8)  # ringing is finer than this, and a soft rim is not
_RIPPLE_MARGIN = 3  # a rim counts where it stands this far above the ringing


def read_mask(
    source: MaskLike, shape: tuple[int, int], *, allow_empty: bool = False
) -> NDArray[np.bool_]:
    """The H x W mask, True where hidden, of an upright photo whose (H, W) is `shape`.

    Alpha decides where it varies, and brightness otherwise. A soft stroke counts out to its
    faintest paint. A 2-D bool array is returned itself.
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
    mask = values if values.dtype == bool and values.ndim == 2 else _painted(_strength(values))
    share = np.count_nonzero(mask) / mask.size
    if share == 0 and not allow_empty:
        raise MaskError(f"{name} is empty: paint what hides the face white, on black")
    if share > _MOST_HIDDEN or (share > 0.5 and _border_share(mask) > _MOST_OF_BORDER):
        raise _inverted(name, share)
    return mask


def refuse_inverted(mask: NDArray, boxes: ArrayLike) -> None:
    """Raise MaskError if `mask` hides most of the photo, and most of that is not a face.

    `boxes` holds each face's x, y, width and height, and may be empty.
    """
    n_hidden = np.count_nonzero(mask)
    if n_hidden <= mask.size / 2:
        return
    corners = np.reshape(boxes, (-1, 2, 2)).cumsum(axis=1).clip(0).astype(int)
    on_faces = sum(np.count_nonzero(mask[y0:y1, x0:x1]) for (x0, y0), (x1, y1) in corners)
    if on_faces < n_hidden * _LEAST_ON_FACES:
        raise _inverted("the mask", n_hidden / mask.size)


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
    is_picture = values.ndim == 2 or (values.ndim == 3 and 1 <= values.shape[2] <= 4)
    if values.dtype.kind not in "buif" or not is_picture:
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


def _painted(strength: NDArray) -> NDArray[np.bool_]:
    peak = strength.max().item()
    if peak == 0 or (strength.dtype.kind != "f" and peak <= _MOST_LABELS):
        return strength > 0
    halfway = (peak + strength.min().item()) / 2
    touched = strength > _FAINTEST * peak
    if np.count_nonzero(~touched) < _LEAST_BLANK * np.count_nonzero(strength < halfway):
        return strength > halfway
    strokes = strength > _NOISE * peak
    if np.count_nonzero(strokes) < np.count_nonzero(touched):
        x, y, width, height = cv2.boundingRect(touched.astype(np.uint8))
        box = np.s_[y : y + height, x : x + width]
        strokes[box] = _with_rims(strokes[box], strength[box] / np.float32(peak), touched[box])
    return strokes


def _with_rims(strokes: NDArray, strength: NDArray, touched: NDArray) -> NDArray[np.bool_]:
    """`strokes` and their faint paint, under which the photo is tinted but would pass for skin."""
    ripples = cv2.morphologyEx(strength, cv2.MORPH_TOPHAT, _RIPPLE)
    noise = _RIPPLE_MARGIN * np.quantile(ripples[touched > strokes], 0.9)
    painted = strokes | (touched & (strength > noise))
    n_patches, patches = cv2.connectedComponents(painted.astype(np.uint8, order="C"))
    holds_a_stroke = np.zeros(n_patches, bool)
    holds_a_stroke[patches[strokes]] = True
    return holds_a_stroke[patches]


def _border_share(mask: NDArray) -> float:
    sides = [side[:_BORDER_WIDTH].all(axis=0) for side in (mask, mask[::-1], mask.T, mask.T[::-1])]
    return float(np.concatenate(sides).mean())


def _inverted(name: str, share: float) -> MaskError:
    return MaskError(
        f"{name} looks inverted, as it hides {share:.0%} of the photo: make what is to be filled "
        "white or opaque, and the rest black or transparent"
    )
