"""PGM and PPM."""

import re

import numpy as np
from numpy.typing import NDArray

from facemend.files import pillow
from facemend.files.samples import to_sixteen_bits
from facemend.files.source import COMMENT, Source

_AS_TEXT = (b"P2", b"P3")
_HEADER = re.compile(rb"P[2356](?:(?:\s|#[^\r\n]*+)++(\d+)){3}\s")  # the last number is white's


def decode(data: bytes) -> tuple[NDArray, Source]:
    header = _HEADER.match(data)
    with pillow.open_image(data, "PPM") as image:
        if header and (white := int(header[1])) > 255:  # Pillow would cut colour to 8 bits
            shape = (image.height, image.width, 3)[: 3 if image.mode == "RGB" else 2]
            samples = data[header.end() :]
            if data[:2] in _AS_TEXT:
                samples = np.array(samples.split()).astype(">u2").tobytes()
            pixels = to_sixteen_bits(np.ndarray(shape, ">u2", samples), white)
        else:
            pixels = pillow.stored_pixels(image)
    has_comment = b"#" in (header[0] if header else data)
    return pixels, Source(grey=pixels.ndim == 2, attachments=(COMMENT,) if has_comment else ())


def encode(pixels: NDArray, how: Source) -> bytes:
    height, width = pixels.shape[:2]
    header = f"P{5 if pixels.ndim == 2 else 6}\n{width} {height}\n{np.iinfo(pixels.dtype).max}\n"
    return header.encode() + pixels.astype(pixels.dtype.newbyteorder(">"), copy=False).tobytes()
