"""JPEG's Huffman coding of quantised blocks (ITU T.81, annexes F and G).

Blocks are rows of 64 coefficients in zigzag order. A scan codes the rows that `order` lists, with
the tables of `channels`. DC coefficients pass in and out as the differences that the file holds.
"""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel

_LONGEST_CODE = 16
_SHORT_CODE = 12  # nearly every code is this short, and a table of those stays in the cache
_N_SHORT = 1 << _SHORT_CODE
# Not literals, for each of which Numba would compile a callee again.
_DC, _AC, _STRIDES = np.arange(3)
_SIZES = np.array([value.bit_length() for value in range(256)], np.uint8)
_LONGEST_STRIDE = 32 - _SHORT_CODE  # so that one peek also holds the next stride's codes
_ENDS_BLOCK = 0x80  # a flag beside a stride's number of bits
_BLOCK_WORDS = 70  # no block takes more 32-bit words


class UnreadableError(ValueError):
    """A JPEG's blocks cannot be read here."""


class Table(NamedTuple):
    counts: bytes = bytes(_LONGEST_CODE)  # how many codes there are of each length
    symbols: bytes = b""

    def codes(self) -> tuple[NDArray, NDArray]:
        """Each symbol's code and its length."""
        lengths = np.repeat(np.arange(1, _LONGEST_CODE + 1), list(self.counts))
        shares = 1 << (_LONGEST_CODE - lengths)
        if shares.sum() > 1 << _LONGEST_CODE or len(lengths) != len(self.symbols):
            raise UnreadableError
        return (shares.cumsum() - shares) // shares, lengths


class Band(NamedTuple):
    """The coefficients that a scan holds, and from which bit up. Progressive files have several."""

    first: int = 0
    last: int = 63
    low_bit: int = 0
    refining: bool = False


Tables = Sequence[tuple[Table, Table]]  # DC and AC, for each channel


def best_table(frequencies: NDArray) -> Table:
    """Huffman's code for 256 symbols' counts, flattened until no code is too long."""
    symbols = np.flatnonzero(frequencies)
    weights = frequencies[symbols]
    while True:
        # One more, rarest of all, takes the code of all ones, which JPEG reserves.
        heap = sorted((weight, [place]) for place, weight in enumerate([*weights.tolist(), 0]))
        lengths = np.zeros(len(heap), int)
        while len(heap) > 1:
            (weight, places), (other, others) = heapq.heappop(heap), heapq.heappop(heap)
            lengths[places + others] += 1
            heapq.heappush(heap, (weight + other, places + others))
        if lengths.max() <= _LONGEST_CODE:
            counts = np.bincount(lengths[:-1], minlength=_LONGEST_CODE + 1)[1:]
            return Table(
                bytes(counts.tolist()), bytes(symbols[lengths[:-1].argsort(kind="stable")].tolist())
            )
        weights = weights // 2 + 1


def decoding_tables(tables: Tables) -> NDArray:
    """For each channel, `symbol << 8 | length` by the next 12 bits and then by the next 16.

    No code is 0. After the DC's and the AC's comes a table of strides through AC coefficients.
    """
    lookup = np.zeros((len(tables), 3, _N_SHORT + (1 << _LONGEST_CODE)), np.uint16)
    for channel, pair in enumerate(tables):
        for kind, table in enumerate(pair):
            _, lengths = table.codes()
            entries = np.array(list(table.symbols), int) << 8 | lengths
            spread = np.repeat(entries.astype(np.uint16), 1 << (_LONGEST_CODE - lengths))
            long = lookup[channel, kind, _N_SHORT:]
            long[: len(spread)] = spread
            short = long[:: 1 << (_LONGEST_CODE - _SHORT_CODE)]
            lookup[channel, kind, :_N_SHORT] = np.where(short & 0xFF <= _SHORT_CODE, short, 0)
        _fill_strides(lookup[channel, _AC], lookup[channel, _STRIDES])
    return lookup


def encoding_tables(tables: Tables) -> NDArray:
    """`code << 8 | length` by symbol, or 0 for no code."""
    lookup = np.zeros((len(tables), 2, 256), np.int64)
    for channel, kind in np.ndindex(lookup.shape[:2]):
        codes, lengths = tables[channel][kind].codes()
        lookup[channel, kind, list(tables[channel][kind].symbols)] = codes << 8 | lengths
    return lookup


class Coded(NamedTuple):
    """A stretch of a scan between restarts, and the bit at which each of its blocks starts."""

    words: NDArray
    starts: NDArray


_NOTHING = Coded(np.zeros(2, np.uint32), np.zeros(0, np.int64))


