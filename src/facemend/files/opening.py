"""Opening a photo's header with Pillow, under facemend's own limits."""

import threading
import warnings
from types import ModuleType
from typing import BinaryIO

from PIL import Image

from facemend.errors import MissingExtraError
from facemend.files.formats import FORMATS

MAX_PIXELS = 200_000_000  # just above the largest phone sensors

_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")
_PILLOWS_LIMIT = threading.Lock()


def open_image(file: BinaryIO) -> Image.Image:
    """Read the header. More than `MAX_PIXELS` raises Pillow's DecompressionBombError."""
    formats = [name for name in FORMATS if name != "HEIF"]
    header = file.read(32)
    if header[4:8] == b"ftyp" and any(brand in header for brand in _HEIC_BRANDS):
        heif_library().register_heif_opener()
        formats = ["HEIF"]
    # Pillow's limit is global, and the caller's to set. It warns at the limit and refuses twice it.
    with _PILLOWS_LIMIT, warnings.catch_warnings(action="ignore"):
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2
        try:
            image = Image.open(file, formats=formats)
            if image.format == "TIFF":
                image.load_prepare()  # TIFF checks the limit again here
        finally:
            Image.MAX_IMAGE_PIXELS = limit
    return image


def heif_library() -> ModuleType:
    try:
        import pillow_heif
    except ImportError:
        raise MissingExtraError.naming("heic", "HEIC") from None
    return pillow_heif
