"""PNG."""

import struct
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facemend.files import exif, pillow
from facemend.files.colour import unless_srgb
from facemend.files.orientation import to_stored, to_upright
from facemend.files.photoshop import IPTC, Resource, as_resources, join_resources, split_captions
from facemend.files.source import (
    C2PA,
    HDR_LEVELS,
    METRES_PER_INCH,
    THUMBNAIL,
    TRAILER,
    Extra,
    Metadata,
    Source,
    label,
)
from facemend.files.xmp import ENCODED_PICTURE

_DEPTH, _COLOUR_TYPE, _HEADER_END = 24, 25, 33  # places in the file
_PALETTE, _GREY_ALPHA = 3, 4
# Chunks that are written anew, or only describe how the old pixels were packed.
_REWRITTEN = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"iDOT", b"iCCP", b"eXIf", b"cICP")
_EXTRAS = {
    b"gAMA": "gamma", b"cHRM": "chromaticities", b"sRGB": "sRGB rendering intent",
    b"mDCV": HDR_LEVELS, b"cLLI": HDR_LEVELS, b"pHYs": "pixel aspect ratio", b"tIME": "PNG time",
    b"oFFs": "page offset", b"sCAL": "physical scale", b"bKGD": "background colour",
    b"sBIT": "significant bits",
}  # fmt: skip
_BY_CHANNEL = (b"bKGD", b"sBIT")  # invalid once the depth or the channels change
_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_XMP = "XML:com.adobe.xmp"
_RAW_PROFILE = "Raw profile type "  # ImageMagick's way to put any block into text, as hex
_PROFILES = ("exif", "app1", "xmp", "iptc", "8bim", "icc", "icm")


def decode(data: bytes) -> tuple[NDArray, Source]:
    with pillow.open_image(data, "PNG") as image:
        pixels = pillow.stored_pixels(image)  # first, as metadata may follow the pixels
        source = _with_chunks(pillow.describe(image), data, image.info)
    if data[_DEPTH] == 16 and pixels.dtype == np.uint8:
        import imagecodecs

        pixels = imagecodecs.png_decode(data)
    return to_upright(pixels, source.metadata.orientation), source


def encode(pixels: NDArray, how: Source) -> bytes:
    stored = to_stored(pixels, how.metadata.orientation)
    if stored.dtype == np.uint8:
        data = pillow.save(Image.fromarray(stored), "PNG")
    else:
        import imagecodecs

        data = bytes(imagecodecs.png_encode(stored))
    chunks = [_chunk(name, body) for name, body in _metadata_chunks(how.metadata)]
    chunks += [extra.data for extra in how.extras]
    return b"".join([data[:_HEADER_END], *chunks, data[_HEADER_END:]])


def _with_chunks(source: Source, data: bytes, info: Mapping[Any, Any]) -> Source:
    extras, attachments, profiles, cicp, end = [], list(source.attachments), {}, None, 0
    same_channels = (
        data[_DEPTH] >= 8 and data[_COLOUR_TYPE] != _PALETTE and "transparency" not in info
    )
    for name, start, end in _chunks(data):
        if name == b"cICP":
            cicp = unless_srgb(*data[start + 8 : start + 10])
        elif name in _REWRITTEN or (name == b"pHYs" and source.metadata.dpi):
            continue
        elif name in _TEXT:
            key = data[start + 8 : min(end, start + 88)].split(b"\0")[0].decode("latin-1")
            text, kind = str(info.get(key, "")), key.removeprefix(_RAW_PROFILE).lower()
            if key.startswith(_RAW_PROFILE):
                if kind in _PROFILES and (block := _from_hex(text)):
                    profiles[kind] = block
                else:
                    attachments.append(label("PNG profile", kind.encode()))
            elif key == _XMP:
                profiles["xmp"] = text.encode()
            elif ENCODED_PICTURE.search(text):
                attachments.append(THUMBNAIL)
            elif key != "exif":  # which Pillow has read as such
                extras.append(Extra(label("PNG text", key.encode()), data[start:end]))
        elif name in _EXTRAS and (same_channels or name not in _BY_CHANNEL):
            extras.append(Extra(_EXTRAS[name], data[start:end]))
        else:
            attachments.append(
                C2PA if name == b"caBX" else _EXTRAS.get(name) or label("PNG chunk", name)
            )
    if "exif" in info:  # the chunk outranks an older copy in text
        profiles["exif"] = source.metadata.exif
    if data[end:].strip(b"\0"):
        attachments.append(TRAILER)
    return replace(
        source,
        grey=source.grey or data[_COLOUR_TYPE] == _GREY_ALPHA,
        metadata=replace(_with_profiles(source.metadata, profiles), cicp=cicp),
        extras=tuple(extras),
        attachments=tuple(attachments),
    )


def _with_profiles(metadata: Metadata, profiles: dict[str, bytes]) -> Metadata:
    raw_exif = profiles.get("exif") or profiles.get("app1", b"")
    return replace(
        metadata,
        icc_profile=metadata.icc_profile or profiles.get("icc") or profiles.get("icm", b""),
        exif=raw_exif.removeprefix(exif.PREFIX) or metadata.exif,
        xmp=metadata.xmp or profiles.get("xmp", b""),
        photoshop=as_resources(profiles.get("iptc", b"")) + profiles.get("8bim", b""),
    )


def _metadata_chunks(metadata: Metadata) -> Iterator[tuple[bytes, bytes]]:
    if metadata.cicp:
        yield b"cICP", bytes([*metadata.cicp, 0, 1])  # RGB, in the full range
    if metadata.icc_profile:
        yield b"iCCP", b"ICC Profile\0\0" + zlib.compress(metadata.icc_profile)
    if metadata.dpi:
        yield (
            b"pHYs",
            struct.pack(">LLB", *(round(dots / METRES_PER_INCH) for dots in metadata.dpi), 1),
        )
    if metadata.exif:
        yield b"eXIf", metadata.exif
    if metadata.xmp:
        yield b"iTXt", _XMP.encode() + bytes(5) + metadata.xmp
    captions, others = split_captions(metadata.photoshop)
    for kind, block in (
        ("iptc", captions and join_resources([Resource(IPTC, captions)])),
        ("8bim", others),
    ):
        if block:
            lines = block.hex("\n", -36)
            yield b"tEXt", f"{_RAW_PROFILE}{kind}\0\n{kind}\n{len(block):8}\n{lines}\n".encode()


def _from_hex(text: str) -> bytes:
    """A raw profile: a line with its name, one with its length, then the digits."""
    try:
        return bytes.fromhex(text.strip().split("\n", 2)[2])
    except (IndexError, ValueError):
        return b""


def _chunks(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    """The name, start and end of each."""
    start, name = 8, b""
    while start + 12 <= len(data) and name != b"IEND":
        length, name = struct.unpack_from(">L4s", data, start)
        yield name, start, start + length + 12
        start += length + 12


def _chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack(">L4s", len(body), name) + body + struct.pack(">L", zlib.crc32(name + body))
