"""How a JPEG lays out its blocks, and which tables each scan uses."""

import re
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facemend.files.codecs.jpeg import segments as markers
from facemend.files.codecs.jpeg.huffman import Band, Table, Tables, UnreadableError
from facemend.files.codecs.jpeg.segments import Segment

_FRAMES = (markers.BASELINE, markers.EXTENDED, markers.PROGRESSIVE)
_MOST_BLOCKS = 10  # in an MCU, by the standard
_MOST_SCANS = 100  # encoders write about ten, and each takes a pass over the photo
_RESTART = re.compile(rb"\xff[\xd0-\xd7]")


class Channel(NamedTuple):
    name: int
    n_rows: int  # of its blocks in an MCU
    n_columns: int
    quantiser: NDArray


class Scan(NamedTuple):
    channels: list[int]
    tables: Tables
    band: Band
    restart_interval: int  # in MCUs, or 0
    segment: Segment

    def stretches(self, data: bytes, n_blocks: int, mcu_blocks: int) -> tuple[list[bytes], int]:
        """The coded data between restarts, and how many blocks each holds."""
        coded = data[self.segment.body_end : self.segment.end]
        stretches = _RESTART.split(coded) if self.restart_interval else [coded]
        length = self.restart_interval * mcu_blocks or n_blocks
        if len(stretches) != -(-n_blocks // length):
            raise UnreadableError
        return stretches, length


class Frame:
    """Blocks are numbered MCU by MCU: a tile of the picture, with each channel's blocks in turn."""

    def __init__(self, data: bytes, segments: Sequence[Segment]) -> None:
        frames = [each for each in segments if each.marker in _FRAMES]
        if len(frames) != 1:
            raise UnreadableError
        self.progressive = frames[0].marker == markers.PROGRESSIVE
        try:
            self.height, self.width = struct.unpack_from(">xHH", frames[0].body(data))
            self.channels = list(_channels(frames[0].body(data), _quantisers(data, segments)))
            self.scans = list(self._scans(data, segments))
        except (LookupError, ValueError, struct.error) as error:
            raise UnreadableError from error
        sizes = np.array([(each.n_rows, each.n_columns) for each in self.channels])
        self.mcu: tuple[int, int] = tuple((8 * sizes.max(axis=0)).tolist())
        self.grid = -(-self.height // self.mcu[0]), -(-self.width // self.mcu[1])
        self.mcu_channels = np.repeat(np.arange(len(sizes)), sizes.prod(axis=1))
        self.n_blocks = self.grid[0] * self.grid[1] * len(self.mcu_channels)
        if len(self.mcu_channels) > _MOST_BLOCKS or len(self.scans) > _MOST_SCANS:
            raise UnreadableError

    def order(self, channels: Sequence[int]) -> tuple[NDArray, NDArray, int]:
        """The blocks of a scan, the place in `channels` of each, and how many make its MCU."""
        numbers = np.arange(self.n_blocks).reshape(*self.grid, -1)
        slots = [np.flatnonzero(self.mcu_channels == channel) for channel in channels]
        if len(channels) > 1:
            places = np.repeat(np.arange(len(slots)), [len(each) for each in slots])
            order = numbers[..., np.concatenate(slots)].ravel()
            return order, np.tile(places, len(order) // len(places)), len(places)
        # A channel alone goes row by row, and leaves out the blocks that only pad an MCU.
        _, n_rows, n_columns, _ = self.channels[channels[0]]
        tiles = numbers[..., slots[0]].reshape(*self.grid, n_rows, n_columns)
        plane = tiles.swapaxes(1, 2).reshape(self.grid[0] * n_rows, -1)
        order = plane[
            : -(-self.height * n_rows // self.mcu[0]), : -(-self.width * n_columns // self.mcu[1])
        ].ravel()
        return order, np.zeros_like(order), 1

    def places(self) -> NDArray:
        """For each channel and pixel of an MCU, its sample among those of the MCU's blocks."""
        places = np.empty((len(self.channels), *self.mcu), np.uint32)
        for channel, (_, n_rows, n_columns, _) in enumerate(self.channels):
            y = np.arange(self.mcu[0])[:, None] * 8 * n_rows // self.mcu[0]
            x = np.arange(self.mcu[1]) * 8 * n_columns // self.mcu[1]
            block = np.searchsorted(self.mcu_channels, channel) + y // 8 * n_columns + x // 8
            places[channel] = 64 * block + y % 8 * 8 + x % 8
        return places

    def _scans(self, data: bytes, segments: Sequence[Segment]) -> Iterator[Scan]:
        names = [channel.name for channel in self.channels]
        tables: dict[int, Table] = {}
        restart_interval = 0
        for segment in segments:
            body = segment.body(data)
            if segment.marker == markers.HUFFMAN_TABLES:
                tables |= _tables(body)
            elif segment.marker == markers.RESTART_INTERVAL:
                restart_interval = int.from_bytes(body)
            elif segment.marker == markers.SCAN:
                channels = [names.index(name) for name in body[1:-3:2]]
                pairs = [
                    (tables.get(both >> 4, Table()), tables.get(0x10 | both & 15, Table()))
                    for both in body[2:-3:2]
                ]
                first, last, bits = body[-3:]
                band = Band(first, last, bits & 15, bits > 15) if self.progressive else Band()
                if (
                    not channels
                    or len(set(channels)) != len(pairs)
                    or not band.first <= band.last < 64
                ):
                    raise UnreadableError
                yield Scan(channels, pairs, band, restart_interval, segment)


def _channels(body: bytes, quantisers: dict[int, NDArray]) -> Iterator[Channel]:
    for name, sampling, table in struct.iter_unpack("BBB", body[6:]):
        n_columns, n_rows = divmod(sampling, 16) if body[5] > 1 else (1, 1)
        yield Channel(name, n_rows, n_columns, quantisers[table])


def _quantisers(data: bytes, segments: Sequence[Segment]) -> dict[int, NDArray]:
    quantisers: dict[int, NDArray] = {}
    for segment in segments:
        body = segment.body(data) if segment.marker == markers.QUANTISERS else b""
        while body:
            steps = np.frombuffer(body, ">u2" if body[0] >> 4 else "u1", 64, 1)
            if not steps.all() or (quantisers.setdefault(body[0] & 15, steps) != steps).any():
                raise UnreadableError
            body = body[1 + steps.nbytes :]
    return quantisers


def _tables(body: bytes) -> Iterator[tuple[int, Table]]:
    while body:
        end = 17 + sum(body[1:17])
        yield body[0], Table(body[1:17].ljust(16, b"\0"), body[17:end])
        body = body[end:]
