"""Following straps and the arms of sunglasses to the ears, in the picture's own pixels.

In the network's crop they are a pixel or two wide, among hair. In the picture each is a straight
line, lighter or darker than both its sides, that starts at the occluder and leads outward.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel
from facemend.geometry import affine, regions
from facemend.geometry.regions import Box
from facemend.locate.landmarker import Reading
from facemend.locate.pose import BLANK

# For each kind: the headings that a line may take, clockwise from outward, and how many a side has.
LINES = {
    "mask": (np.radians(np.arange(-88, 31, 4)), 2),
    "sunglasses": (np.radians(np.arange(-36, 37, 4)), 1),
}
MIN_FACE = 70  # pixels of the picture: on a smaller face the network sees all there is

# Each side of the face is seen in a strip, from the eye's outer corner at its left to the ear at
# its right. Lengths are in the strip's pixels.
FACE, HEIGHT, EYE_ROW = 140, 120, 36
SIDES = (36, 0, -1), (45, 16, 1)  # the landmarks of the eye's corner and temple, and the way out
MIN_TEMPLE, EAR_WIDTH = 7, 30  # a narrower temple is turned away, and its strap is out of sight
STRIDE, HALF_WIDTHS, DRAWN_WIDTH = 2, (2, 4), 2
# Each stride scores its contrast in these grey levels, less 1, but at most 1. A line is given up
# when it has lost `PATIENCE`, and must reach `MIN_SCORE`. All were chosen on held-out faces.
CONTRAST, PATIENCE, MIN_SCORE = 12.0, 2.5, 4.0
# An ear's folds are lines too. Where blue is under this share of red, contrast counts for less.
FLESH, FLESH_DISCOUNT = 0.78, 0.3
_FREE, _OCCLUDER, _TRACED = range(3)


def add_straps(rgb: NDArray, reading: Reading, kind: str, mask: NDArray, box: Box) -> None:
    """Draw the straps or arms of `kind` into its `mask`, which covers `box` of the picture."""
    if kind not in LINES or reading.pose.size < MIN_FACE:
        return
    upright = reading.pose.to_crop(1, FACE)
    for corner, temple, outward in SIDES:
        to_strip = upright * [[outward], [1]]
        corner_at, temple_at = affine.apply(to_strip, reading.landmarks[[corner, temple]])
        if (temple_width := round(temple_at[0] - corner_at[0])) < MIN_TEMPLE:
            continue
        to_strip[:, 2] += (0, EYE_ROW) - corner_at
        size = temple_width + EAR_WIDTH, HEIGHT
        strip = affine.resample(rgb, to_strip, size, BLANK)
        to_strip[:, 2] = affine.apply(to_strip, regions.corner(box))
        taken = cv2.warpAffine(mask.view(np.uint8), to_strip, size, flags=cv2.INTER_NEAREST)
        for ends in _lines(strip, taken, *LINES[kind]):
            in_box = affine.apply(affine.invert(to_strip), ends)
            _draw(mask.view(np.uint8), in_box, 1, DRAWN_WIDTH * reading.pose.size / FACE)


def _lines(strip: NDArray, taken: NDArray, headings: NDArray, count: int) -> Iterator[NDArray]:
    """The two ends of each of the best lines."""
    for _ in range(count):
        score, *ends = _best_line(strip, taken, headings)
        if score < MIN_SCORE:
            return
        yield (line := np.reshape(ends, (2, 2)))
        _draw(taken, line, _TRACED, 2 * HALF_WIDTHS[-1])


def _draw(mask: NDArray, ends: NDArray, value: int, width: float) -> None:
    start, end = ends.round().astype(int).tolist()
    cv2.line(mask, start, end, value, max(round(width), 1))


@kernel
def _best_line(strip: NDArray, taken: NDArray, headings: NDArray) -> tuple:
    """The score and the ends (x, y, x, y) of the best line from the occluder's edge."""
    best = 0.0, 0.0, 0.0, 0.0, 0.0
    across, down = np.cos(headings), np.sin(headings)
    for y in range(1, HEIGHT - 1):
        for x in range(taken.shape[1] - EAR_WIDTH // 2):
            if taken[y, x] == _OCCLUDER and _FREE in (taken[y, x + 1], taken[y - 1, x]):
                for dx, dy in zip(across, down):
                    score, length = _follow(strip, taken, x, y, dx, dy)
                    if score > best[0]:
                        best = score, float(x), float(y), x + length * dx, y + length * dy
    return best


@kernel
def _follow(strip: NDArray, taken: NDArray, x: int, y: int, dx: float, dy: float) -> tuple:
    """The best score of a light or a dark line from (x, y) along (dx, dy), and its length."""
    light = dark = best = 0.0
    best_length, margin = 0, HALF_WIDTHS[-1]
    for length in range(2 * STRIDE, HEIGHT, STRIDE):
        u, v = x + length * dx + 0.5, y + length * dy + 0.5
        if not (margin <= u < taken.shape[1] - margin and margin <= v < HEIGHT - margin):
            break
        row, column = int(v), int(u)
        if taken[row, column]:
            break
        middle, lighter, darker = _grey(strip, row, column), np.int64(0), np.int64(0)
        for half in HALF_WIDTHS:
            left = int(v + half * dx), int(u - half * dy)
            right = int(v - half * dx), int(u + half * dy)
            if not (taken[left] or taken[right]):  # or the skin beside a mask would be a line
                sides = _grey(strip, *left), _grey(strip, *right)
                lighter, darker = (
                    max(lighter, middle - max(sides)),
                    max(darker, min(sides) - middle),
                )
        flesh = strip[row, column, 2] + CONTRAST < FLESH * (strip[row, column, 0] + CONTRAST)
        weight = (FLESH_DISCOUNT if flesh else 1) / CONTRAST
        light += min(weight * lighter - 1, 1)
        dark += min(weight * darker - 1, 1)
        if max(light, dark) > best:
            best, best_length = max(light, dark), length
        elif max(light, dark) < best - PATIENCE:
            break
    return best, best_length


@kernel
def _grey(strip: NDArray, row: int, column: int) -> np.int64:
    """Green and blue, in which skin is darkest: most straps are white or blue."""
    return (np.int64(strip[row, column, 1]) + np.int64(strip[row, column, 2])) // 2
