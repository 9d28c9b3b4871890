"""The segments of a JPEG file."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

BASELINE, EXTENDED, PROGRESSIVE, HUFFMAN_TABLES = 0xC0, 0xC1, 0xC2, 0xC4
END, SCAN, QUANTISERS, RESTART_INTERVAL, COM = 0xD9, 0xDA, 0xDB, 0xDD, 0xFE
APP = range(0xE0, 0xF0)
LONGEST_BODY = 65533

_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # not a stuffed byte, padding or a restart


class Segment(NamedTuple):
    marker: int
    start: int
    body_end: int
    end: int  # beyond the body only in a scan, whose coded blocks follow it

    def body(self, data: bytes) -> bytes:
        return data[self.start + 4 : self.body_end]


def find_segments(data: bytes) -> Iterator[Segment]:
    """Those of the first picture, up to and with its end marker."""
    found = _MARKER.search(data, 2)
    while found:
        start, marker = found.start(), found[0][1]
        if marker == END:
            yield Segment(END, start, start + 2, start + 2)
            return
        body_end = start + 2 + max(2, int.from_bytes(data[start + 2 : start + 4]))
        if body_end > len(data):  # a damaged block that only looks like a marker
            return
        found = _MARKER.search(data, body_end)
        end = body_end if marker != SCAN else found.start() if found else len(data)
        yield Segment(marker, start, body_end, end)


def pack(marker: int, body: bytes) -> bytes:
    if len(body) > LONGEST_BODY:
        raise ValueError("its metadata does not fit into a JPEG: save it as .png or .tif")
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body
