"""From a file or a Pillow image to upright pixels at their own depth."""

import io
import os
import stat
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, TypeGuard

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from facemend.errors import MissingExtraError, PhotoError
from facemend.files import pillow
from facemend.files.cmyk import inks_to_rgb
from facemend.files.codecs import codec_for
from facemend.files.formats import FORMAT_NAMES, SIGNATURE_LENGTH, TOO_LARGE, format_of
from facemend.files.photoshop import Resource, join_resources
from facemend.files.regular import open_regular
from facemend.files.source import COMMENT, Source

Encoded = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO
INPUT_KINDS = "an array, a PIL image, a path, bytes or a binary file"

_LOSSY = ("JPEG", "MPO", "WEBP", "AVIF", "HEIF")


def decode_file(encoded: Encoded) -> tuple[NDArray, Source]:
    """The pixels are H x W grey or H x W x 3 or 4 RGB(A), uint8 or uint16."""
    name = name_of(encoded, "the photo")
    try:
        data, status = _read(encoded)
    except (OSError, ValueError, MemoryError) as error:
        raise PhotoError(f"cannot read {name}: {_reason(error)}") from error
    if not (kind := format_of(data)):
        raise PhotoError(f"{name} is {f'not a readable {FORMAT_NAMES} photo' if data else 'empty'}")
    try:
        samples, source = codec_for(kind).decode(data)
        pixels = _as_shown(samples, source)
    except (MissingExtraError, ImportError, Warning):
        raise
    except Exception as error:  # decoders answer damage with almost any exception
        raise PhotoError(f"{name} {_problem(error, kind)}") from error
    suffix = Path(name).suffix.lower() if name_of(encoded, "") else None
    return pixels, replace(source, format=kind, suffix=suffix, data=data, stat=status)


def decode_image(image: Image.Image) -> tuple[NDArray, Source]:
    """As `decode_file`, for the current frame of a Pillow image, which may hold floats."""
    try:
        image.load()
        source = pillow.describe(image)
        pixels = _as_shown(pillow.upright_pixels(image, source), source)
    except PhotoError as error:
        raise PhotoError(f"the PIL image {error}") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise PhotoError(f"cannot read the PIL image: {_reason(error)}") from error
    resources = image.info.get("photoshop", {}).items()
    photoshop = join_resources(Resource(*each) for each in resources if isinstance(each[1], bytes))
    return pixels, replace(
        source,
        lossless=image.format not in _LOSSY,
        metadata=replace(source.metadata, photoshop=photoshop),
        attachments=source.attachments + ((COMMENT,) if image.info.get("comment") else ()),
    )


def is_encoded(source: object) -> TypeGuard[Encoded]:
    """Whether `source` is a path, a file's bytes or an open file, rather than pixels."""
    if isinstance(source, str | os.PathLike | bytes | bytearray):
        return True
    if isinstance(source, memoryview):
        return source.ndim == 1
    return hasattr(source, "read") and not hasattr(source, "__array__")


def name_of(source: object, otherwise: str) -> str:
    """What a message calls `source`."""
    name = source if isinstance(source, str | os.PathLike) else None
    if name is None and isinstance(source, io.IOBase):
        name = getattr(source, "name", None)
    return str(name) if isinstance(name, str | os.PathLike) else otherwise


def _read(encoded: Encoded) -> tuple[bytes, os.stat_result | None]:
    if isinstance(encoded, bytes | bytearray | memoryview):
        return bytes(encoded), None
    if isinstance(encoded, str | os.PathLike):
        with open_regular(encoded, error=PhotoError) as file:
            start = file.read(SIGNATURE_LENGTH)  # what is no photo may be of any size
            return _read(file) if format_of(start) else (start, None)
    if isinstance(encoded, io.TextIOBase):
        raise ValueError('it is open as text; open it with mode "rb"')
    status = None
    with suppress(AttributeError, OSError):  # neither is possible with a download, say
        encoded.seek(0)  # as Pillow does, so that a buffer just written to can be read
        if isinstance(encoded, io.BufferedReader | io.BufferedRandom | io.FileIO):
            status = os.fstat(encoded.fileno())
    return encoded.read(), status if status and stat.S_ISREG(status.st_mode) else None


def _as_shown(samples: NDArray, source: Source) -> NDArray:
    if source.cmyk:
        return inks_to_rgb(samples, source.metadata.icc_profile)
    return samples.take([0, 0, 0, 1], axis=2) if samples.shape[2:] == (2,) else samples


def _problem(error: Exception, kind: str) -> str:
    match error:
        case PhotoError():
            return str(error)
        case Image.DecompressionBombError():
            return TOO_LARGE
        case MemoryError():
            return "does not fit into memory"
        case UnidentifiedImageError() | NotImplementedError():
            return f"is damaged, or a rare kind of {kind} that cannot be read"
    return "is damaged or cut short"


def as_array(source: object) -> object:
    """A tensor or the like as a NumPy array, without a copy. Anything else is left as it is."""
    if not hasattr(source, "__array__") and not hasattr(source, "__array_interface__"):
        return source
    try:
        return np.asarray(source)
    except (TypeError, ValueError, RuntimeError) as error:  # on a GPU, say, or with a gradient
        kind = type(source).__name__
        raise PhotoError(f"cannot read the {kind} as an array: {_reason(error)}") from error


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "not enough memory"
    return " ".join(str(getattr(error, "strerror", None) or error).split())
