"""HEIC, with the `heic` extra."""

import bisect
import io
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facemend.errors import MissingExtraError
from facemend.files import exif
from facemend.files.codecs.boxes import MARGINS, Container
from facemend.files.formats import QUALITY, check_frames, check_size
from facemend.files.samples import unpremultiply
from facemend.files.source import Metadata, Source

_LEAST_CROP = 64  # encoders pad a picture by less, to whole blocks, and crop it again
_PRESET = "ultrafast"  # x265's next takes three times as long, for one decibel
_GROWTH = 1.3  # a second generation needs more bits than the first to add little harm
_SMALL_FILE = 1 << 16  # bytes that nobody begrudges
_QUALITIES = range(35, QUALITY + 1, 2)  # two points make one step of the quantiser
_N_TILES, _TILE = 8, 64  # along each side of the sample
_HEADER_SIZE = 400


def decode(data: bytes) -> tuple[NDArray, Source]:
    """libheif crops the picture and turns it upright, whatever the EXIF says."""
    file = _library().open_heif(data, convert_hdr_to_8bit=False)
    check_frames(len(file))
    check_size(*file.size)
    pixels, info, container = np.array(file), file.info, Container(data)
    cicp, lossless = container.colour()
    metadata = Metadata(
        icc_profile=info.get("icc_profile") or b"",
        cicp=cicp,
        exif=(info.get("exif") or b"").removeprefix(exif.PREFIX),
        xmp=info.get("xmp") or b"",
    )
    attachments = list(container.attachments())
    if np.subtract(sorted(container.size()), sorted(file.size)).max() >= _LEAST_CROP:
        attachments.append(MARGINS)
    return unpremultiply(pixels) if file.premultiplied_alpha else pixels, Source(
        grey=pixels.shape[2:] < (3,),
        lossless=lossless,
        metadata=metadata,
        settings={"bits": info["bit_depth"], "chroma": info.get("chroma")},
        attachments=tuple(attachments),
    )


def encode(pixels: NDArray, how: Source) -> bytes:
    metadata = how.metadata
    options: dict[str, Any] = {"chroma": how.settings.get("chroma")}
    if metadata.cicp:
        options["color_primaries"], options["transfer_characteristics"] = metadata.cicp
    if pixels.dtype == np.uint16:
        options["bit_depth"] = how.settings["bits"]
    if how.lossless:
        options |= {"quality": -1, "chroma": 444, "matrix_coefficients": 0}
    else:
        options["quality"] = _quality_for(pixels, len(how.data), options)
    return _encode(
        pixels,
        **options,
        icc_profile=metadata.icc_profile or None,
        exif=exif.PREFIX + metadata.exif if metadata.exif else None,
        xmp=metadata.xmp or None,
    )


def _quality_for(pixels: NDArray, original_size: int, options: dict[str, Any]) -> int:
    """The highest quality that makes a file not much larger, judged on tiles from all over it."""
    if not original_size or pixels.nbytes <= _SMALL_FILE:
        return QUALITY
    sample = pixels[np.ix_(*map(_sampled_lines, pixels.shape[:2]))]
    allowance = max(_GROWTH * original_size, _SMALL_FILE) * sample.size / pixels.size

    def size_at(quality: int) -> int:
        return len(_encode(sample, quality=quality, **options)) - _HEADER_SIZE

    return _QUALITIES[max(0, bisect.bisect(_QUALITIES, allowance, key=size_at) - 1)]


def _sampled_lines(length: int) -> NDArray:
    if length <= _N_TILES * _TILE:
        return np.arange(length)
    starts = ((np.arange(_N_TILES) + 0.5) * (length // _TILE) / _N_TILES).astype(int) * _TILE
    return (starts[:, None] + np.arange(_TILE)).ravel()


def _encode(pixels: NDArray, **options: Any) -> bytes:
    mode = ("L", "LA", "RGB", "RGBA")[np.atleast_3d(pixels).shape[2] - 1]
    mode += ";16" if pixels.dtype == np.uint16 else ""
    file = io.BytesIO()
    _library().encode(
        mode, pixels.shape[1::-1], pixels.tobytes(), file, enc_params={"preset": _PRESET}, **options
    )
    return file.getvalue()


def _library() -> ModuleType:
    try:
        import pillow_heif
    except ImportError:
        raise MissingExtraError.naming("heic", "HEIC") from None
    return pillow_heif
