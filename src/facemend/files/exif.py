"""EXIF blocks: taking one from a TIFF, and clearing one of pictures of the unedited photo."""

import re
import struct
from collections.abc import Iterator

from PIL.ExifTags import IFD, Base

from facemend.files import ifd
from facemend.files.source import C2PA, SECONDARY_PICTURES, THUMBNAIL

PREFIX = b"Exif\0\0"
DAMAGE = (SyntaxError, ValueError, TypeError, struct.error)
DAMAGED = "damaged EXIF"

# The tags of a TIFF file that describe how its pixels are laid out.
LAYOUT_TAGS = {
    *range(254, 267), 273, *range(277, 282), 284, 288, 289, 292, 293, 317, *range(320, 326),
    332, 334, 336, *range(338, 342), 347, *range(512, 531), 532,
}  # fmt: skip
# Metadata that other formats keep outside EXIF.
BLOCK_TAGS = {Base.XMLPacket, Base.IPTCNAA, Base.ImageResources, Base.InterColorProfile}
ATTACHED_TAGS = {
    330: SECONDARY_PICTURES, 400: "TIFF tag 400", 37680: THUMBNAIL, 37724: "Photoshop layers",
    50740: "raw data", 50784: "layers", 52545: C2PA,
}  # fmt: skip
SUBDIRECTORIES = (IFD.Exif, IFD.GPSInfo, IFD.Interop)

# Maker notes hold JPEG previews, some with no start marker: those begin with their first table.
_JPEG_START = re.compile(rb"\xff(?:\xd8\xff[\xc4\xdb\xe0-\xef]|\xdb\x00[\x43\x84]\x00)")
_JPEG_SCAN = re.compile(rb"\xff\xda\x00[\x08\x0c].*?(?:\xff\xd9|\Z)", re.DOTALL)
# These makers' notes count offsets from their own start, and may be moved.
_MOVABLE_NOTES = (b"Apple iOS", b"FUJIFILM", b"Nikon\0\2", b"OLYMPUS\0", b"OM SYSTEM", b"PENTAX ")
_FURTHEST_NOTE = 1 << 16
_HEADER_SIZE = 8


def clean_exif(block: bytes, *, upright: bool) -> tuple[bytes, list[str]]:
    """`block` without pictures and, if `upright`, its orientation reset; and what it lost.

    The bytes are edited where they lie: maker notes hold offsets, and break when they are moved.
    """
    if not block:
        return block, []
    cleaned = bytearray(block)
    try:
        entries, link = ifd.read_directory(block)
        spans = list(_pictures(block, entries, link))
    except DAMAGE:
        return b"", [DAMAGED]
    if upright and (orientation := entries.get(Base.Orientation)):
        length = len(orientation.value)
        one = (1).to_bytes(length, "little" if block.startswith(b"II") else "big")
        cleaned[orientation.offset : orientation.offset + length] = one
    for _, start, end in spans:
        cleaned[start:end] = bytes(len(cleaned[start:end]))
    dropped, end = [name for name, _, _ in spans], 0
    while (first := _JPEG_START.search(cleaned, end)) and (
        scan := _JPEG_SCAN.search(cleaned, first.end())
    ):
        start, end = first.start(), scan.end()
        cleaned[start:end] = bytes(end - start)
        dropped.append(THUMBNAIL)
    return bytes(cleaned), dropped


def only_orientation(orientation: int) -> bytes:
    """A block that says how to turn the stored pixels, and nothing else."""
    block = bytearray(ifd.EMPTY)
    turn = ifd.Entry(ifd.SHORT, orientation.to_bytes(2, "little"))
    ifd.set_first_directory(block, {Base.Orientation: turn})
    return bytes(block)


def exif_of_tiff(data: bytes, entries: dict[int, ifd.Entry]) -> tuple[bytes, list[str]]:
    """A TIFF's tags that describe the photo and not its file, as a block; and what it lacks."""
    dropped = [name for tag, name in ATTACHED_TAGS.items() if tag in entries]
    kept = descriptive(entries, BLOCK_TAGS)
    block = bytearray(b"II*\0" if data.startswith(b"II") else b"MM\0*") + bytes(4)

    def copy(directory: dict[int, ifd.Entry], depth: int) -> dict[int, ifd.Entry]:
        if (note := directory.get(Base.MakerNote)) and not note.value.startswith(_MOVABLE_NOTES):
            if len(block) <= note.offset < _FURTHEST_NOTE:
                block.extend(bytes(note.offset - len(block)) + note.value)
            else:
                del directory[Base.MakerNote]
                dropped.append("maker note")
        for tag, entry in sorted(directory.items()):
            if tag in SUBDIRECTORIES and depth < 2:
                inner, _ = ifd.read_directory(data, ifd.numbers(data, entry)[0])
                offset = ifd.append_directory(block, copy(inner, depth + 1))
                directory[tag] = ifd.longs(block, [offset])
            elif ifd.POINTER <= entry.kind <= 18:  # other directories, and BigTIFF's own types
                del directory[tag]
                dropped.append(f"TIFF tag {tag}")
        return directory

    try:
        ifd.set_first_directory(block, copy(kept, 0))
    except DAMAGE:
        return b"", [*dropped, DAMAGED]
    return bytes(block) if kept else b"", dropped


def descriptive(
    entries: dict[int, ifd.Entry], without: set[Base] | None = None
) -> dict[int, ifd.Entry]:
    others = LAYOUT_TAGS.union(ATTACHED_TAGS, without or ())
    return {tag: entry for tag, entry in entries.items() if tag not in others}


def _pictures(
    block: bytes, entries: dict[int, ifd.Entry], link: int
) -> Iterator[tuple[str, int, int]]:
    """The name, start and end of each stretch of `block` that holds or leads to a picture."""
    for tag in entries.keys() & ATTACHED_TAGS.keys():
        yield ATTACHED_TAGS[tag], entries[tag].offset, entries[tag].offset + len(entries[tag].value)
    (second,) = ifd.numbers(block, ifd.Entry(ifd.LONG, block[link : link + 4].ljust(4, b"\0")))
    if not second:
        return
    yield THUMBNAIL, link, link + 4
    if second >= len(block):  # an earlier editor cut it off
        return
    tags, _ = ifd.read_directory(block, second)
    for starts, lengths in (
        (Base.JpegIFOffset, Base.JpegIFByteCount),
        (Base.StripOffsets, Base.StripByteCounts),
    ):
        for start, length in zip(
            ifd.numbers(block, tags.get(starts)), ifd.numbers(block, tags.get(lengths))
        ):
            if start >= _HEADER_SIZE:  # an editor that took the thumbnail out may leave 0 here
                yield THUMBNAIL, start, start + length
