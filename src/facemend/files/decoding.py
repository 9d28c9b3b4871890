"""From a file or a Pillow image to upright pixels at their own depth."""

import io
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, TypeGuard

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from facemend.errors import FacemendError, PhotoError
from facemend.files.cmyk import convert_inks
from facemend.files.formats import FORMAT_NAMES
from facemend.files.headers import count_frames, describe, full_scale, is_plain_tiff, least_length
from facemend.files.opening import MAX_PIXELS, heif_library, open_image
from facemend.files.orientation import to_upright
from facemend.files.regular import open_regular
from facemend.files.source import Source

Encoded = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO
INPUT_KINDS = "an array, a PIL image, a path, bytes or a binary file"

# Pillow makes two whole copies on the way to NumPy. In strips this small they stay in the cache.
_STRIP_PIXELS = 1 << 16


def decode_file(encoded: Encoded) -> tuple[NDArray, Source]:
    """The pixels are H x W grey or H x W x 3 or 4 RGB(A), uint8 or uint16."""
    name = name_of(encoded, "the photo")
    try:
        data, status = _read(encoded)
        if not data:
            raise PhotoError(f"{name} is empty")
        with open_image(data) as image:
            pixels, source = _decode(image, data, name)
    except FacemendError:
        raise
    except Image.DecompressionBombError:
        limit = MAX_PIXELS // 10**6
        raise PhotoError(f"{name} has more than {limit} megapixels: scale it down") from None
    except UnidentifiedImageError:
        raise PhotoError(f"{name} is not a readable {FORMAT_NAMES} photo") from None
    except Exception as error:  # decoders answer damage with almost any exception
        raise PhotoError(f"cannot read {name}: {_reason(error)}") from error
    suffix = Path(name).suffix.lower() if name_of(encoded, "") else None
    return pixels, replace(source, suffix=suffix, stat=status)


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
            return _read(file)
    if isinstance(encoded, io.TextIOBase):
        raise ValueError('it is open as text; open it with mode "rb"')
    status = None
    with suppress(AttributeError, OSError):  # neither is possible with a download, say
        encoded.seek(0)  # as Pillow does, so that a buffer just written to can be read
        status = os.fstat(encoded.fileno()) if isinstance(encoded, io.BufferedReader) else None
    return encoded.read(), status


def decode_image(image: Image.Image) -> tuple[NDArray, Source]:
    """As `decode_file`, for the current frame of a Pillow image, which may hold floats."""
    try:
        image.load()
        source = describe(image)
        return to_upright(_to_array(image, source), source.metadata.orientation), source
    except (OSError, ValueError, SyntaxError) as error:
        raise PhotoError(f"cannot read the PIL image: {_reason(error)}") from error


def decode_inks(source: Source) -> NDArray:
    """The upright H x W x 4 inks of a CMYK file."""
    with open_image(source.data) as image:
        return to_upright(np.asarray(image), _turn_left_to_do(source))


def _decode(image: Image.Image, data: bytes, name: str) -> tuple[NDArray, Source]:
    if (n_frames := count_frames(image)) > 1:
        raise PhotoError(f"{name} holds {n_frames} frames: save each as a photo of its own")
    white = full_scale(image, data)
    if image.mode == "F" or (image.format == "TIFF" and white > 255 and not is_plain_tiff(image)):
        raise PhotoError(f"{name} has unusual samples: save it as an 8-bit or 16-bit PNG")
    if len(data) < least_length(image, white):
        raise ValueError("image file is truncated")
    if image.format == "PNG":
        image.load()  # its metadata may follow its pixels
    source = describe(image, data)
    if white > 255 and (image.format == "HEIF" or not image.mode.startswith("I")):
        pixels = _decode_deep(image, source, white)
    else:
        pixels = _to_array(image, source)
    image.close()
    if source.format == "HEIF":
        source = replace(source, metadata=replace(source.metadata, orientation=1))
    return to_upright(pixels, _turn_left_to_do(source)), source


def _turn_left_to_do(source: Source) -> int:
    """Both Pillow and OpenCV turn a TIFF as they load it."""
    return 1 if source.format == "TIFF" else source.metadata.orientation


def _decode_deep(image: Image.Image, source: Source, white: int) -> NDArray:
    """Decode what Pillow would cut to 8 bits."""
    if source.format == "HEIF":
        pixels = np.array(heif_library().open_heif(source.data, convert_hdr_to_8bit=False))
        return pixels[..., [0, 0, 0, 1]] if pixels.shape[2:] == (2,) else pixels
    decoded = cv2.imdecode(np.frombuffer(source.data, np.uint8), cv2.IMREAD_UNCHANGED)
    if decoded is None or decoded.dtype != np.uint16:
        raise ValueError(f"its {white.bit_length()}-bit pixels cannot be decoded")
    if white != 65535:
        decoded = np.rint(np.minimum(decoded, white) * np.float32(65535 / white)).astype(np.uint16)
    return swap_red_and_blue(decoded)


def swap_red_and_blue(pixels: NDArray) -> NDArray:
    """Between RGB(A) and OpenCV's BGR(A). Grey is returned as it is."""
    if pixels.ndim == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)


def _to_array(image: Image.Image, source: Source) -> NDArray:
    image.load()
    if image.mode == "F":
        return np.array(image)
    if image.mode.startswith("I"):
        return _deep_grey(image)
    if image.mode == "LAB":
        raise ValueError("it is in Lab colour; save it as RGB")
    if image.mode == "CMYK":
        image = convert_inks(image, "RGB", source.metadata.icc_profile)
    mode = "RGBA" if image.has_transparency_data else "L" if source.grey else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    width, height = image.size
    pixels = np.empty((height, width) if mode == "L" else (height, width, len(mode)), np.uint8)
    n_rows = max(1, _STRIP_PIXELS // max(1, width))
    for top in range(0, height, n_rows):
        strip = image.crop((0, top, width, min(top + n_rows, height)))
        if mode == "RGB":  # Pillow holds four bytes a pixel, and OpenCV drops one much faster
            padded = np.frombuffer(strip.tobytes("raw", "RGBX"), np.uint8).reshape(-1, width, 4)
            cv2.cvtColor(padded, cv2.COLOR_RGBA2RGB, pixels[top : top + n_rows])
        else:
            pixels[top : top + n_rows] = np.asarray(strip)
    return pixels


def _deep_grey(image: Image.Image) -> NDArray:
    values = np.asarray(image)
    if values.min() < 0 or values.max() > 65535:
        raise ValueError(f"its values run from {values.min()} to {values.max()}, beyond 16 bits")
    grey = values.astype(np.uint16)
    if "transparency" not in image.info:
        return grey
    alpha = (grey != image.info["transparency"]) * np.uint16(65535)
    return np.dstack([grey, grey, grey, alpha])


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
