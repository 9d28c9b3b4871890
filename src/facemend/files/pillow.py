"""Decoding with Pillow, under facemend's pixel limit in place of Pillow's."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from facemend.errors import PhotoError
from facemend.files import exif
from facemend.files.formats import MAX_PIXELS, check_frames, check_size
from facemend.files.orientation import to_upright
from facemend.files.source import Metadata, Source
from facemend.threads import process_wide

_PILLOWS_LIMIT = 2 * MAX_PIXELS  # its AVIF decoder stops at half of its limit
# Pillow makes two whole copies on the way to NumPy. In strips this small they stay in the cache.
_STRIP_PIXELS = 1 << 16


@process_wide
def _raised_limit() -> Iterator[None]:
    """Pillow's limit is global and the caller's, so it is put back."""
    theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, _PILLOWS_LIMIT
    with warnings.catch_warnings():
        for category in UserWarning, Image.DecompressionBombWarning:
            warnings.filterwarnings("ignore", category=category, module="PIL")
        yield
    Image.MAX_IMAGE_PIXELS = theirs


@contextmanager
def open_image(data: bytes, name: str) -> Iterator[Image.Image]:
    """Read the header. Load inside the block: Pillow checks its limit at each step."""
    with _raised_limit(), Image.open(io.BytesIO(data), formats=[name]) as image:
        check_size(*image.size)
        if name not in ("JPEG", "TIFF"):  # which may count previews
            check_frames(getattr(image, "n_frames", 1))
        yield image


def describe(image: Image.Image) -> Source:
    """What Pillow knows of an image in any format."""
    xmp, dpi, attachments = image.info.get("xmp") or b"", image.info.get("dpi"), []
    try:
        tags = image.getexif()
        orientation = tags.get(ExifTags.Base.Orientation, 1)
        block = bytes(image.info.get("exif") or _serialise(tags))
    except exif.DAMAGE:
        orientation, block, attachments = 1, b"", [exif.DAMAGED]
    metadata = Metadata(
        orientation=int(orientation) if orientation in range(1, 9) else 1,
        icc_profile=image.info.get("icc_profile") or b"",
        exif=block.removeprefix(exif.PREFIX),
        xmp=xmp.encode() if isinstance(xmp, str) else bytes(xmp),
        dpi=(float(dpi[0]), float(dpi[1])) if dpi and min(dpi) > 1 else None,
    )
    return Source(
        grey=_is_grey(image),
        cmyk=image.mode == "CMYK",
        metadata=metadata,
        attachments=tuple(attachments),
    )


def upright_pixels(image: Image.Image, source: Source) -> NDArray:
    return to_upright(stored_pixels(image), source.metadata.orientation)


def stored_pixels(image: Image.Image) -> NDArray:
    """Grey, RGB, RGBA or inks. Pillow has already turned a TIFF."""
    image.load()
    if image.mode == "F":
        return np.array(image)
    if image.mode.startswith("I"):
        return _deep_grey(image)
    if image.mode == "LAB":
        raise PhotoError("is in Lab colour: save it as RGB")
    mode = "RGBA" if image.has_transparency_data else "L" if _is_grey(image) else "RGB"
    mode = "CMYK" if image.mode == "CMYK" else mode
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


def save(image: Image.Image, name: str, **options: Any) -> bytes:
    """Encode, leaving out the options that are empty."""
    file = io.BytesIO()
    image.save(
        file, name, **{key: value for key, value in options.items() if value not in (None, b"")}
    )
    return file.getvalue()


def _is_grey(image: Image.Image) -> bool:
    return Image.getmodebase(image.mode) == "L"


def _deep_grey(image: Image.Image) -> NDArray:
    values = np.asarray(image)
    if values.min() < 0 or values.max() > 65535:
        raise PhotoError(f"has values from {values.min()} to {values.max()}, beyond 16 bits")
    grey = values.astype(np.uint16)
    if "transparency" not in image.info:
        return grey
    return np.dstack([grey, (grey != image.info["transparency"]) * np.uint16(65535)])


def _serialise(tags: Image.Exif) -> bytes:
    """The tags that an image holds in no block, as one opened from a TIFF does."""
    kept = Image.Exif()
    for tag in tags.keys() - exif.LAYOUT_TAGS.union(exif.BLOCK_TAGS, exif.ATTACHED_TAGS):
        kept[tag] = dict(tags.get_ifd(tag)) if tag in exif.SUBDIRECTORIES else tags[tag]
    if ExifTags.IFD.Interop in kept.get(ExifTags.IFD.Exif, ()):
        kept[ExifTags.IFD.Exif][ExifTags.IFD.Interop] = tags.get_ifd(ExifTags.IFD.Interop)
    return kept.tobytes() if kept else b""
