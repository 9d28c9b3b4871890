"""Replacing some of a JPEG's blocks, so that all the others decode exactly as they did.

No library with a permissive licence and wheels gives a JPEG's coefficients, and one that encodes
the pixels again moves them all.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.files.codecs.jpeg import huffman
from facemend.files.codecs.jpeg import segments as markers
from facemend.files.codecs.jpeg.frame import Frame
from facemend.files.codecs.jpeg.headers import is_header
from facemend.files.codecs.jpeg.huffman import Band, Table
from facemend.files.codecs.jpeg.segments import Segment, pack
from facemend.files.orientation import changed_tiles, stored_view

_TO_YCBCR = np.array(
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32
)
_CODING = (markers.HUFFMAN_TABLES, markers.RESTART_INTERVAL, markers.SCAN, markers.END)
_END = bytes([0xFF, markers.END])
_LARGEST_STEP = 2**11 - 1  # between two DC coefficients of 8-bit samples
_MCUS_AT_ONCE = 256  # their floats stay in the cache


def _transform() -> NDArray:
    """From a block's 64 pixels to its cosine coefficients, in zigzag order."""
    cosines = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8)
    cosines /= np.linalg.norm(cosines, axis=1, keepdims=True)
    rows, columns = np.divmod(np.arange(64), 8)
    zigzag = np.lexsort((np.where((rows + columns) % 2, rows, columns), rows + columns))
    return np.kron(cosines, cosines)[zigzag].T.astype(np.float32)


_DCT = _transform()


def replace_blocks(
    data: bytes, segments: Sequence[Segment], before: NDArray, after: NDArray, orientation: int
) -> bytes:
    """The tables and scans of `data`, with new blocks where the upright pictures differ."""
    frame = Frame(data, segments)
    mcus = np.flatnonzero(changed_tiles(before, after, frame.mcu, orientation))
    stored, ycbcr = stored_view(np.atleast_3d(after), orientation), _is_ycbcr(data, segments, frame)
    new = _coefficients(stored, frame, mcus, ycbcr)
    numbers = (mcus[:, None] * len(frame.mcu_channels) + np.arange(len(frame.mcu_channels))).ravel()
    kept = [each for each in segments if not is_header(each)]
    in_one_scan = [scan.channels for scan in frame.scans] == [list(range(len(frame.channels)))]
    if in_one_scan and not frame.progressive and (scan := _splice(data, frame, numbers, new)):
        head = (
            data[each.start : each.body_end]
            for each in kept
            if each.start <= frame.scans[0].segment.start
        )
        return b"".join([*head, scan, _END])
    blocks = _read_all(data, frame)
    blocks[numbers] = new
    head = (data[each.start : each.end] for each in kept if each.marker not in _CODING)
    return b"".join([*head, *_write_all(blocks, frame), _END])


def _is_ycbcr(data: bytes, segments: Sequence[Segment], frame: Frame) -> bool:
    """Whether the first three channels are luma and chroma, as libjpeg decides it."""
    bodies = [(each.marker, each.body(data)) for each in segments if each.marker in markers.APP]
    adobe = [
        body[11:12] for marker, body in bodies if (marker, body[:5]) == (markers.APP[14], b"Adobe")
    ]
    if len(frame.channels) != 3:
        return len(frame.channels) == 4 and adobe[-1:] not in ([], [b"\0"])
    if any((marker, body[:5]) == (markers.APP[0], b"JFIF\0") for marker, body in bodies):
        return True
    return adobe[-1] != b"\0" if adobe else bytes(each.name for each in frame.channels) != b"RGB"


