"""The face finder: a small network run over an image pyramid."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate.pose import BLANK, Pose
from facemend.model.networks import network

STRIDE, UNIT = 8, 32.0  # of the network's cells, and the face size that it writes as 0
SIZES = 15, 76  # the face sizes that one pass finds
FIRST_SCALE, LEVEL_STEP = 0.36, 3.0  # a face 48 pixels wide comes well within `SIZES`
SMALLEST_LEVEL = 96  # small pictures are not shrunk below this, so their smaller faces count too
TILE, OVERLAP = 512, 32  # large levels go in pieces, which bounds memory and stays in cache
MIN_ODDS = -1.0  # lenient: the landmark network has the last word


def _levels(rgb: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
    """Each level of the pyramid, and the map from it to the picture."""
    scale = min(max(FIRST_SCALE, SMALLEST_LEVEL / max(rgb.shape[:2])), 1.0)
    level, to_level = rgb, affine.resizing(1, 1)
    while True:
        level, halving = affine.shrink(level, scale)
        scale /= halving[0, 0]
        height, width = (max(round(n * scale), 1) for n in level.shape[:2])
        rest = affine.resizing(width / level.shape[1], height / level.shape[0])
        level = cv2.resize(level, (width, height))
        to_level = affine.compose(rest, affine.compose(halving, to_level))
        yield level, affine.invert(to_level)
        if min(height, width) < 0.7 * SIZES[1]:  # even a face that overflows the frame fitted
            return
        scale = 1 / LEVEL_STEP


def _cells(level: NDArray) -> NDArray:
    """The network's output, 5 x rows x columns, for `level` with a border of one cell."""
    bottom, right = (STRIDE + -n % 16 for n in level.shape[:2])
    level = cv2.copyMakeBorder(
        level, STRIDE, bottom, STRIDE, right, cv2.BORDER_CONSTANT, value=(BLANK,) * 3
    )
    cells = np.empty((5, len(level) // STRIDE, level.shape[1] // STRIDE), np.float32)
    for y in range(0, level.shape[0], TILE):
        for x in range(0, level.shape[1], TILE):
            top, left = max(y - OVERLAP, 0), max(x - OVERLAP, 0)
            tile = level[None, top : y + TILE + OVERLAP, left : x + TILE + OVERLAP]
            (output,) = network("finder").run(None, {"picture": np.ascontiguousarray(tile)})
            n = TILE // STRIDE
            core = output[0, :, (y - top) // STRIDE :, (x - left) // STRIDE :][:, :n, :n]
            cells[:, y // STRIDE :, x // STRIDE :][:, :n, :n] = core
    return cells


def candidates(rgb: NDArray) -> list[tuple[float, Pose]]:
    """What may be faces in `rgb` (uint8), likeliest first: log-odds and pose."""
    found = []
    for level, to_picture in _levels(rgb):
        odds, dx, dy, log_size, roll = _cells(level)
        rows, columns = np.nonzero(odds > MIN_ODDS)
        size = UNIT * np.exp(log_size[rows, columns])
        x = (columns - 0.5) * STRIDE - 0.5 + dx[rows, columns] * size
        y = (rows - 0.5) * STRIDE - 0.5 + dy[rows, columns] * size
        centres = affine.apply(to_picture, np.c_[x, y])
        size = size * affine.scale_of(to_picture)
        found.append(np.c_[odds[rows, columns], centres, size, roll[rows, columns]])
    return _merged(np.vstack(found))


def _merged(votes: NDArray) -> list[tuple[float, Pose]]:
    """Average the votes (log-odds, x, y, size, roll) that agree with each strongest one."""
    votes = votes[np.argsort(-votes[:, 0], kind="stable")]
    merged = []
    while len(votes):
        odds, x, y, size, _ = votes[0]
        agree = np.hypot(votes[:, 1] - x, votes[:, 2] - y) < 0.35 * size
        agree &= abs(np.log(votes[:, 3] / size)) < 0.5
        pose = np.average(votes[agree, 1:], axis=0, weights=np.exp(votes[agree, 0] - odds))
        merged.append((float(odds), Pose(*pose.tolist())))
        votes = votes[~agree]
    return merged
