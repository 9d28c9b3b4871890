"""Pores, stubble, strands of hair and sensor noise, carried into the hole from around it.

The hole is cut into overlapping tiles. Each takes the finest contrast of a known tile of like
colour nearby, as much of it as the fill lacks there.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.blend.brightness import brighten
from facemend.compiled import kernel
from facemend.fill.filler import Fill, HiddenFace
from facemend.geometry import regions
from facemend.geometry.filters import smooth
from facemend.locate import scheme

TILES_ACROSS, MIN_STEP = 26, 4  # half tiles across a face, and their least size in pixels
SAMPLES = 5  # rows of a half tile that tell what it is like
REACH = 0.22  # in face sizes: how far from the hole tiles are taken
# Grain is what this blur removes: in face sizes, and its limits in pixels.
FINENESS, SIGMAS = 1 / 150, (1.0, 2.1)
DARK_GRAIN = 20.0  # grain grows with brightness, but black has as much as this level would
# What a tile costs, beside its difference in log colour: for each face size that it is away, for
# lying on the other side of the face's outline, for its own edges, and the spread of chance.
DISTANCE_COST, CROSSING_COST, EDGE_COST, WHIM = 0.7, 0.5, 3.0, 0.05
STREAK_COST = 0.6  # on the face, grain that runs one way is a wrinkle or a fringe
MAX_UNLIKE = 0.45  # in log colour: from there a tile is too unlike to say what the grain would be
NOISE_QUANTILE = 0.15  # tiles this smooth hold only the sensor's noise, which is everywhere
MAX_ROUGHER = 1.25  # than the usual, on the face: a rough tile by itself would be a blemish
OUTLIER = 3.0  # times a tile's mean grain: anything stronger is a mole or a crease


@dataclass(frozen=True, eq=False)
class _Tiles:
    """Squares that lie `step` apart and overlap by half, with one row of each array for each."""

    step: int
    shape: tuple[int, int]

    @property
    def corners(self) -> NDArray:
        """The y and x at which each starts."""
        return self.step * np.indices(self.shape).reshape(2, -1).T

    def colours(self, rgb: NDArray) -> tuple[NDArray, NDArray]:
        """Each tile's log colour, and the part of `rgb` that they cover, in grey."""
        rows, columns = (n + 1 for n in self.shape)
        rgb = rgb[: rows * self.step, : columns * self.step]
        stride = max(n for n in range(1, self.step // SAMPLES + 2) if self.step % n == 0)
        cells = cv2.resize(rgb[::stride], (columns, rows), interpolation=cv2.INTER_AREA)
        return np.log(_of_cells(cells) + DARK_GRAIN), cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)

    def textures(self, grain: NDArray, grey: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """The grain's strength, how much of it runs one way (0 to 1), and the light's contrast."""
        cells = np.empty((self.shape[0] + 1, self.shape[1] + 1, 6), np.float32)
        _sum_cells(grain, grey, self.step, cells)
        strength, total, squares, xx, yy, xy = _of_cells(cells).T
        streaks = np.sqrt((xx - yy) ** 2 + 4 * xy**2) / (xx + yy + 1e-9)
        return strength, streaks, np.sqrt(np.maximum(squares / total**2 - 1, 0))

    def touching(self, mask: NDArray) -> NDArray:
        cells = regions.pooled(mask, self.step)[: self.shape[0] + 1, : self.shape[1] + 1]
        return _of_cells(cells) > 0

    def within(self, outline: NDArray) -> NDArray:
        """Rows x columns: which have their centre in the hull of the points `outline`."""
        return regions.hull_mask((outline + 0.5) / self.step - 1, self.shape)


def _of_cells(cells: NDArray) -> NDArray:
    cells = cells / np.float32(4)
    sums = cells[1:, 1:] + cells[1:, :-1] + cells[:-1, 1:] + cells[:-1, :-1]
    return sums.reshape(-1, *cells.shape[2:])


def add_grain(colours: NDArray, face: HiddenFace, fill: Fill, share: float) -> None:
    """Add to `colours`, which cover the fill's box, a `share` of the grain that they lack."""
    size = float(np.ptp(face.shape.landmarks, axis=0).mean())
    step = max(2 * round(size / TILES_ACROSS / 2), MIN_STEP)
    box = regions.grown(fill.box, REACH * size, face.rgb.shape)
    (height, width), points = regions.shape_of(box), face.shape.landmarks - regions.corner(box)
    tiles = _Tiles(step, (height // step - 1, width // step - 1))
    if min(tiles.shape) < 1:
        return
    on_features, near_features = _features(tiles, points)
    sources = np.flatnonzero(~tiles.touching(face.hole.unknown[box]) & ~near_features)
    targets = np.flatnonzero(tiles.touching(face.hole.wanted[box]) & ~on_features)
    if not (len(sources) and len(targets)):
        return

    colour, grey = tiles.colours(face.filled(fill.box, colours, box))
    grain = np.ascontiguousarray(smooth(grey, float(np.clip(FINENESS * size, *SIGMAS))))
    _light_to_grain(grain, grey)
    (strength, streaks, edges), corners = tiles.textures(grain, grey), tiles.corners
    on_face = tiles.within(points).ravel()
    traits = np.column_stack([colour, DISTANCE_COST / size * corners, CROSSING_COST * on_face])
    penalties = EDGE_COST * edges + STREAK_COST * streaks * on_face
    picks = sources[_match(traits[targets], traits[sources], penalties[sources])]

    unlike = np.linalg.norm(colour[targets] - colour[picks], axis=1) + edges[picks]
    noise, usual = _quantile(strength[sources], NOISE_QUANTILE), _quantile(strength[picks], 0.5)
    wanted = np.minimum(strength[picks], np.where(on_face[targets], MAX_ROUGHER * usual, np.inf))
    wanted = np.maximum(wanted * (2 - 2 * unlike / MAX_UNLIKE).clip(0, 1), noise)
    gains = share * np.sqrt((wanted**2 - strength[targets] ** 2).clip(0)) / (strength[picks] + 1e-6)
    gains = gains.clip(0, 1).astype(np.float32)
    window = np.sin(np.pi * (np.arange(2 * step, dtype=np.float32) + 0.5) / (2 * step))
    field = np.zeros(colours.shape[:2], np.float32)
    places = corners[targets] - (regions.corner(fill.box) - regions.corner(box))[::-1]
    _scatter(grain, corners[picks], places, gains, OUTLIER * strength[picks], window, field)
    brighten(colours, 0, 0, field, DARK_GRAIN)


def _quantile(values: NDArray, share: float) -> float:
    """The nearest of `values`, in a tenth of the time that NumPy's function takes."""
    return np.sort(values)[round(share * (len(values) - 1))]


def _features(tiles: _Tiles, points: NDArray) -> tuple[NDArray, NDArray]:
    """The tiles on eyes, nostrils and lips, whose contrast is not grain, and those near them."""
    inside = np.zeros(tiles.shape, bool)
    if len(points) in (68, scheme.N_POINTS):
        inside = np.any([tiles.within(points[feature]) for feature in scheme.FEATURES], axis=0)
    return inside.ravel(), cv2.dilate(inside.view(np.uint8), np.ones((3, 3), np.uint8)).ravel() > 0


def _match(targets: NDArray, sources: NDArray, penalties: NDArray) -> NDArray:
    """For each row of `targets`, one of the `sources` that cost least."""
    picks = np.empty(len(targets), np.int64)
    whims = np.random.default_rng(0).standard_exponential(len(targets) + len(sources), np.float32)
    targets, sources = (np.ascontiguousarray(t, np.float32) for t in (targets, sources.T))
    _pick(targets, sources, penalties.astype(np.float32), WHIM * (whims.max() - whims), picks)
    return picks


@kernel
def _light_to_grain(light: NDArray, grey: NDArray) -> None:
    """Replace `light` with the share by which `grey` exceeds it."""
    for y in range(light.shape[0]):
        for x in range(light.shape[1]):
            light[y, x] = (grey[y, x] - light[y, x]) / (light[y, x] + np.float32(DARK_GRAIN))


@kernel
def _sum_cells(grain: NDArray, grey: NDArray, step: int, cells: NDArray) -> None:
    """Means over each cell, from no more than about `SAMPLES` of its rows."""
    stride, width = max(step // SAMPLES, 1), grain.shape[1]
    weight = np.float32(1 / (step * len(range(0, step, stride))))
    sums, across = np.empty((6, width), np.float32), np.zeros(width, np.float32)
    strength, total, squares, xx, yy, xy = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
    for cell_row in range(cells.shape[0]):
        sums[:] = 0
        for y in range(cell_row * step, (cell_row + 1) * step, stride):
            row, levels = grain[y], grey[y]
            above, below = grain[max(y - 1, 0)], grain[min(y + 1, len(grain) - 1)]
            for x in range(width - 2):
                across[x + 1] = row[x + 2] - row[x]
            for x in range(width):
                strength[x] += abs(row[x])
                light = (levels[x] + np.float32(DARK_GRAIN)) / (np.float32(1) + row[x])
                total[x] += light
                squares[x] += light * light
            for x in range(width):
                dx, dy = across[x], below[x] - above[x]
                xx[x] += dx * dx
                yy[x] += dy * dy
                xy[x] += dx * dy
        for column in range(cells.shape[1]):
            for n in range(6):
                cell = np.float32(0)
                for x in range(step):
                    cell += sums[n, np.uint64(column * step + x)]
                cells[cell_row, column, n] = weight * cell


@kernel
def _pick(
    targets: NDArray, sources: NDArray, penalties: NDArray, whims: NDArray, picks: NDArray
) -> None:
    """Each target has other whims, or neighbours would pick one tile and form a pattern."""
    squares = np.empty(len(penalties), np.float32)
    for target in range(len(targets)):
        squares[:] = 0
        for trait in range(len(sources)):
            for source in range(len(squares)):
                squares[source] += (sources[trait, source] - targets[target, trait]) ** 2
        # A minimum vectorises only on integers: the bits of a positive cost, then its place.
        least, own = np.int64(2**63 - 1), whims[target:]
        for source in range(len(squares)):
            cost = np.float32(np.sqrt(squares[source]) + penalties[source] + own[source])
            least = min(least, np.int64(cost.view(np.int32)) << 32 | source)
        picks[target] = least & 0xFFFFFFFF


@kernel
def _scatter(
    grain: NDArray,
    sources: NDArray,
    targets: NDArray,
    gains: NDArray,
    limits: NDArray,
    window: NDArray,
    field: NDArray,
) -> None:
    """The squares of overlapping windows add up to 1, so the grain is equally strong throughout."""
    side, (height, width) = len(window), field.shape
    for tile in range(len(gains)):
        top, left, limit = targets[tile, 0], targets[tile, 1], limits[tile]
        start, stop = max(-left, 0), min(side, width - left)
        for y in range(max(-top, 0), min(side, height - top) if gains[tile] else 0):
            row, theirs = field[top + y, left + start :], grain[sources[tile, 0] + y]
            theirs, shares = theirs[sources[tile, 1] + start :], window[start:]
            gain = gains[tile] * window[y]
            for x in range(stop - start):
                row[x] += gain * shares[x] * min(max(theirs[x], -limit), limit)
