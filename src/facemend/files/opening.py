"""Opening a photo with Pillow, under facemend's pixel limit in place of Pillow's."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType

from PIL import Image

from facemend.errors import MissingExtraError
from facemend.files.formats import FORMATS

MAX_PIXELS = 200_000_000  # just above the largest phone sensors

_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")
_PILLOWS_LIMIT = 2 * MAX_PIXELS  # its AVIF decoder stops at half of its limit


class _RaisedLimit:
    """Pillow's limit is global and the caller's, so the last thread to finish puts it back."""

    def __init__(self) -> None:
        self._lock, self._n_readers, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._n_readers += 1
            if self._n_readers > 1:
                return
            self._undo.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
            Image.MAX_IMAGE_PIXELS = _PILLOWS_LIMIT
            self._undo.enter_context(warnings.catch_warnings())
            for category in UserWarning, Image.DecompressionBombWarning:
                warnings.filterwarnings("ignore", category=category, module="PIL")

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_readers -= 1
            if not self._n_readers:
                self._undo.close()


_raised_limit = _RaisedLimit()


@contextmanager
def open_image(data: bytes) -> Iterator[Image.Image]:
    """Read the header. Load inside the block: Pillow checks its limit at each step."""
    formats = [name for name in FORMATS if name != "HEIF"]
    if data[4:8] == b"ftyp" and any(brand in data[:32] for brand in _HEIC_BRANDS):
        heif_library().register_heif_opener()
        formats = ["HEIF"]
    with _raised_limit, Image.open(io.BytesIO(data), formats=formats) as image:
        check_size(*image.size)
        yield image


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError(f"{width} x {height}")


def heif_library() -> ModuleType:
    try:
        import pillow_heif
    except ImportError:
        raise MissingExtraError.naming("heic", "HEIC") from None
    return pillow_heif
