"""Photoshop's resource blocks, which carry IPTC captions and clipping paths."""

import hashlib
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from facemend.files.source import THUMBNAIL

IPTC = 0x0404
_IPTC_DIGEST = 0x0425  # tells readers that the captions and the XMP were last changed together
_PATHS = range(0x07D0, 0x0BB8)
_COPIES = "Photoshop's copy of the EXIF or XMP"  # each may hold a thumbnail
_PICTURES = {
    0x0409: THUMBNAIL,
    0x040C: THUMBNAIL,
    0x0422: _COPIES,
    0x0423: _COPIES,
    0x0424: _COPIES,
}
_SIGNATURES = (b"8BIM", b"PHUT", b"DCSR", b"AgHg", b"MeSa")
_IPTC_MARK = 0x1C
_IPTC_PREVIEW = {(2, 200), (2, 201), (2, 202)}
_IPTC_OBJECT_RECORDS = (7, 8, 9)  # the picture itself, as the wire services sent it


class Resource(NamedTuple):
    code: int
    data: bytes
    name: bytes = b""
    signature: bytes = b"8BIM"


def parse_resources(block: bytes) -> Iterator[Resource]:
    """Raises ValueError at the first resource that is damaged."""
    position, end = 0, len(block.rstrip(b"\0"))
    while position < end:
        signature, code, n_letters = struct.unpack(">4sHB", block[position : position + 7].ljust(7))
        start = position + 12 + n_letters - n_letters % 2
        length = int.from_bytes(block[start - 4 : start])
        if signature not in _SIGNATURES or start + length > len(block):
            raise ValueError("a Photoshop resource is damaged")
        name = block[position + 7 : position + 7 + n_letters]
        yield Resource(code, block[start : start + length], name, signature)
        position = start + length + length % 2


def join_resources(resources: Iterable[Resource]) -> bytes:
    return b"".join(
        struct.pack(">4sHB", signature, code, len(name))
        + name
        + bytes(1 - len(name) % 2)
        + struct.pack(">L", len(data))
        + data
        + bytes(len(data) % 2)
        for code, data, name, signature in resources
    )


def as_resources(block: bytes) -> bytes:
    """Resource blocks as they are, or bare IPTC records as one."""
    return join_resources([Resource(IPTC, block)]) if block[:1] == bytes([_IPTC_MARK]) else block


def split_captions(block: bytes) -> tuple[bytes, bytes]:
    """The bare IPTC records of a clean block, and its other resources."""
    resources = list(parse_resources(block))
    captions = b"".join(each.data for each in resources if each.code == IPTC)
    return captions, join_resources(each for each in resources if each.code != IPTC)


def clean_resources(block: bytes, *, turned: bool) -> tuple[bytes, list[str]]:
    """`block` without pictures, and without paths if the pixels are `turned`; and what it lost."""
    kept: list[Resource] = []
    dropped, digests = [], {}
    try:
        for resource in parse_resources(block):
            if resource.code in _PICTURES:
                dropped.append(_PICTURES[resource.code])
            elif turned and resource.code in _PATHS:
                dropped.append("clipping paths")
            elif resource.code != IPTC:
                kept.append(resource)
            else:
                captions, lost = _clean_captions(resource.data)
                dropped += lost
                digests[_digest(resource.data)] = _digest(captions)
                if not any(each.code == IPTC and each.data == captions for each in kept):
                    kept.append(resource._replace(data=captions))
    except ValueError:
        dropped.append("damaged Photoshop resources")
    return join_resources(
        each._replace(data=digests.get(each.data, each.data)) if each.code == _IPTC_DIGEST else each
        for each in kept
    ), dropped


def _clean_captions(records: bytes) -> tuple[bytes, list[str]]:
    kept, dropped, position = [], [], 0
    while position + 5 <= len(records) and records[position] == _IPTC_MARK:
        record, dataset, length = struct.unpack_from(">BBH", records, position + 1)
        start = position + 5
        if length & 0x8000:  # the rest says how many bytes the real length takes
            start += length & 0x7FFF
            length = int.from_bytes(records[position + 5 : start])
        if (record, dataset) in _IPTC_PREVIEW or record in _IPTC_OBJECT_RECORDS:
            dropped.append("IPTC preview")
        else:
            kept.append(records[position : start + length])
        position = start + length
    if records[min(position, len(records)) :].strip(b"\0"):
        dropped.append("damaged IPTC captions")
    return b"".join(kept), dropped


def _digest(data: bytes) -> bytes:
    return hashlib.md5(data, usedforsecurity=False).digest()
