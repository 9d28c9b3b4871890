"""AVIF."""

import os
import struct
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facemend.files import ifd, pillow
from facemend.files.codecs.boxes import MARGINS, Container
from facemend.files.formats import QUALITY
from facemend.files.orientation import to_upright
from facemend.files.samples import to_sixteen_bits
from facemend.files.source import Source

_DEEP, _TWELVE_BITS = 0x40, 0x20  # flags in the av1C box


def decode(data: bytes) -> tuple[NDArray, Source]:
    with pillow.open_image(data, "AVIF") as image:
        container, source = Container(data), pillow.describe(image)
        flags = data[box.start + 2] if (box := container.find(b"av1C")) else 0
        bits = 12 if flags & _TWELVE_BITS else 10 if flags & _DEEP else 8
        pixels = pillow.stored_pixels(image) if bits == 8 else _decode_deep(data, bits)
    attachments = [*source.attachments, *container.attachments()]
    if crop := container.crop():  # neither decoder applies it
        pixels = np.ascontiguousarray(pixels[crop])
        attachments.append(MARGINS)
    cicp, lossless = container.colour()
    return to_upright(pixels, source.metadata.orientation), replace(
        source,
        lossless=lossless,
        metadata=replace(source.metadata, cicp=cicp),
        settings={"bits": bits},
        attachments=tuple(attachments),
    )


def encode(pixels: NDArray, how: Source) -> bytes:
    plain = pixels.dtype == np.uint8 and not how.lossless
    data = bytearray((_encode_plain if plain else _encode_deep_or_lossless)(pixels, how))
    # Neither library takes primaries or a transfer curve, without which wide colour turns dull.
    if how.metadata.cicp and (box := Container(bytes(data)).find(b"colr", b"nclx")):
        struct.pack_into(">HH", data, box.start + 4, *how.metadata.cicp)
    return bytes(data)


def _decode_deep(data: bytes, bits: int) -> NDArray:
    import imagecodecs

    return to_sixteen_bits(
        imagecodecs.avif_decode(data, numthreads=cv2.getNumThreads()), 2**bits - 1
    )


def _encode_plain(pixels: NDArray, how: Source) -> bytes:
    # Pillow would pack EXIF anew, which breaks maker notes, so it is given an empty stand-in.
    metadata = how.metadata
    stand_in = (ifd.EMPTY + os.urandom(len(metadata.exif)))[: len(metadata.exif)]
    data = pillow.save(
        Image.fromarray(pixels),
        "AVIF",
        quality=QUALITY,
        max_threads=cv2.getNumThreads(),
        icc_profile=metadata.icc_profile,
        exif=stand_in,
        xmp=metadata.xmp,
    )
    return data.replace(stand_in, metadata.exif, 1)


def _encode_deep_or_lossless(pixels: NDArray, how: Source) -> bytes:
    """Pillow writes neither, and imagecodecs writes no metadata."""
    if not hasattr(cv2, "imencodeWithMetadata"):
        raise ValueError("a deep or lossless AVIF needs OpenCV 4.12: upgrade it, or save as .png")
    bits = how.settings.get("bits", 8)
    if bits > 8:
        pixels = np.rint(pixels * np.float32((2**bits - 1) / 65535)).astype(np.uint16)
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(
            pixels, cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
        )
    blocks = {
        cv2.IMAGE_METADATA_EXIF: how.metadata.exif,
        cv2.IMAGE_METADATA_XMP: how.metadata.xmp,
        cv2.IMAGE_METADATA_ICCP: how.metadata.icc_profile,
    }
    kinds = [kind for kind, block in blocks.items() if block]
    arrays = [np.frombuffer(blocks[kind], np.uint8) for kind in kinds]
    options = [
        cv2.IMWRITE_AVIF_DEPTH,
        bits,
        cv2.IMWRITE_AVIF_QUALITY,
        100 if how.lossless else QUALITY,
    ]
    done, data = cv2.imencodeWithMetadata(".avif", pixels, kinds, arrays, options)
    if not done:
        raise ValueError("OpenCV cannot encode these pixels as AVIF")
    return data.tobytes()
