"""The metadata in a JPEG's application segments, and after its end."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace

from facemend.files import exif, ifd
from facemend.files.codecs.jpeg.segments import APP, COM, LONGEST_BODY, Segment, pack
from facemend.files.formats import check_frames
from facemend.files.source import (
    C2PA,
    COMMENT,
    MOTION_CLIP,
    SAMSUNG_DATA,
    SECONDARY_PICTURES,
    THUMBNAIL,
    TRAILER,
    Extra,
    Metadata,
    Source,
    label,
)
from facemend.files.xmp import split_xmp

_JFIF, _ADOBE = (APP[0], b"JFIF\0"), (APP[14], b"Adobe")  # these say what the channels are
_EXIF, _XMP = (APP[1], exif.PREFIX), (APP[1], b"http://ns.adobe.com/xap/1.0/\0")
_EXTENDED_XMP = APP[1], b"http://ns.adobe.com/xmp/extension/\0"
_ICC, _PICTURE_INDEX = (APP[2], b"ICC_PROFILE\0"), (APP[2], b"MPF\0")
_PHOTOSHOP = APP[13], b"Photoshop 3.0\0"
_BLOCKS = (_JFIF, _ADOBE, _EXIF, _XMP, _EXTENDED_XMP, _ICC, _PICTURE_INDEX, _PHOTOSHOP)
_EXTRAS = {(COM, b""): COMMENT, (APP[12], b"Ducky"): "Save for Web notes"}
_ATTACHMENTS = {
    (APP[0], b"JFXX\0"): THUMBNAIL,
    (APP[2], b"FPXR\0"): SECONDARY_PICTURES,
    (APP[2], b"urn:iso:std:iso:ts:21496"): SECONDARY_PICTURES,
    (APP[11], b"JP"): C2PA,
}
_JFIF_HEADER = 7  # after this come the thumbnail's width and height, and its pixels
_GUID, _PLACE = 32, 8  # bytes before each part of extended XMP
_PICTURE_ENTRIES = 0xB002
_MULTI_FRAME = 2  # the class of a stereo or panorama frame in the index of pictures


def read_headers(source: Source, data: bytes, segments: Sequence[Segment]) -> Source:
    """`source` with what Pillow does not read, and the names of all that cannot be kept."""
    blocks: dict[tuple[int, bytes], list[bytes]] = {kind: [] for kind in _BLOCKS}
    extras, attachments = [], list(source.attachments)
    for segment in filter(is_header, segments):
        body = segment.body(data)
        kinds = (*_BLOCKS, *_EXTRAS, *_ATTACHMENTS)
        kind = next((each for each in kinds if _is(each, segment, data)), None)
        if kind in _BLOCKS:
            blocks[kind].append(body[len(kind[1]) :])
        elif kind in _EXTRAS:
            extras.append(Extra(_EXTRAS[kind], data[segment.start : segment.end]))
        elif kind:
            attachments.append(_ATTACHMENTS[kind])
        elif body.strip(b"\0"):
            attachments.append(label(f"APP{segment.marker - APP[0]} segment", body))
    for index in blocks[_PICTURE_INDEX]:
        check_frames(_count_frames(index))
    attachments += _lost_blocks(blocks, source.metadata)
    attachments += _trailers(data[segments[-1].end :], indexed=bool(blocks[_PICTURE_INDEX]))
    xmp = next(iter(blocks[_XMP]), b"")
    parts = sorted(part[_GUID + 4 :] for part in blocks[_EXTENDED_XMP] if part[:_GUID] in xmp)
    in_inches = any(header[2:3] in (b"\1", b"\2") for header in blocks[_JFIF])
    metadata = replace(
        source.metadata,
        xmp=xmp,
        extended_xmp=b"".join(part[4:] for part in parts),  # each starts with its offset
        photoshop=b"".join(blocks[_PHOTOSHOP]),
        dpi=source.metadata.dpi if in_inches else None,  # Pillow would make one up
    )
    return replace(source, metadata=metadata, extras=tuple(extras), attachments=tuple(attachments))


def write_headers(how: Source, data: bytes, segments: Sequence[Segment]) -> bytes:
    """The start of a file with the metadata of `how`, whose channels are those of `data`."""
    jfif = [each.body(data) for each in segments if _is(_JFIF, each, data)]
    return b"".join(
        [
            b"\xff\xd8",
            *(pack(APP[0], body[: len(_JFIF[1]) + _JFIF_HEADER] + bytes(2)) for body in jfif[:1]),
            *(pack(marker, prefix + body) for (marker, prefix), body in _bodies(how.metadata)),
            *(extra.data for extra in how.extras),
            *(data[each.start : each.end] for each in segments if _is(_ADOBE, each, data)),
        ]
    )


def is_header(segment: Segment) -> bool:
    return segment.marker in APP or segment.marker == COM


def _is(kind: tuple[int, bytes], segment: Segment, data: bytes) -> bool:
    return segment.marker == kind[0] and data.startswith(kind[1], segment.start + 4, segment.end)


def _lost_blocks(blocks: dict[tuple[int, bytes], list[bytes]], metadata: Metadata) -> Iterator[str]:
    if any(header[_JFIF_HEADER:].strip(b"\0") for header in blocks[_JFIF]):
        yield THUMBNAIL
    if blocks[_ICC] and not metadata.icc_profile:
        yield "damaged ICC profile"
    if len(set(blocks[_XMP])) > 1:
        yield "second XMP packet"
    if any(part[:_GUID] not in b"".join(blocks[_XMP][:1]) for part in blocks[_EXTENDED_XMP]):
        yield "stray extended XMP"
    if blocks[_PICTURE_INDEX]:
        yield SECONDARY_PICTURES


def _trailers(trailer: bytes, *, indexed: bool) -> Iterator[str]:
    has_clip, by_samsung = b"ftyp" in trailer, b"SEFT" in trailer[-64:]
    if has_clip:
        yield MOTION_CLIP
    if by_samsung:
        yield SAMSUNG_DATA
    if not (has_clip or by_samsung or indexed) and trailer.strip(b"\0\xff"):
        yield TRAILER


def _count_frames(index: bytes) -> int:
    """How many pictures the file holds in their own right, which previews and maps are not."""
    try:
        table = ifd.read_directory(index)[0][_PICTURE_ENTRIES].value
        attributes = ifd.numbers(index, ifd.Entry(ifd.LONG, table))[4::4]
    except (*exif.DAMAGE, KeyError):
        return 1
    return 1 + sum(each >> 16 & 0xFF == _MULTI_FRAME for each in attributes)


def _bodies(metadata: Metadata) -> Iterator[tuple[tuple[int, bytes], bytes]]:
    yield from ((_EXIF, part) for _, part in _parts(_EXIF, metadata.exif))
    xmp, extension, guid = metadata.xmp, b"", b""
    if len(xmp) > (limit := LONGEST_BODY - len(_XMP[1]) - 2):  # XMP's own limit is 65,502
        xmp, extension, guid = split_xmp(xmp, limit)
    if xmp:
        yield _XMP, xmp
    for offset, part in _parts(_EXTENDED_XMP, extension, _GUID + _PLACE):
        yield _EXTENDED_XMP, guid + struct.pack(">LL", len(extension), offset) + part
    profile = _parts(_ICC, metadata.icc_profile, 2)
    for number, (_, part) in enumerate(profile, 1):
        yield _ICC, bytes([number, len(profile)]) + part
    yield from ((_PHOTOSHOP, part) for _, part in _parts(_PHOTOSHOP, metadata.photoshop))


def _parts(kind: tuple[int, bytes], block: bytes, overhead: int = 0) -> list[tuple[int, bytes]]:
    size = LONGEST_BODY - len(kind[1]) - overhead
    return [(offset, block[offset : offset + size]) for offset in range(0, len(block), size)]
