"""Pores and sensor grain, carried over from the person's visible skin."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.geometry import regions
from facemend.geometry.regions import Box

TILES_ACROSS = 18  # tiles across a face
# Tiles are copied if no more than PLAIN times as rough as the tile at the QUIET quantile. Rougher
# ones hold hair or edges. As that leaves the smoothest skin, BOOST brings it back to the usual.
QUIET, PLAIN, BOOST = 0.15, 1.5, 1.5
MAX_GRAIN = 0.018  # of the brightness: more than this is a fringe or a beard, and no skin's
FINENESS = 3.0  # grain is what a box of this many frame pixels removes: a fill cannot hold it
OUTLIER = 3.0  # times the mean grain: anything stronger is a hair or a crease, and would repeat
BLACK = 20.0  # grain grows with brightness, but black has some too
OFF_FACE = 0.4  # the share of the skin's grain that neck, hair and background get


@kernel
def _roughen(colours: NDArray, field: NDArray, on_face: NDArray) -> None:
    for y in range(field.shape[0]):
        for x in range(field.shape[1]):
            grain = field[y, x] * np.float32(1 if on_face[y, x] else OFF_FACE)
            for c in range(3):
                colours[y, x, c] += grain * (colours[y, x, c] + np.float32(BLACK))


def _tiles(plane: NDArray, side: int) -> NDArray:
    rows, columns = plane.shape[0] // side, plane.shape[1] // side
    return plane[: rows * side, : columns * side].reshape(rows, side, columns, side).swapaxes(1, 2)


def _plain_tiles(rgb: NDArray, skin: NDArray, zoom: float) -> NDArray:
    """Squares of the fine contrast of plain `skin`, relative to its brightness."""
    side = max(round(min(skin.shape) / TILES_ACROSS), 4)
    box = (2 * round(FINENESS * max(zoom, 1) / 2 - 0.4) + 1,) * 2
    whole = _tiles(cv2.erode(skin.view(np.uint8), np.ones(box, np.uint8)), side).all((2, 3))
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    smooth = _tiles(cv2.boxFilter(grey, cv2.CV_32F, box), side)[whole]
    tiles = (_tiles(grey, side)[whole] - smooth) / (smooth + BLACK)
    if not len(tiles):
        return np.zeros((1, side, side), np.float32)
    tiles -= tiles.mean((1, 2), keepdims=True)
    strength = np.sqrt(np.square(tiles).mean((1, 2)))
    quiet = np.sort(strength)[int(QUIET * len(tiles))]
    tiles = tiles[strength <= PLAIN * quiet]
    grain = float(abs(tiles).mean()) + 1e-9
    return tiles.clip(-OUTLIER * grain, OUTLIER * grain) * min(BOOST, MAX_GRAIN / grain)


def add_grain(
    colours: NDArray, box: Box, rgb: NDArray, hidden: NDArray, landmarks: NDArray, zoom: float
) -> None:
    """Give `colours`, the fill of `box` in `rgb`, the grain of the skin that is not `hidden`."""
    face = regions.box_around(landmarks, 0, rgb.shape)
    skin = regions.hull_mask(landmarks - regions.corner(face), rgb[face].shape) & ~hidden[face]
    tiles = _plain_tiles(rgb[face], skin, zoom)
    tiles = np.concatenate([tiles, tiles[:, ::-1], tiles[:, :, ::-1], tiles[:, ::-1, ::-1]])
    (height, width), side = colours.shape[:2], tiles.shape[1]
    picks = np.random.default_rng(0).integers(
        len(tiles), size=(height // side + 1, width // side + 1)
    )
    field = tiles[picks].swapaxes(1, 2).reshape(len(picks) * side, -1)[:height, :width]
    on_face = regions.hull_mask(landmarks - regions.corner(box), colours.shape)
    _roughen(colours, np.ascontiguousarray(field), on_face)
