"""Reading a photo, and writing it back as it came but for its pixels."""

import logging
import os
import struct
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from facemend.errors import PhotoError
from facemend.files.atomic import write_atomically
from facemend.files.decoding import (
    INPUT_KINDS,
    Encoded,
    as_array,
    decode_file,
    decode_image,
    is_encoded,
)
from facemend.files.encoding import encode
from facemend.files.formats import FORMAT_NAMES, format_named_by
from facemend.files.source import Metadata, Source

_FLOAT_SLACK = 1e-3  # resampling and colour conversion overshoot 0 and 1 by rounding errors
_COMPARED_ROWS = 64  # a block that stays in the cache


@dataclass(frozen=True, eq=False)
class Photo:
    """Upright `pixels`, and the `source` that is needed to write them back.

    From a file the pixels are H x W grey or H x W x 3 or 4 RGB(A), uint8 or uint16. From an array
    they are that array, which may also be float (0 to 1), H x W x 1, or H x W x 2 (grey, alpha).
    """

    pixels: NDArray = field(repr=False)
    source: Source = field(default_factory=Source)


PhotoLike = ArrayLike | Image.Image | Encoded | Photo


def read_photo(source: PhotoLike) -> Photo:
    """Read a path, bytes or a binary file, or check a PIL image or anything with `__array__`.

    Anything unusable raises PhotoError.
    """
    if isinstance(source, Photo):
        return source
    if isinstance(source, Image.Image):
        pixels, how = decode_image(source)
        return Photo(_checked(pixels), how)
    if is_encoded(source):
        return Photo(*decode_file(source))
    return Photo(_checked(as_array(source)))


def write_photo(
    path: str | os.PathLike[str], pixels: NDArray, original: Photo, *, overwrite: bool = False
) -> list[str]:
    """Write upright `pixels` atomically, with the metadata and settings of `original`.

    The extension gives the format; the original's own extension, right or wrong, keeps the
    original's format. Unchanged pixels in that format are copied byte for byte. A format that
    would lose depth or alpha is refused. Returns the names of what the original's file held and
    this one does not.
    """
    dropped = _write(path, pixels, original, overwrite)
    if dropped:
        logging.getLogger("facemend").warning(
            "%s is without the original's %s", path, ", ".join(dropped)
        )
    return dropped


def encode_photo(
    path: str | os.PathLike[str], pixels: NDArray, original: Photo
) -> tuple[bytes, list[str]]:
    """The bytes that `write_photo` would write to `path`, and what they are without."""
    path, source = Path(path), original.source
    name = source.format if path.suffix.lower() == source.suffix else format_named_by(path)
    if name is None:
        raise PhotoError(f"{path} has no photo extension: name it as a {FORMAT_NAMES} file")
    edited = not _equal(_checked(pixels), original.pixels)
    if name == source.format and source.data and not edited:
        return source.data, []
    try:
        return encode(pixels, original.pixels, source, name, edited=edited)
    except (PhotoError, ValueError, RuntimeError, OSError, struct.error, cv2.error) as error:
        raise PhotoError(f"cannot write {path}: {' '.join(str(error).split())}") from error


def write_derived(
    path: str | os.PathLike[str], pixels: NDArray, original: Photo, *, overwrite: bool = False
) -> None:
    """Write a crop, a comparison or the like, with `original`'s colour space and privacy.

    It gets no other metadata, but for the mark of an edit if `pixels` are not `original.pixels`.
    """
    metadata = original.source.metadata
    colour = Metadata(
        icc_profile=b"" if original.source.cmyk else metadata.icc_profile, cicp=metadata.cicp
    )
    bare = Source(stat=original.source.stat, metadata=colour)
    _write(path, pixels, Photo(original.pixels, bare), overwrite)


def _write(
    path: str | os.PathLike[str], pixels: NDArray, original: Photo, overwrite: bool
) -> list[str]:
    private_as = original.source.stat
    with write_atomically(
        path, overwrite=overwrite, error=PhotoError, private_as=private_as
    ) as file:
        data, dropped = encode_photo(path, pixels, original)
        file.write(data)
    return dropped


def _checked(pixels: object) -> NDArray:
    if not isinstance(pixels, np.ndarray):
        raise PhotoError(f"a photo is {INPUT_KINDS}, not {type(pixels).__name__}")
    if pixels.ndim not in (2, 3) or (pixels.ndim == 3 and pixels.shape[2] > 4):
        raise PhotoError(f"a photo is H x W, or H x W x 1 to 4 channels, not {pixels.shape}")
    if pixels.size == 0:
        raise PhotoError(f"the photo is empty: its shape is {pixels.shape}")
    if pixels.dtype.kind == "f":
        low, high = pixels.min(), pixels.max()
        if np.isnan(low):
            raise PhotoError("the photo holds NaN: replace it, and pass those pixels as the mask")
        if low < -_FLOAT_SLACK or high > 1 + _FLOAT_SLACK:
            raise PhotoError(f"a float photo runs from 0 to 1, not {low:g} to {high:g}: scale it")
    elif pixels.dtype not in (np.uint8, np.uint16):
        raise PhotoError(f"a photo is uint8, uint16 or float, not {pixels.dtype}: convert it")
    return pixels


def _equal(first: NDArray, second: NDArray) -> bool:
    if first is second:
        return True
    if (first.shape, first.dtype) != (second.shape, second.dtype):
        return False
    # From the middle out, where an edit is likeliest to end the search.
    tops = sorted(range(0, len(first), _COMPARED_ROWS), key=lambda top: abs(2 * top - len(first)))
    blocks = (slice(top, top + _COMPARED_ROWS) for top in tops)
    return all(np.array_equal(first[rows], second[rows]) for rows in blocks)
