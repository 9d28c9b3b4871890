"""AVIF."""

import struct
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.files import pillow
from facemend.files.codecs.boxes import MARGINS, Container, find_boxes
from facemend.files.formats import QUALITY
from facemend.files.orientation import to_upright
from facemend.files.samples import to_sixteen_bits
from facemend.files.source import Metadata, Source

_DEEP, _TWELVE_BITS, _SUBSAMPLED = 0x40, 0x20, 0x04  # flags in the av1C box
_SPEED = 8  # at our quality as good as libavif's own 6, in a third of the time
_PLACE = struct.Struct(">H2xHLL")  # an item, its one extent, and that extent's offset and length
_N_LINKS = 10  # where ipma counts the first item's properties


def decode(data: bytes) -> tuple[NDArray, Source]:
    with pillow.open_image(data, "AVIF") as image:
        container, source = Container(data), pillow.describe(image)
        flags = data[box.start + 2] if (box := container.find(b"av1C")) else 0
        bits = 12 if flags & _TWELVE_BITS else 10 if flags & _DEEP else 8
        pixels = pillow.stored_pixels(image) if bits == 8 else _decode_deep(data, bits)
    attachments = [*source.attachments, *container.attachments()]
    if crop := container.crop():
        if pixels.shape[1::-1] == container.size():  # libavif leaves the crop to its caller
            pixels = np.ascontiguousarray(pixels[crop])
        attachments.append(MARGINS)
    cicp, lossless = container.colour()
    return to_upright(pixels, source.metadata.orientation), replace(
        source,
        lossless=lossless,
        metadata=replace(source.metadata, cicp=cicp),
        settings={"bits": bits, "subsampled": bool(flags & _SUBSAMPLED)},
        attachments=tuple(attachments),
    )


def encode(pixels: NDArray, how: Source) -> bytes:
    """Pillow writes neither deep nor lossless AVIF, and imagecodecs writes no metadata."""
    import imagecodecs

    bits = how.settings.get("bits", 8)
    if bits > 8:
        pixels = np.rint(pixels * np.float32((2**bits - 1) / 65535)).astype(np.uint16)
    primaries, transfer = how.metadata.cicp or (None, None)
    data = imagecodecs.avif_encode(
        pixels,
        level=100 if how.lossless else QUALITY,
        speed=_SPEED,
        bitspersample=bits,
        pixelformat="yuv420" if how.settings.get("subsampled") else "yuv444",
        primaries=primaries,
        transfer=transfer,
        numthreads=cv2.getNumThreads(),
    )
    return _with_metadata(bytes(data), how.metadata)


def _decode_deep(data: bytes, bits: int) -> NDArray:
    import imagecodecs

    return to_sixteen_bits(
        imagecodecs.avif_decode(data, numthreads=cv2.getNumThreads()), 2**bits - 1
    )


def _with_metadata(data: bytes, metadata: Metadata) -> bytes:
    """Add to a file from libavif, whose tables are all of version 0 and whose picture is item 1."""
    meta = next(box for box in find_boxes(data, 0, len(data)) if box.name == b"meta")
    tables = _contents(data[meta.start + 4 : meta.end])
    places = list(_PLACE.iter_unpack(tables[b"iloc"][8:]))
    blocks = {
        b"Exif\0": metadata.exif and bytes(4) + metadata.exif,  # after the offset of its header
        b"mime\0application/rdf+xml\0": metadata.xmp,
    }
    end = len(data) + 8  # they go into a further box at the end
    for kind, block in blocks.items():
        if block:
            item = len(places) + 1
            places.append((item, 1, end, len(block)))
            end += len(block)
            tables[b"iinf"] += _pack({b"infe": struct.pack(">B3xH2x", 2, item) + kind})
            describes = _pack({b"cdsc": struct.pack(">3H", item, 1, 1)})
            tables[b"iref"] = tables.get(b"iref", bytes(4)) + describes
    tables[b"iinf"] = struct.pack(">4xH", len(places)) + tables[b"iinf"][6:]
    if metadata.icc_profile:
        tables[b"iprp"] = _with_profile(tables[b"iprp"], metadata.icc_profile)
    tables[b"iloc"] = tables[b"iloc"][:6] + struct.pack(">H", len(places))
    growth = 4 + len(_pack(tables)) + _PLACE.size * len(places) - (meta.end - meta.start)
    tables[b"iloc"] += b"".join(
        _PLACE.pack(item, 1, at + growth, size) for item, _, at, size in places
    )
    head, added = _pack({b"meta": bytes(4) + _pack(tables)}), b"".join(blocks.values())
    return data[: meta.start - 8] + head + data[meta.end :] + (added and _pack({b"mdat": added}))


def _with_profile(properties: bytes, profile: bytes) -> bytes:
    parts = _contents(properties)
    parts[b"ipco"] += _pack({b"colr": b"prof" + profile})
    links = bytearray(parts[b"ipma"])
    links[_N_LINKS] += 1
    links.insert(_N_LINKS + 1, len(list(find_boxes(parts[b"ipco"], 0, len(parts[b"ipco"])))))
    return _pack(parts | {b"ipma": bytes(links)})


def _contents(data: bytes) -> dict[bytes, bytes]:
    return {name: data[start:end] for name, start, end in find_boxes(data, 0, len(data))}


def _pack(boxes: dict[bytes, bytes]) -> bytes:
    return b"".join(struct.pack(">L4s", 8 + len(body), name) + body for name, body in boxes.items())