def _coefficients(stored: NDArray, frame: Frame, mcus: NDArray, ycbcr: bool) -> NDArray:
    """The quantised blocks of `mcus`."""
    places, n_channels = frame.places(), len(frame.channels)
    mix = np.c_[np.eye(n_channels), np.full(n_channels, -128)]
    if ycbcr:
        mix[:3] = _TO_YCBCR @ mix[:3]
    if n_channels == 4:  # inks are stored inverted, as Photoshop began
        inks = mix[3:] if ycbcr else mix
        inks[:] = [0, 0, 0, 0, -1] - inks
    mix *= 64 * np.bincount(frame.mcu_channels)[:, None] / places[0].size  # sums become means
    quantisers = np.array([frame.channels[each].quantiser for each in frame.mcu_channels])
    blocks = np.empty((len(mcus), *quantisers.shape), np.int16)
    corners = np.column_stack(np.divmod(mcus, frame.grid[1])) * frame.mcu
    for start in range(0, len(mcus), _MCUS_AT_ONCE):
        batch = slice(start, start + _MCUS_AT_ONCE)
        samples = np.zeros((len(corners[batch]), quantisers.size), np.float32)
        _gather(stored, corners[batch], mix.astype(np.float32), places, samples)
        cosines = (samples.reshape(-1, 64) @ _DCT).reshape(-1, *quantisers.shape)
        blocks[batch] = np.rint(cosines / quantisers.astype(np.float32))
    return blocks.reshape(-1, 64)


@kernel
def _gather(
    stored: NDArray, corners: NDArray, mix: NDArray, places: NDArray, samples: NDArray
) -> None:
    """Add each pixel of each MCU, through the affine `mix` of channels, to its `places`."""
    height, width, n_channels = stored.shape
    pixels = np.empty((n_channels, places.shape[1] * places.shape[2]), np.float32)
    mixed, flat = np.empty(pixels.shape[1], np.float32), places.reshape(pixels.shape)
    for mcu in range(len(corners)):
        at = np.uint64(0)
        for y in range(corners[mcu, 0], corners[mcu, 0] + places.shape[1]):
            for x in range(corners[mcu, 1], corners[mcu, 1] + places.shape[2]):
                row, column = np.uint64(min(y, height - 1)), np.uint64(min(x, width - 1))
                for channel in range(n_channels):
                    pixels[channel, at] = stored[row, column, channel]
                at += np.uint64(1)
        for channel in range(n_channels):
            mixed[:] = mix[channel, n_channels]
            for other in range(n_channels):
                for pixel in range(len(mixed)):
                    mixed[pixel] += mix[channel, other] * pixels[other, pixel]
            for pixel in range(len(mixed)):
                samples[mcu, flat[channel, pixel]] += mixed[pixel]


