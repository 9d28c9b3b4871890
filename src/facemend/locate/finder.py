"""The face finder: a small network run over an image pyramid."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import affine
from facemend.locate.pose import BLANK, Pose
from facemend.locate.pyramid import Pyramid
from facemend.networks import network

STRIDE, UNIT = 8, 32.0  # of the network's cells, and the face size that it writes as 0
SIZES = 15, 76  # the face sizes that one pass finds
SMALLEST_FACE, LEVEL_STEP = 48, 3.0
SURELY_FOUND = 0.36 * SMALLEST_FACE  # a size well within `SIZES`
SMALL_SCALE = 0.75  # at this scale, so is a face 24 pixels wide
SMALLEST_LEVEL = 96  # small pictures are not shrunk below this, so their smaller faces count too
TILE, OVERLAP = 768, 48  # large levels go in pieces, which bounds memory and stays in cache
# In a level of more pixels than this, a far cheaper network first picks out where to look.
SCOUTED_FROM, SCOUT_CELL, MIN_SCOUT_ODDS = 320**2, 16, -3.0
COARSE_SCOUTED_FROM = 200**2  # a search that starts coarser has smaller levels for the same faces
MIN_ODDS = -2.0  # lenient: the landmark network has the last word
CLOSE_UP_SIDE, CLOSE_UP_FACE = 80, 48.0  # chosen on held-out faces and on clutter


class Candidate(NamedTuple):
    odds: float  # log-odds
    pose: Pose


def _levels(pyramid: Pyramid, first_scale: float) -> Iterator[tuple[NDArray, NDArray]]:
    """Each level of the pyramid, and the map from it to the picture."""
    scale = min(max(first_scale, SMALLEST_LEVEL / max(pyramid.rgb.shape[:2])), 1.0)
    (level, halving), to_level = pyramid.shrunk(scale), affine.resizing(1, 1)
    while True:
        scale = min(scale / halving[0, 0], 1.0)
        height, width = (max(round(n * scale), 1) for n in level.shape[:2])
        rest = affine.resizing(width / level.shape[1], height / level.shape[0])
        level = cv2.resize(level, (width, height)) if scale < 1 else level
        to_level = affine.compose(rest, affine.compose(halving, to_level))
        yield level, affine.invert(to_level)
        if min(height, width) < 0.7 * SIZES[1]:  # even a face that overflows the frame fitted
            return
        scale = 1 / LEVEL_STEP
        level, halving = affine.shrink(level, scale)


def _run(name: str, picture: NDArray) -> NDArray:
    return network(name).run(None, {"picture": np.ascontiguousarray(picture[None])})[0][0]


def _windows(level: NDArray, scouted_from: int) -> Iterator[tuple[int, int, NDArray]]:
    """The parts of `level` that are worth the finder's time, each with its left and top."""
    if level.shape[0] * level.shape[1] <= scouted_from:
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


def candidates(pyramid: Pyramid, smallest: float = SMALLEST_FACE) -> list[Candidate]:
    """What may be faces of about size `smallest` or more, likeliest first."""
    scouted_from = SCOUTED_FROM if smallest <= SMALLEST_FACE else COARSE_SCOUTED_FROM
    return _search(_levels(pyramid, SURELY_FOUND / smallest), scouted_from)


def small_candidates(pyramid: Pyramid) -> list[Candidate]:
    """As `candidates`, for faces from half their smallest size."""
    return _search(islice(_levels(pyramid, SMALL_SCALE), 1))


def close_up(pyramid: Pyramid, pose: Pose) -> Candidate:
    """A second opinion on a candidate, seen upright, mirrored and at the finder's best size.

    It takes a sixth of a landmark reading's time. Chance likenesses seldom survive it.
    """
    level, to_level = pyramid.shrunk(CLOSE_UP_FACE / pose.size)
    upright = pose.to_crop(CLOSE_UP_SIDE, CLOSE_UP_FACE)
    to_crop = affine.compose(affine.mirroring(CLOSE_UP_SIDE), upright)
    view = affine.compose(to_crop, affine.invert(to_level))
    crop = cv2.warpAffine(level, view, (CLOSE_UP_SIDE,) * 2, borderValue=(BLANK,) * 3)
    votes = _votes(crop, 0, 0, affine.invert(to_crop))
    votes[:, 4] = pose.roll - votes[:, 4]
    near = np.hypot(votes[:, 1] - pose.x, votes[:, 2] - pose.y) < 0.4 * pose.size
    return next(_merged(votes[near]), Candidate(-np.inf, pose))


def _search(
    levels: Iterable[tuple[NDArray, NDArray]], scouted_from: int = SCOUTED_FROM
) -> list[Candidate]:
    votes = [np.empty((0, 5))]
    for level, to_picture in levels:
        bottom, right = (STRIDE + -n % SCOUT_CELL for n in level.shape[:2])
        level = cv2.copyMakeBorder(
            level, STRIDE, bottom, STRIDE, right, cv2.BORDER_CONSTANT, value=(BLANK,) * 3
        )
        for left, top, window in _windows(level, scouted_from):
            votes.append(_votes(window, left - STRIDE, top - STRIDE, to_picture))
    return list(_merged(np.vstack(votes)))


def _votes(window: NDArray, left: int, top: int, to_picture: NDArray) -> NDArray:
    """Log-odds, x, y, size and roll from each cell of `window` that may see a face."""
    cells = _run("finder", window)
    rows, columns = np.nonzero(cells[0] > MIN_ODDS)
    votes = cells[:, rows, columns].T.astype(float)
    if len(votes):
        size = UNIT * np.exp(votes[:, 3:4])
        centres = (np.column_stack([columns, rows]) + 0.5) * STRIDE + (left - 0.5, top - 0.5)
        votes[:, 1:3] = affine.apply(to_picture, centres + votes[:, 1:3] * size)
        votes[:, 3:4] = size * affine.scale_of(to_picture)
    return votes


def _merged(votes: NDArray) -> Iterator[Candidate]:
    """Average the votes that agree with each strongest one."""
    votes = votes[np.argsort(-votes[:, 0], kind="stable")]
    while len(votes):
        odds, x, y, size, _ = votes[0].tolist()
        agree = np.hypot(votes[:, 1] - x, votes[:, 2] - y) < 0.35 * size
        agree &= abs(np.log(votes[:, 3] / size)) < 0.5
        weights = np.exp(votes[agree, 0] - odds)
        yield Candidate(odds, Pose(*(weights @ votes[agree, 1:] / weights.sum()).tolist()))
        votes = votes[~agree]
