"""The boxes of a HEIC or AVIF file, for what their decoders do not tell."""

import struct
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from facemend.files.colour import unless_srgb
from facemend.files.source import (
    C2PA,
    HDR_LEVELS,
    MOTION_CLIP,
    SAMSUNG_DATA,
    SECONDARY_PICTURES,
    THUMBNAIL,
    TRAILER,
    label,
)

MARGINS = "margins hidden by the crop"

_PLAIN_BOXES = (b"ftyp", b"meta", b"mdat", b"free", b"skip")
_ATTACHED_BOXES = {b"mpvd": MOTION_CLIP, b"moov": MOTION_CLIP, b"sefd": SAMSUNG_DATA}
C2PA_UUID = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")
_PICTURE_ITEMS = (b"hvc1", b"av01", b"jpeg", b"grid", b"iden", b"iovl", b"tmap")
_ALPHA = (b"urn:mpeg:hevc:2015:auxid:1", b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")
_PLAIN_PROPERTIES = (
    b"ispe", b"pixi", b"colr", b"hvcC", b"av1C", b"irot", b"imir", b"clap", b"a1lx", b"a1op",
    b"lsel",
)  # fmt: skip
_ATTACHED_PROPERTIES = {
    b"clli": HDR_LEVELS,
    b"mdcv": HDR_LEVELS,
    b"amve": HDR_LEVELS,
    b"pasp": "pixel aspect ratio",
}


class Box(NamedTuple):
    name: bytes
    start: int  # of its contents
    end: int


class Container:
    """A file's items, and the properties of its main picture."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._top = list(find_boxes(data, 0, len(data)))
        meta = next(box for box in self._top if box.name == b"meta")
        self._meta = {box.name: box for box in find_boxes(data, meta.start + 4, meta.end)}
        pitm = self._meta[b"pitm"]
        self._primary = int.from_bytes(data[pitm.start + 4 : pitm.end])
        self._references = list(self._read_references())
        self._properties = dict(self._read_properties())

    def find(self, name: bytes, prefix: bytes = b"") -> Box | None:
        """A property of the main picture or else of its tiles, whose contents start so."""
        boxes = (
            box
            for item in self._with_tiles(self._primary)
            for box in self._properties.get(item, ())
        )
        return next(
            (box for box in boxes if box.name == name and self.data.startswith(prefix, box.start)),
            None,
        )

    def colour(self) -> tuple[tuple[int, int] | None, bool]:
        """The primaries and curve, and whether RGB is stored as it is, as lossless files need."""
        if not (box := self.find(b"colr", b"nclx")):
            return None, False
        primaries, transfer, matrix = struct.unpack_from(">3H", self.data, box.start + 4)
        return unless_srgb(primaries, transfer), matrix == 0

    def size(self) -> tuple[int, int]:
        """The stored picture's width and height."""
        if not (extent := self.find(b"ispe")):
            raise ValueError("the picture has no size")
        return struct.unpack_from(">LL", self.data, extent.start + 4)

    def crop(self) -> tuple[slice, slice] | None:
        """The rows and columns of the stored picture that a viewer shows, if not all."""
        if not (aperture := self.find(b"clap")):
            return None
        terms = struct.unpack_from(">4LlLlL", self.data, aperture.start)
        width, height, right, down = map(Fraction, terms[::2], terms[1::2])
        full_width, full_height = self.size()
        left, top = int(right + (full_width - width) / 2), int(down + (full_height - height) / 2)
        if not (
            0 <= left <= full_width - width
            and 0 <= top <= full_height - height
            and min(width, height) >= 1
        ):
            raise ValueError("the crop lies outside the picture")
        if (width, height) == (full_width, full_height):
            return None
        return np.s_[top : top + int(height), left : left + int(width)]

    def attachments(self) -> Iterator[str]:
        for name, start, _ in self._top:
            if name == b"uuid" and self.data.startswith(C2PA_UUID, start):
                yield C2PA
            elif name not in _PLAIN_BOXES:
                yield _ATTACHED_BOXES.get(name) or label("box", name)
        if self.data[self._top[-1].end :].strip(b"\0"):
            yield TRAILER
        for name, start, _ in self._properties.get(self._primary, ()):
            square = (
                name == b"pasp" and self.data[start : start + 4] == self.data[start + 4 : start + 8]
            )
            if name not in _PLAIN_PROPERTIES and not square:
                yield _ATTACHED_PROPERTIES.get(name) or label("property", name)
        yield from self._other_items()

    def _other_items(self) -> Iterator[str]:
        alphas = [
            item
            for item, boxes in self._properties.items()
            if any(
                box.name == b"auxC" and self.data.startswith(_ALPHA, box.start + 4) for box in boxes
            )
        ]
        shown = set(self._with_tiles(self._primary, *alphas))
        thumbnails = {source for kind, source, _ in self._references if kind == b"thmb"}
        info = self._meta[b"iinf"]
        for _, start, end in find_boxes(
            self.data, info.start + (8 if self.data[info.start] else 6), info.end
        ):
            item, kind = struct.unpack_from(
                ">4xH2x4s" if self.data[start] < 3 else ">4xL2x4s", self.data, start
            )
            if item in shown or kind == b"Exif" or b"application/rdf+xml" in self.data[start:end]:
                continue
            if kind in _PICTURE_ITEMS:
                yield THUMBNAIL if item in thumbnails else SECONDARY_PICTURES
            else:
                yield label("item", kind)

    def _with_tiles(self, *items: int) -> list[int]:
        wholes = set(items)
        return [
            *items,
            *(
                tile
                for kind, whole, tile in self._references
                if kind == b"dimg" and whole in wholes
            ),
        ]

    def _read_references(self) -> Iterator[tuple[bytes, int, int]]:
        if box := self._meta.get(b"iref"):
            number = "L" if self.data[box.start] else "H"
            for kind, start, _ in find_boxes(self.data, box.start + 4, box.end):
                source, count = struct.unpack_from(f">{number}H", self.data, start)
                targets = struct.unpack_from(f">{number}H{count}{number}", self.data, start)[2:]
                yield from ((kind, source, target) for target in targets)

    def _read_properties(self) -> Iterator[tuple[int, list[Box]]]:
        _, start, end = self._meta[b"iprp"]
        container, *maps = find_boxes(self.data, start, end)
        properties = list(find_boxes(self.data, container.start, container.end))
        for _, start, _ in maps:
            version, flags, n_items = struct.unpack_from(">B2xBL", self.data, start)
            number, (index, mask) = (
                "L" if version else "H",
                ("H", 0x7FFF) if flags & 1 else ("B", 0x7F),
            )
            position = start + 8
            for _ in range(n_items):
                item, count = struct.unpack_from(f">{number}B", self.data, position)
                layout = f">{number}B{count}{index}"
                places = struct.unpack_from(layout, self.data, position)[2:]
                yield item, [properties[(place & mask) - 1] for place in places if place & mask]
                position += struct.calcsize(layout)


def find_boxes(data: bytes, position: int, end: int) -> Iterator[Box]:
    while position + 8 <= end:
        length, name = struct.unpack_from(">L4s", data, position)
        start = position + 8
        if length == 1:
            start, length = start + 8, int.from_bytes(data[start : start + 8])
        position = position + length if length else end
        if not start <= position <= end:
            return
        yield Box(name, start, position)
