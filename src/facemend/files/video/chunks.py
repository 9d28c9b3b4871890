"""What FFmpeg does not tell or write: whether a file is whole, its XMP, and its makers' notes.

All three are in the outermost chunks of the file, each of which states its length.
"""

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from facemend.files.codecs.boxes import C2PA_UUID
from facemend.files.source import C2PA

_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")  # XMP specification, part 3
_MATROSKA = bytes.fromhex("1a45dfa3")
# The user data that FFmpeg turns into tags and chapters, besides the names that start with (c).
_READ_BY_FFMPEG = {b"meta", b"loci", b"chpl", b"name", b"free", b"skip"}
_UNKNOWN_LENGTH = 0xFFFFFFFF  # in an AVI that was written to a pipe


@dataclass
class Contents:
    size: int
    cut_short: bool = False
    xmp: bytes = b""
    unread: list[str] = field(default_factory=list)  # metadata that FFmpeg passes over


def survey(file: BinaryIO) -> Contents:
    contents = Contents(file.seek(0, os.SEEK_END))
    magic = _read(file, 0, 4)
    if magic == _MATROSKA:
        contents.cut_short = _matroska_length(file) > contents.size
    elif magic == b"RIFF":
        _survey_avi(file, contents)
    else:
        _survey_mp4(file, contents)
    return contents


def append_xmp(file: BinaryIO, container: str, packet: bytes) -> None:
    """Add `packet` to a finished MP4, MOV or AVI. Matroska holds it as a tag."""
    end = file.seek(0, os.SEEK_END)
    if packet and container in ("mp4", "mov"):
        file.write(struct.pack(">I4s", 24 + len(packet), b"uuid") + _XMP_UUID + packet)
    elif packet and container == "avi":
        *_, (_, start, _) = _riff_chunks(file, 0, end)
        packet += b" " * (len(packet) % 2)
        file.seek(end)
        file.write(struct.pack("<4sI", b"_PMX", len(packet)) + packet)
        file.seek(start - 4)
        file.write(struct.pack("<I", end - start + 8 + len(packet)))


def _read(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(max(end - start, 0))


def _matroska_length(file: BinaryIO) -> int:
    """Where the segment after the header ends; 0 for a live recording, which does not say."""
    end = 0
    for _ in ("header", "segment"):
        number = _read(file, end + 4, end + 12).ljust(8, b"\0")
        n_bytes = min(9 - number[0].bit_length(), 8)
        all_ones = (1 << 7 * n_bytes) - 1
        length = int.from_bytes(number[:n_bytes]) & all_ones
        if length == all_ones:
            return 0
        end += 4 + n_bytes + length
    return end


def _riff_chunks(file: BinaryIO, start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's name, and where its contents start and end."""
    while len(header := _read(file, start, min(start + 8, end))) == 8:
        name, length = struct.unpack("<4sI", header)
        if length == _UNKNOWN_LENGTH or not name.strip(b"\0"):
            return
        yield name, start + 8, start + 8 + length
        start += 8 + length + length % 2


def _survey_avi(file: BinaryIO, contents: Contents) -> None:
    for name, start, end in _riff_chunks(file, 0, contents.size):
        if name != b"RIFF":
            return
        contents.cut_short = end > contents.size
        for name, first, last in _riff_chunks(file, start + 4, end):
            if name == b"_PMX" and last <= contents.size:
                contents.xmp = _read(file, first, last)


def _boxes(file: BinaryIO, start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Each whole box's name, and where its contents start and end."""
    while len(header := _read(file, start, min(start + 16, end))) >= 8:
        length, name = struct.unpack_from(">I4s", header)
        skip, length = (16, int.from_bytes(header[8:])) if length == 1 else (8, length)
        if length < skip or start + length > end:
            return
        yield name, start + skip, start + length
        start += length


def _survey_mp4(file: BinaryIO, contents: Contents) -> None:
    for name, start, end in _boxes(file, 0, contents.size):
        if name == b"uuid" and (uuid := _read(file, start, start + 16)) == _XMP_UUID:
            contents.xmp = _read(file, start + 16, end)
        elif name == b"uuid":
            contents.unread.append(C2PA if uuid == C2PA_UUID else "maker's notes")
        elif name == b"moov":
            for name, first, last in _boxes(file, start, end):
                if name == b"udta":
                    _survey_user_data(file, first, last, contents)


def _survey_user_data(file: BinaryIO, start: int, end: int, contents: Contents) -> None:
    for name, first, last in _boxes(file, start, end):
        if name == b"XMP_":
            contents.xmp = _read(file, first, last)
        elif name not in _READ_BY_FFMPEG and not name.startswith(b"\xa9"):
            contents.unread.append(f"user data {name.decode('latin-1')!a}")
