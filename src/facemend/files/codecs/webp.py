"""WebP."""

import struct
from collections.abc import Iterator
from dataclasses import replace

from numpy.typing import NDArray
from PIL import Image

from facemend.files import pillow
from facemend.files.formats import QUALITY
from facemend.files.orientation import to_stored
from facemend.files.source import C2PA, TRAILER, Source, label

_KNOWN = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP", b"EXIF", b"XMP ")


def decode(data: bytes) -> tuple[NDArray, Source]:
    with pillow.open_image(data, "WEBP") as image:
        source = pillow.describe(image)
        pixels = pillow.upright_pixels(image, source)
    end = 8 + int.from_bytes(data[4:8], "little")
    names = list(_chunk_names(data[:end]))
    others = [
        C2PA if name == b"C2PA" else label("WebP chunk", name)
        for name in names
        if name not in _KNOWN
    ]
    if data[end:].strip(b"\0"):
        others.append(TRAILER)
    return pixels, replace(
        source, lossless=b"VP8L" in names, attachments=(*source.attachments, *others)
    )


def encode(pixels: NDArray, how: Source) -> bytes:
    metadata = how.metadata
    return pillow.save(
        Image.fromarray(to_stored(pixels, metadata.orientation)),
        "WEBP",
        **({"lossless": True} if how.lossless else {"quality": QUALITY}),
        exact=True,  # otherwise the colours of transparent pixels are replaced
        icc_profile=metadata.icc_profile,
        exif=metadata.exif,
        xmp=metadata.xmp,
    )


def _chunk_names(data: bytes) -> Iterator[bytes]:
    position = 12
    while position + 8 <= len(data):
        name, length = struct.unpack_from("<4sL", data, position)
        yield name
        position += 8 + length + length % 2
