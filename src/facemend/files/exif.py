"""EXIF blocks: reading one, and clearing it of pictures of the unedited photo."""

import logging
import re
import struct
from typing import Any

from PIL import ExifTags, Image

PREFIX = b"Exif\0\0"

# In a TIFF file, the tags that describe its pixels' layout or hold previews, layers, XMP and ICC.
_TIFF_ONLY = {
    *range(254, 267), 273, *range(277, 282), 284, 292, 293, 297, 317, *range(320, 326), 330,
    *range(332, 342), 347, *range(512, 533), 700, 34377, 34675, 37724, 50341,
}  # fmt: skip
# From a JPEG's start marker, through its scan header, to its end: maker notes hold such previews.
_JPEG_STREAM = re.compile(
    rb"\xff\xd8\xff[\xc4\xdb\xe0-\xef](?>.*?\xff\xda\x00[\x08\x0c]).*?(?:\xff\xd9|\Z)", re.DOTALL
)
_SUBDIRECTORIES = (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)
_ENTRY_SIZE = 12
_DAMAGE = (SyntaxError, ValueError, TypeError, struct.error)


def read_exif(image: Image.Image) -> tuple[bytes, int]:
    """The EXIF block of an image, and the orientation that it gives."""
    try:
        tags = image.getexif()
        orientation = tags.get(ExifTags.Base.Orientation, 1)
        block = image.info.get("exif") or _serialise(tags)
    except _DAMAGE:
        logging.getLogger("facemend").warning("a photo's EXIF is damaged, and is left out")
        return b"", 1
    return block.removeprefix(PREFIX), int(orientation) if orientation in range(1, 9) else 1


def parse_exif(block: bytes) -> Image.Exif:
    tags = Image.Exif()
    tags.load(block)
    return tags


def clean_exif(block: bytes, *, upright: bool) -> bytes:
    """`block` with its thumbnail and previews blanked and, if `upright`, its orientation reset.

    The bytes are edited where they lie: maker notes hold offsets, and break when they are moved.
    """
    if not block:
        return block
    cleaned = bytearray(block)
    order = "<" if block.startswith(b"II") else ">"
    try:
        (start,) = struct.unpack_from(order + "L", block, 4)
        (n_entries,) = struct.unpack_from(order + "H", block, start)
        end = start + 2 + n_entries * _ENTRY_SIZE
        for entry in range(start + 2, end, _ENTRY_SIZE):
            (tag,) = struct.unpack_from(order + "H", block, entry)
            if upright and tag == ExifTags.Base.Orientation:
                struct.pack_into(order + "HLHH", cleaned, entry + 2, 3, 1, 1, 0)  # one SHORT: 1
        struct.pack_into("4x", cleaned, end)  # the link to the thumbnail's directory
        for offset, length in _thumbnail_spans(block):
            cleaned[offset : offset + length] = bytes(len(block[offset : offset + length]))
    except _DAMAGE:
        logging.getLogger("facemend").warning("a photo's EXIF is damaged, and is left out")
        return b""
    return _JPEG_STREAM.sub(lambda stream: bytes(len(stream[0])), bytes(cleaned))


def descriptive_tags(tags: Image.Exif) -> dict[int, Any]:
    """The tags that describe the photo and not its file, with subdirectories as dictionaries."""
    kept = {
        tag: dict(tags.get_ifd(tag)) if tag in _SUBDIRECTORIES else tags[tag]
        for tag in tags.keys() - _TIFF_ONLY
    }
    if ExifTags.IFD.Interop in kept.get(ExifTags.IFD.Exif, ()):
        kept[ExifTags.IFD.Exif][ExifTags.IFD.Interop] = tags.get_ifd(ExifTags.IFD.Interop)
    return kept


def _serialise(tags: Image.Exif) -> bytes:
    kept = Image.Exif()
    kept.update(descriptive_tags(tags))
    return kept.tobytes() if kept else b""


def _thumbnail_spans(block: bytes) -> list[tuple[int, int]]:
    tags = parse_exif(block).get_ifd(ExifTags.IFD.IFD1)
    spans: list[tuple[int, int]] = []
    for offsets_tag, lengths_tag in (
        (ExifTags.Base.JpegIFOffset, ExifTags.Base.JpegIFByteCount),
        (ExifTags.Base.StripOffsets, ExifTags.Base.StripByteCounts),
    ):
        offsets, lengths = tags.get(offsets_tag, ()), tags.get(lengths_tag, ())
        spans += [(offsets, lengths)] if isinstance(offsets, int) else zip(offsets, lengths)
    return spans
