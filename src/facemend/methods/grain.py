"""Pores and sensor grain, carried over from the person's visible skin."""

import cv2
import numpy as np
from numpy.typing import NDArray

TILES_ACROSS = 14  # tiles across a face
# Of the skin's tiles by contrast, the ones to copy: above them lie edges, below burnt-out light.
PLAIN = 0.15, 0.55
FINENESS = 0.9  # grain is what is finer than this many frame pixels, which a fill cannot hold


def borrow(rgb: NDArray, skin: NDArray, zoom: float, face: float, shape: tuple) -> NDArray:
    """A field of `shape` with the relative fine contrast of `rgb` (uint8) where `skin` is True."""
    side = max(round(face / TILES_ACROSS), 4)
    rows, columns = skin.shape[0] // side, skin.shape[1] // side
    if not rows * columns:
        return np.zeros(shape, np.float32)

    def tiled(plane: NDArray) -> NDArray:
        return (
            plane[: rows * side, : columns * side].reshape(rows, side, columns, side).swapaxes(1, 2)
        )

    grey = tiled(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))[tiled(skin).all((2, 3))]
    if len(grey) < 3:
        return np.zeros(shape, np.float32)
    tiles = grey.astype(np.float32)
    sigma = FINENESS * max(zoom, 0.8)
    smooth = np.array([cv2.GaussianBlur(tile, (0, 0), sigma) for tile in tiles])
    tiles = (tiles - smooth) / (smooth + 20)
    first, last = (round(share * len(tiles)) for share in PLAIN)
    tiles = tiles[np.argsort(abs(tiles).sum((1, 2)), kind="stable")[first : last + 1]]
    tiles = np.concatenate([tiles, tiles[:, ::-1], tiles[:, :, ::-1], tiles[:, ::-1, ::-1]])
    picks = np.random.default_rng(0).integers(len(tiles), size=[-(-n // side) for n in shape])
    field = tiles[picks].swapaxes(1, 2).reshape(len(picks) * side, -1)
    return field[: shape[0], : shape[1]]
