"""The face finder: a small network run over an image pyramid."""

from collections.abc import Iterable, Iterator
from itertools import islice

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate.pose import BLANK, Pose
from facemend.networks import network

STRIDE, UNIT = 8, 32.0  # of the network's cells, and the face size that it writes as 0
SIZES = 15, 76  # the face sizes that one pass finds
FIRST_SCALE, LEVEL_STEP = 0.36, 3.0  # a face 48 pixels wide comes well within `SIZES`
SMALL_SCALE = 0.75  # and at this scale, so does one of 24
SMALLEST_LEVEL = 96  # small pictures are not shrunk below this, so their smaller faces count too
TILE, OVERLAP = 768, 48  # large levels go in pieces, which bounds memory and stays in cache
# In a level of more pixels than this, a far cheaper network first picks out where to look.
SCOUTED_FROM, SCOUT_CELL, MIN_SCOUT_ODDS = 320**2, 16, -3.0
MIN_ODDS = -2.0  # lenient: the landmark network has the last word


def _levels(rgb: NDArray, first_scale: float) -> Iterator[tuple[NDArray, NDArray]]:
    """Each level of the pyramid, and the map from it to the picture."""
    scale = min(max(first_scale, SMALLEST_LEVEL / max(rgb.shape[:2])), 1.0)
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


def _run(name: str, picture: NDArray) -> NDArray:
    return network(name).run(None, {"picture": np.ascontiguousarray(picture[None])})[0][0]


def _windows(level: NDArray) -> Iterator[tuple[int, int, NDArray]]:
    """The parts of `level` that are worth the finder's time, each with its left and top."""
    if level.shape[0] * level.shape[1] <= SCOUTED_FROM:
        yield 0, 0, level
        return
    for top in range(0, max(level.shape[0] - OVERLAP, 1), TILE):
        for left in range(0, max(level.shape[1] - OVERLAP, 1), TILE):
            tile = level[top : top + TILE + OVERLAP, left : left + TILE + OVERLAP]
            hits = (_run("scout", tile) > MIN_SCOUT_ODDS).view(np.uint8)
            around = cv2.dilate(hits, np.ones((5, 5), np.uint8))
            for x, y, width, height, _ in (
                SCOUT_CELL * cv2.connectedComponentsWithStats(around)[2][1:]
            ):
                yield left + x, top + y, tile[y : y + height, x : x + width]


def candidates(rgb: NDArray) -> list[tuple[float, Pose]]:
    """What may be faces in `rgb` (uint8), likeliest first: log-odds and pose."""
    return _search(_levels(rgb, FIRST_SCALE))


def small_candidates(rgb: NDArray) -> list[tuple[float, Pose]]:
    """As `candidates`, for faces from half their smallest size."""
    return _search(islice(_levels(rgb, SMALL_SCALE), 1))


def _search(levels: Iterable[tuple[NDArray, NDArray]]) -> list[tuple[float, Pose]]:
    votes = [np.empty((0, 5))]
    for level, to_picture in levels:
        bottom, right = (STRIDE + -n % SCOUT_CELL for n in level.shape[:2])
        level = cv2.copyMakeBorder(
            level, STRIDE, bottom, STRIDE, right, cv2.BORDER_CONSTANT, value=(BLANK,) * 3
        )
        for left, top, window in _windows(level):
            cells = _run("finder", window)
            rows, columns = np.nonzero(cells[0] > MIN_ODDS)
            odds, dx, dy, log_size, roll = cells[:, rows, columns]
            size = UNIT * np.exp(log_size)
            x = left + (columns - 0.5) * STRIDE - 0.5 + dx * size
            y = top + (rows - 0.5) * STRIDE - 0.5 + dy * size
            centres = affine.apply(to_picture, np.c_[x, y])
            votes.append(np.c_[odds, centres, size * affine.scale_of(to_picture), roll])
    return _merged(np.vstack(votes))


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