def decode(
    data: bytes, blocks: NDArray, order: NDArray, channels: NDArray, tables: NDArray, band: Band
) -> tuple[NDArray, Coded]:
    """Read a stretch into `blocks`, but for new DC coefficients: returns their differences.

    Blocks whose row is -1 are not wanted, and that row is spoiled.
    """
    stuffed = np.frombuffer(data.rstrip(b"\xff"), np.uint8)
    # The kernel looks for the end once a block, so it may read a block too far.
    words = np.zeros(len(stuffed) // 4 + 1 + _BLOCK_WORDS, ">u4")
    n_bits = 8 * _unstuff(stuffed, words.view(np.uint8))
    words = words.astype(np.uint32)
    differences, starts = np.zeros(len(order), np.int64), np.zeros(len(order) + 1, np.int64)
    if not _decode(words, n_bits, blocks, order, channels, tables, *band, differences, starts):
        raise UnreadableError
    return differences, Coded(words, starts)


def encode(
    blocks: NDArray,
    order: NDArray,
    channels: NDArray,
    differences: NDArray,
    tables: NDArray,
    band: Band,
    old: Coded = _NOTHING,
) -> tuple[bytes, NDArray]:
    """A stretch, and how often it needed each symbol. With `old`, row -1 stands for its bits."""
    n_coded = np.count_nonzero(order >= 0)
    words = np.zeros(len(old.words) + n_coded * (band.last - band.first + 2), np.uint32)
    frequencies = np.zeros_like(tables)
    n_bits = _encode(
        blocks,
        order,
        channels,
        differences,
        tables,
        band.first,
        band.last,
        *old,
        words,
        frequencies,
    )
    plain = words[: n_bits // 32 + 1].astype(">u4").tobytes()[: n_bits // 8]
    return plain.replace(b"\xff", b"\xff\0"), frequencies


@kernel
def _unstuff(stuffed: NDArray, plain: NDArray) -> int:
    """Copy all but the 0 that follows each 0xFF, and return how many bytes that leaves."""
    n_bytes, previous = np.uint64(0), np.uint8(0)
    for index in range(len(stuffed)):
        plain[n_bytes] = byte = stuffed[index]
        n_bytes += np.uint64((previous != 0xFF) | (byte != 0))
        previous = byte
    return int(n_bytes)


@kernel
def _fill_strides(codes: NDArray, strides: NDArray) -> None:
    """`n_coefficients << 8 | n_bits` of all the codes in 12 bits: most blocks are only passed."""
    for bits in range(_N_SHORT):
        n_coefficients = n_bits = 0
        while n_bits < _SHORT_CODE:
            entry = codes[bits << n_bits & (_N_SHORT - 1)]
            n_zeros, size, length = entry >> 12, entry >> 8 & 15, entry & 0xFF
            if not 0 < length <= _SHORT_CODE - n_bits or n_bits + length + size > _LONGEST_STRIDE:
                break
            if size == 0:
                n_bits += 0 if n_zeros else length + _ENDS_BLOCK
                break
            n_coefficients += n_zeros + 1
            n_bits += length + size
        strides[bits] = (n_coefficients if n_bits else 64) << 8 | n_bits


@kernel
def _peek(words: NDArray, position: int) -> int:
    """The next 32 bits."""
    at = np.uint64(position >> 5)
    pair = np.int64(words[at]) << 32 | np.int64(words[at + np.uint64(1)])
    return int(pair >> (32 - (position & 31)) & 0xFFFFFFFF)


@kernel
def _look_up(tables: NDArray, channel: int, kind: np.integer, bits: int) -> tuple[int, int]:
    entry = np.int64(tables[channel, kind, np.uint64(bits >> (32 - _SHORT_CODE))])
    if entry == 0:
        entry = np.int64(tables[channel, kind, np.uint64(_N_SHORT + (bits >> 16))])
    return int(entry >> 8), int(entry & 0xFF)


@kernel
def _field(bits: int, skipped: int, size: int) -> int:
    return bits >> (32 - skipped - size) & ((1 << size) - 1)


@kernel
def _signed(value: int, size: int) -> int:
    return value - ((1 << size) - 1) * (2 * value < 1 << size)


@kernel
def _decode(
    words: NDArray,
    n_bits: int,
    blocks: NDArray,
    order: NDArray,
    channels: NDArray,
    tables: NDArray,
    first: int,
    last: int,
    low_bit: int,
    refining: bool,
    differences: NDArray,
    starts: NDArray,
) -> bool:
    position = n_empty = 0  # a progressive scan counts off blocks with nothing new
    for index in range(len(order)):
        row, channel, place = order[index], channels[index], max(first, 1)
        if first == 0 and refining:
            blocks[row, 0] |= _peek(words, position) >> 31 << low_bit
            position += 1
        elif first == 0:
            bits = _peek(words, position)
            size, length = _look_up(tables, channel, _DC, bits)
            if length == 0 or size > 15:
                return False
            differences[index] = _signed(_field(bits, length, size), size)
            position += length + size
        while place <= last and n_empty == 0:
            if row < 0:
                position, place = _stride(words, position, tables, channel, place)
                if place > last:
                    break
            bits = _peek(words, position)
            symbol, length = _look_up(tables, channel, _AC, bits)
            n_zeros, size = symbol >> 4, symbol & 15
            if size == 0 and n_zeros < 15:
                if length == 0 or (n_zeros and first == 0):
                    return False
                n_empty = (1 << n_zeros) + _field(bits, length, n_zeros)
                position += length + n_zeros
                break
            position += length + size
            if refining:
                position, place = _refine(
                    words, position, blocks, row, place, last, n_zeros, low_bit
                )
            else:
                place += n_zeros
            if place > last:
                return False
            blocks[row, place] = _signed(_field(bits, length, size), size) << low_bit
            place += 1
        if n_empty:
            if refining:
                position, place = _refine(words, position, blocks, row, place, last, 64, low_bit)
            n_empty -= 1
        starts[index + 1] = position
        if position > n_bits:
            return False
    return True


@kernel
def _stride(
    words: NDArray, position: int, tables: NDArray, channel: int, place: int
) -> tuple[int, int]:
    """Pass AC coefficients to the block's end (place 64), or as far as strides can tell."""
    codes = _peek(words, position) >> (32 - _SHORT_CODE)
    while True:
        bits = _peek(words, position)  # loads while the stride does, not after it
        stride = int(tables[channel, _STRIDES, np.uint64(codes)])
        if place + (stride >> 8) > 63:
            return position, place
        place, position = place + (stride >> 8), position + (stride & 63)
        if stride & _ENDS_BLOCK:
            return position, 64
        codes = bits << 32 << (stride & 63) >> (64 - _SHORT_CODE) & (_N_SHORT - 1)


@kernel
def _refine(
    words: NDArray,
    position: int,
    blocks: NDArray,
    row: int,
    place: int,
    last: int,
    n_zeros: int,
    low_bit: int,
) -> tuple[int, int]:
    """Pass `n_zeros` zeros and stop at the next, reading a bit more of each other coefficient."""
    while place <= last:
        value = blocks[row, place]
        if value != 0:
            blocks[row, place] += (1 if value > 0 else -1) * (
                _peek(words, position) >> 31 << low_bit
            )
            position += 1
        elif n_zeros == 0:
            break
        else:
            n_zeros -= 1
        place += 1
    return position, place


@kernel
def _put(words: NDArray, position: int, value: int, length: int) -> int:
    """Append up to 32 bits."""
    at, pair = position >> 5, value << (32 - length) << (32 - (position & 31))
    words[at] |= pair >> 32 & 0xFFFFFFFF
    words[at + 1] = pair & 0xFFFFFFFF
    return position + length


@kernel
def _put_symbol(
    words: NDArray,
    position: int,
    tables: NDArray,
    frequencies: NDArray,
    channel: int,
    kind: np.integer,
    n_zeros: int,
    value: int,
) -> int:
    size = int(_SIZES[abs(value) >> 8]) + 8 if abs(value) > 0xFF else int(_SIZES[abs(value)])
    symbol = (n_zeros << 4 | size) & 0xFF
    frequencies[channel, kind, symbol] += 1
    entry, digits = tables[channel, kind, symbol], (value - (value < 0)) & ((1 << size) - 1)
    return _put(words, position, entry >> 8 << size | digits, (entry & 0xFF) + size)


@kernel
def _copy(words: NDArray, position: int, old: NDArray, start: int, end: int) -> int:
    length = min(-position & 31, end - start)  # up to a whole word
    position = _put(words, position, _peek(old, start) >> (32 - length), length)
    start += length
    whole = words[position >> 5 :][: (end - start) >> 5]
    for index in range(len(whole)):
        whole[index] = _peek(old, start + 32 * index)
    position, start = position + 32 * len(whole), start + 32 * len(whole)
    return _put(words, position, _peek(old, start) >> (32 - (end - start)), end - start)


@kernel
def _encode(
    blocks: NDArray,
    order: NDArray,
    channels: NDArray,
    differences: NDArray,
    tables: NDArray,
    first: int,
    last: int,
    old: NDArray,
    starts: NDArray,
    words: NDArray,
    frequencies: NDArray,
) -> int:
    position = copied = 0
    places = np.empty(64, np.int64)
    for index in range(len(order)):
        row, channel = order[index], channels[index]
        if len(starts):
            if row < 0:
                continue
            position = _copy(words, position, old, copied, starts[index])
            copied = starts[index + 1]
        if first == 0:
            position = _put_symbol(
                words, position, tables, frequencies, channel, _DC, 0, differences[index]
            )
        n_values, previous = 0, max(first, 1) - 1
        for place in range(previous + 1, last + 1):  # with no branch, which would be a coin's toss
            places[n_values] = place
            n_values += blocks[row, place] != 0
        for count in range(n_values):
            place = places[count]
            n_zeros, previous = place - previous - 1, place
            for _ in range(n_zeros >> 4):
                position = _put_symbol(words, position, tables, frequencies, channel, _AC, 15, 0)
            position = _put_symbol(
                words, position, tables, frequencies, channel, _AC, n_zeros & 15, blocks[row, place]
            )
        if previous < last:  # the end of the block
            position = _put_symbol(words, position, tables, frequencies, channel, _AC, 0, 0)
    if len(starts):
        position = _copy(words, position, old, copied, starts[-1])
    return _put(words, position, (1 << (-position & 7)) - 1, -position & 7)
