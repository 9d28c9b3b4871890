"""TIFF's directories of tags, which EXIF uses too, with each value left as the bytes it was.

Pillow and tifffile interpret values as they read them, and cannot write them back unharmed.
"""

import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

EMPTY = b"II*\0\x08\0\0\0" + bytes(6)  # a header, and a directory with no entries
BYTE, SHORT, LONG, UNDEFINED, POINTER = 1, 3, 4, 7, 13

_WIDTHS = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4}
_WIDTHS |= {16: 8, 17: 8, 18: 8, 129: 1}  # BigTIFF's, and EXIF 3's UTF-8
_INTEGERS = {1: "B", 2: "H", 4: "L", 8: "Q"}


class Entry(NamedTuple):
    kind: int
    value: bytes
    offset: int = 0  # where the value was read


def byte_order(data: bytes | bytearray) -> str:
    if data[:2] not in (b"II", b"MM"):
        raise ValueError("no TIFF header")
    return "<" if data[:2] == b"II" else ">"


def read_directory(data: bytes, offset: int | None = None) -> tuple[dict[int, Entry], int]:
    """The entries at `offset` or of the first directory, and where its link to the next lies."""
    order = byte_order(data)
    counter, pointer, width = ("Q", "Q", 8) if 43 in data[2:4] else ("H", "L", 4)  # 43: BigTIFF
    if offset is None:
        (offset,) = struct.unpack_from(order + pointer, data, width)
    (n_entries,) = struct.unpack_from(order + counter, data, offset)
    first, size = offset + struct.calcsize(order + counter), 4 + 2 * width
    entries, total = {}, 0
    for position in range(first, first + n_entries * size, size):
        tag, kind, count, start = struct.unpack_from(f"{order}HH2{pointer}", data, position)
        length = count * _WIDTHS.get(kind, 0)
        start = start if length > width else position + size - width
        if length and start + length <= len(data):
            if (total := total + length) > 2 * len(data):
                raise ValueError("the tags' values overlap")
            entries[tag] = Entry(kind, data[start : start + length], start)
    return entries, first + n_entries * size


def numbers(data: bytes | bytearray, entry: Entry | None) -> tuple[int, ...]:
    """The unsigned whole numbers in an entry of `data`."""
    if entry is None:
        return ()
    width = _WIDTHS[entry.kind]
    layout = f"{byte_order(data)}{len(entry.value) // width}{_INTEGERS[width]}"
    return struct.unpack(layout, entry.value)


def longs(data: bytes | bytearray, values: Sequence[int]) -> Entry:
    return Entry(LONG, struct.pack(f"{byte_order(data)}{len(values)}L", *values))


def append_directory(data: bytearray, entries: Mapping[int, Entry]) -> int:
    """Append a directory, and any of its values that `data` lacks. Returns its offset."""
    order = byte_order(data)
    table = struct.pack(order + "H", len(entries))
    for tag, (kind, value, offset) in sorted(entries.items()):
        table += struct.pack(order + "HHL", tag, kind, len(value) // _WIDTHS[kind])
        if len(value) <= 4:
            table += value.ljust(4, b"\0")
        else:
            in_place = offset and data[offset : offset + len(value)] == value
            table += struct.pack(order + "L", offset if in_place else _append(data, value))
    return _append(data, table + bytes(4))


def set_first_directory(data: bytearray, entries: Mapping[int, Entry]) -> None:
    offset = append_directory(data, entries)
    struct.pack_into(byte_order(data) + "L", data, 4, offset)


def _append(data: bytearray, value: bytes) -> int:
    data += bytes(len(data) % 2) + value  # offsets are even
    return len(data) - len(value)