def _splice(data: bytes, frame: Frame, numbers: NDArray, new: NDArray) -> bytes | None:
    """The one scan with its other bits copied, or None if its tables lack a code for `new`."""
    scan, mcu_blocks = frame.scans[0], len(frame.mcu_channels)
    decoding, encoding = huffman.decoding_tables(scan.tables), huffman.encoding_tables(scan.tables)
    stretches, length = scan.stretches(data, frame.n_blocks, mcu_blocks)
    for index in np.unique(numbers // length).tolist():
        start = index * length
        channels = np.tile(frame.mcu_channels, min(length, frame.n_blocks - start) // mcu_blocks)
        inside = slice(*np.searchsorted(numbers, [start, start + length]))
        places = numbers[inside] - start
        is_recoded = np.zeros(len(channels) + mcu_blocks, bool)
        is_recoded[places] = True
        is_recoded[places + mcu_blocks] = True  # the next MCU's DC refers to this one's
        recoded = np.flatnonzero(is_recoded[:-mcu_blocks])
        order = np.full(len(channels), -1)
        order[recoded] = np.arange(len(recoded))
        blocks = np.zeros((len(recoded) + 1, 64), np.int16)
        differences, old = huffman.decode(
            stretches[index], blocks, order, channels, decoding, scan.band
        )
        blocks[order[places]] = new[inside]
        if not _set_levels(differences[: recoded[-1] + 1], channels, places, new[inside, 0].copy()):
            raise huffman.UnreadableError
        stretches[index], frequencies = huffman.encode(
            blocks, order, channels, differences, encoding, scan.band, old
        )
        if frequencies[encoding == 0].any():
            return None
    restarts = itertools.cycle([bytes([0xFF, 0xD0 + count]) for count in range(8)])
    return b"".join(itertools.chain.from_iterable(zip(stretches, restarts)))[:-2]


def _read_all(data: bytes, frame: Frame) -> NDArray:
    blocks = np.zeros((frame.n_blocks, 64), np.int16)
    for scan in frame.scans:
        order, channels, mcu_blocks = frame.order(scan.channels)
        stretches, length = scan.stretches(data, len(order), mcu_blocks)
        tables = huffman.decoding_tables(scan.tables)
        for start, stretch in zip(range(0, len(order), length), stretches):
            part = slice(start, start + length)
            differences, _ = huffman.decode(
                stretch, blocks, order[part], channels[part], tables, scan.band
            )
            if scan.band.first == 0 and not scan.band.refining:
                blocks[order[part], 0] = _levels(differences, channels[part]) << scan.band.low_bit
    return blocks


def _write_all(blocks: NDArray, frame: Frame) -> Iterator[bytes]:
    """Scans with tables made for them. A progressive file gets the DC, then each channel's AC."""
    every = list(range(len(frame.channels)))
    scans = [(every, Band())]
    if frame.progressive:
        scans = [(every, Band(0, 0)), *(([channel], Band(1, 63)) for channel in every)]
    for members, band in scans:
        order, channels, _ = frame.order(members)
        slots = np.minimum(channels, 1)  # a baseline file has two tables of each kind at most
        coding = blocks, order, slots, _differences(blocks[order, 0].astype(np.int64), channels)
        _, frequencies = huffman.encode(
            *coding, huffman.encoding_tables([(Table(), Table())] * 2), band
        )
        tables = [(huffman.best_table(dc), huffman.best_table(ac)) for dc, ac in frequencies]
        for slot, kind in np.argwhere(frequencies.any(axis=2)).tolist():
            yield pack(
                markers.HUFFMAN_TABLES, bytes([kind << 4 | slot]) + b"".join(tables[slot][kind])
            )
        names = [
            byte
            for place, channel in enumerate(members)
            for byte in (frame.channels[channel].name, 0x11 * min(place, 1))
        ]
        yield pack(markers.SCAN, bytes([len(members), *names, band.first, band.last, 0]))
        yield huffman.encode(*coding, huffman.encoding_tables(tables), band)[0]


@kernel
def _set_levels(differences: NDArray, channels: NDArray, places: NDArray, new: NDArray) -> bool:
    """Change `differences` so that the DC at `places` is `new`, and no other moves, if they can."""
    old_levels, levels, n_set = np.zeros(4, np.int64), np.zeros(4, np.int64), 0
    for index in range(len(differences)):
        channel = channels[index]
        level = old_levels[channel] = old_levels[channel] + differences[index]
        if n_set < len(places) and places[n_set] == index:
            level, n_set = new[n_set], n_set + 1
        differences[index], levels[channel] = level - levels[channel], level
        if abs(differences[index]) > _LARGEST_STEP:
            return False
    return True


def _levels(differences: NDArray, channels: NDArray) -> NDArray:
    """DC coefficients, each of which is coded as a step from the last of its channel."""
    levels = np.empty_like(differences)
    for channel in range(channels.max() + 1):
        own = channels == channel
        levels[own] = differences[own].cumsum()
    return levels


def _differences(levels: NDArray, channels: NDArray) -> NDArray:
    differences = np.empty_like(levels)
    for channel in range(channels.max() + 1):
        own = channels == channel
        differences[own] = np.diff(levels[own], prepend=0)
    if np.abs(differences).max() > _LARGEST_STEP:
        raise huffman.UnreadableError
    return differences
