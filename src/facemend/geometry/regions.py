"""Boxes and masks."""

import cv2
import numpy as np
from numpy.typing import NDArray

Box = tuple[slice, slice]  # rows, columns


def box_around(points: NDArray, margin: float, shape: tuple) -> Box:
    """The box around `points` (x, y), cut to a picture of `shape` but never empty."""
    (left, top), (right, bottom) = points.min(0).tolist(), points.max(0).tolist()
    return _span(top, bottom, margin, shape[0]), _span(left, right, margin, shape[1])


def _span(first: float, last: float, margin: float, length: int) -> slice:
    start = int(min(max(first - margin, 0), length - 1))
    return slice(start, int(min(max(last + margin + 1, start + 1), length)))


def box_of(mask: NDArray, margin: float = 0) -> Box:
    """The box around the True pixels of `mask`, or its first pixel if it has none."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return grown((slice(top, top + height), slice(left, left + width)), margin, mask.shape)


def within(outer: Box, inner: Box) -> Box:
    """`inner`, which is relative to `outer`, in the whole picture."""
    rows, columns = (slice(o.start + i.start, o.start + i.stop) for o, i in zip(outer, inner))
    return rows, columns


def corner(box: Box) -> NDArray:
    return np.array([box[1].start, box[0].start])


def shape_of(box: Box) -> tuple[int, int]:
    return box[0].stop - box[0].start, box[1].stop - box[1].start


def moved(mask: NDArray, box: Box, new_box: Box) -> NDArray:
    """`mask`, which covers `box` of a picture, as a mask of `new_box`."""
    result = np.zeros(shape_of(new_box), bool)
    low = np.maximum(corner(box), corner(new_box))
    high = np.maximum([min(a.stop, b.stop) for a, b in zip(box, new_box)][::-1], low)

    def shared(outer: Box) -> Box:
        (left, top), (right, bottom) = low - corner(outer), high - corner(outer)
        return slice(top, bottom), slice(left, right)

    result[shared(new_box)] = mask[shared(box)]
    return result


def hull_mask(points: NDArray, shape: tuple, scale: float = 1) -> NDArray:
    """The hull of `points` (x, y), made larger or smaller by `scale` about their mean."""
    if scale != 1:
        points = points + (scale - 1) * (points - points.mean(0))
    hull = cv2.convexHull(points.round().astype(np.int32))
    return cv2.fillConvexPoly(np.zeros(shape[:2], np.uint8), hull, 1).view(bool)


def distance_to(mask: NDArray) -> NDArray:
    """Each pixel's distance to the nearest True one."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)


def levels(mask: NDArray) -> NDArray:
    """`mask` as 0 and 255, for filters to work on."""
    return mask.view(np.uint8) * np.uint8(255)


def resize_mask(mask: NDArray, shape: tuple) -> NDArray:
    """True wherever a True pixel of `mask` has a part."""
    return cv2.resize(levels(mask), shape[1::-1], interpolation=cv2.INTER_AREA) > 0


def pooled(mask: NDArray, step: int) -> NDArray:
    """Which squares of `step` pixels hold a True one. The last row and column may be cut short."""
    rows = mask[::step].copy()
    for offset in range(1, step):
        rows[: len(mask[offset::step])] |= mask[offset::step]
    spread = cv2.dilate(rows.view(np.uint8), np.ones((1, step), np.uint8), anchor=(0, 0))
    return np.ascontiguousarray(spread[:, ::step]).view(bool)


def unpooled(mask: NDArray, step: int) -> NDArray:
    """A mask of such squares as one of pixels, with its corners rounded."""
    return cv2.resize(levels(mask), None, fx=step, fy=step) > 127


def outline_of(mask: NDArray) -> NDArray:
    """The points (x, y) at which the outer edges of `mask`, which has some, turn."""
    edges, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.vstack(edges).reshape(-1, 2)


def grown(box: Box, margin: float, shape: tuple) -> Box:
    """`box` with a margin, cut to a picture of `shape`."""
    rows, columns = (_span(s.start, s.stop - 1, margin, n) for s, n in zip(box, shape))
    return rows, columns


def relative(box: Box, outer: Box) -> Box:
    """`box` in the pixels of `outer`: the inverse of `within`."""
    rows, columns = (slice(b.start - o.start, b.stop - o.start) for b, o in zip(box, outer))
    return rows, columns
