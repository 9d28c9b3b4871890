"""JPEG."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facemend.files import pillow
from facemend.files.codecs.jpeg.headers import is_header, read_headers, write_headers
from facemend.files.codecs.jpeg.segments import END, Segment, find_segments
from facemend.files.formats import QUALITY
from facemend.files.orientation import to_stored, to_upright
from facemend.files.source import Source


def decode(data: bytes) -> tuple[NDArray, Source]:
    """By imagecodecs, as copying the pixels out of Pillow takes half as long as decoding them."""
    import imagecodecs

    with pillow.open_image(data, "JPEG") as image:
        segments = list(find_segments(data))
        source = read_headers(pillow.describe(image), data, segments)
        if segments[-1].marker != END:
            image.load()  # raises if pixels are missing, which imagecodecs would leave grey
    stored = imagecodecs.jpeg8_decode(data)
    pixels = to_upright(~stored if source.cmyk else stored, source.metadata.orientation)
    return pixels, replace(source, lossless=False, settings={"segments": segments})


def encode(pixels: NDArray, how: Source) -> bytes:
    stored = to_stored(pixels, how.metadata.orientation)
    mode = "CMYK" if how.cmyk else "L" if stored.ndim == 2 else "RGBX"
    if mode == "RGBX":  # Pillow's own layout, which it then uses without a copy
        stored = cv2.cvtColor(stored, cv2.COLOR_RGB2RGBA)
    image = Image.frombuffer(
        mode, stored.shape[1::-1], np.ascontiguousarray(stored), "raw", mode, 0, 1
    )
    data = pillow.save(image, "JPEG", quality=QUALITY, subsampling=0, dpi=how.metadata.dpi)
    segments = list(find_segments(data))
    return write_headers(how, data, segments) + _picture(data, segments)


def update(before: NDArray, after: NDArray, how: Source) -> bytes:
    """The file of `how`, whose pixels were `before`, encoded anew only where `after` differs."""
    from facemend.files.codecs.jpeg.blocks import replace_blocks  # loads Numba
    from facemend.files.codecs.jpeg.huffman import UnreadableError

    segments = how.settings["segments"]
    with suppress(UnreadableError):  # arithmetic coding, or damage that libjpeg bore with
        picture = replace_blocks(how.data, segments, before, after, how.metadata.orientation)
        return write_headers(how, how.data, segments) + picture
    return encode(after, how)


def _picture(data: bytes, segments: Sequence[Segment]) -> bytes:
    return b"".join(data[each.start : each.end] for each in segments if not is_header(each))
