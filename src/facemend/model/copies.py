"""Finding the training photos that are copies of one another.

An average of four copies is a photograph. A copy may be saved again, resized, mirrored, cropped,
turned or regraded, so faces are compared and not files. Each is tried against its few nearest
neighbours alone, which keeps the time near linear.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from facemend.geometry import affine

SIDE = 64  # of a thumbnail, in which 0 stands for what lies outside the photo
SPAN = 2.6  # a thumbnail's width over the landmarks' RMS radius: about the width of the face
_SPARE = 1.5  # a close-up is this much wider, so that a thumbnail can be turned inside it
_REACH = 8  # two copies may lie up to 1/8 of a thumbnail apart
# A copy explains nearly all the variance of a face's features, and no part of it has moved against
# the rest (in a thumbnail's pixels). Harsh copies of the bundled model's training photos, such as
# faces shrunk to 32 pixels or JPEG quality 30, stay below these.
MAX_UNEXPLAINED, MAX_DRIFT = 0.025, 0.135
# An aligned crop that lies further than this from another, in pixels, may be the next shot of a
# sitter who kept still, so it has to match more closely. Each limit holds 99% of the copies of
# training people's crops: those saved again or regraded, and those cut anew and saved as JPEG.
_IN_PLACE, _MAX_UNEXPLAINED_ELSEWHERE = 0.25, 0.008
_FEATURES = 1.2, 3.0  # the band that is compared, as two blurs: above JPEG's noise, below shading
_MIN_CORRELATION = 0.85  # after registering; copies reach 0.9, and this spares most of the others
_N_FREQUENCIES, _N_DIMENSIONS, _N_NEIGHBOURS = 8, 24, 2
# `KDTree.query`'s eps. A copy is so much nearer than a stranger that it is still found.
_SLACK = 3.0


def _grey(rgb: NDArray) -> NDArray:
    return np.maximum(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), 1)


def crop_thumbnail(rgb: NDArray) -> NDArray:
    """Of an aligned crop."""
    size = np.minimum(rgb.shape[1::-1], SIDE).tolist()
    return cv2.resize(_grey(rgb), size, interpolation=cv2.INTER_AREA)


def close_up(rgb: NDArray, landmarks: NDArray) -> NDArray:
    """What `thumbnail` needs of a photo, taken before the set's mean shape is known."""
    side = round(_SPARE * SIDE)
    return affine.resample(_grey(rgb), _centring(landmarks, side), (side, side), 0)


def thumbnail(picture: NDArray, landmarks: NDArray, mean_shape: NDArray) -> NDArray:
    """A `close_up`, turned and stretched so that its landmarks lie nearest the mean shape."""
    source = affine.apply(_centring(landmarks, len(picture)), landmarks)
    target = affine.apply(_centring(mean_shape, SIDE), mean_shape)
    return cv2.warpAffine(picture, affine.fit_affine(source, target), (SIDE, SIDE))


def _centring(points: NDArray, side: int) -> NDArray:
    scale = SIDE / (SPAN * np.sqrt(points.var(0).sum()))
    return np.c_[scale * np.eye(2), (side - 1) / 2 - scale * points.mean(0)]


def find_originals(thumbnails: Sequence[NDArray], *, aligned: bool) -> list[int]:
    """For each thumbnail, the index of the earliest one that it is a copy of, or else its own."""
    originals = list(range(len(thumbnails)))

    def original(index: int) -> int:
        while originals[index] != index:
            index = originals[index]
        return index

    kept, tried = np.arange(len(thumbnails)), set()
    signatures = _signatures(thumbnails) if thumbnails else np.empty(0)
    unsettled = kept
    # Many copies of one photo fill each other's neighbourhoods, so whatever has gained a copy
    # looks again among those that are left.
    while len(kept) > 1 and len(unsettled):
        n_nearest = min(_N_NEIGHBOURS + 1, len(kept))
        _, nearest = KDTree(signatures[kept]).query(signatures[unsettled], n_nearest, eps=_SLACK)
        gainers = set()
        for index, neighbours in zip(unsettled.tolist(), kept[nearest].tolist()):
            for neighbour in neighbours:
                first, second = sorted((original(index), original(neighbour)))
                if first != second and (first, second) not in tried:
                    tried.add((first, second))
                    if is_copy(thumbnails[first], thumbnails[second], aligned=aligned):
                        originals[second] = first
                        gainers.add(first)
        kept = np.array([index for index in kept.tolist() if originals[index] == index])
        unsettled = np.array(sorted({original(index) for index in gainers}), int)
    return [original(index) for index in range(len(thumbnails))]


def _signatures(thumbnails: Sequence[NDArray]) -> NDArray:
    """Low frequencies' strengths, which a shift, a mirror or a change of tone hardly moves."""
    height, width = thumbnails[0].shape
    window = np.sqrt(np.outer(np.hanning(height), np.hanning(width)))
    rows, columns = np.ogrid[: min(_N_FREQUENCIES, height), : min(_N_FREQUENCIES, width // 2)]

    def strengths(picture: NDArray) -> NDArray:
        spectrum = abs(np.fft.rfft2(window * _relief(picture)))
        both = (spectrum[rows, columns] + spectrum[-rows, columns]).ravel()
        return both / (np.linalg.norm(both) or 1)

    signatures = np.array([strengths(picture) for picture in thumbnails])
    signatures -= signatures.mean(0)
    return signatures @ np.linalg.eigh(signatures.T @ signatures)[1][:, -_N_DIMENSIONS:]


def is_copy(first: NDArray, second: NDArray, *, aligned: bool) -> bool:
    """Whether one thumbnail is the other, moved or mirrored, with another tone and sharpness."""
    if np.array_equal(first, second):
        return True
    margin = min(first.shape) // _REACH
    middle = np.s_[margin:-margin, margin:-margin]
    found = _register(second, np.ascontiguousarray(_relief(first)[middle]))
    if found is None:
        return False
    moved, matrix = found
    pair = first[middle].astype(np.float32), moved
    shared = _inside(pair[0]) & _inside(moved)
    if shared.mean() < 0.5:
        return False
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * moved.shape[::-1]
    elsewhere = abs(affine.apply(matrix, corners) - corners - margin).max() > _IN_PLACE
    limit = _MAX_UNEXPLAINED_ELSEWHERE if aligned and elsewhere else MAX_UNEXPLAINED
    return any(
        np.square(wanted - fitted).sum() < limit * np.square(wanted).sum()
        and _drift(wanted, fitted) < MAX_DRIFT
        for wanted, fitted in (_explain(a, b, shared) for a, b in (pair, pair[::-1]))
    )


def _register(picture: NDArray, template: NDArray) -> tuple[NDArray, NDArray] | None:
    """`picture` or its mirror image, warped onto another's relief, and the map back to it."""
    relief = _relief(picture)
    sides = (picture, relief), (cv2.flip(picture, 1), cv2.flip(relief, 1))
    peaks = [cv2.minMaxLoc(cv2.matchTemplate(r, template, cv2.TM_CCOEFF_NORMED)) for _, r in sides]
    (picture, relief), peak = max(zip(sides, peaks), key=lambda side: side[1][1])
    start = np.c_[np.eye(2), peak[3]].astype(np.float32)
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4
    try:
        # No mask, and none of its own blur, which treats the template's rim unlike the picture.
        likeness, matrix = cv2.findTransformECC(  # type: ignore[call-overload]
            template, relief, start, cv2.MOTION_AFFINE, until, None, 1
        )
    except cv2.error:  # how it says that it did not converge
        return None
    if likeness < _MIN_CORRELATION:
        return None
    flags, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, template.shape[::-1]
    return cv2.warpAffine(picture.astype(np.float32), matrix, size, flags=flags), matrix


def _explain(target: NDArray, source: NDArray, shared: NDArray) -> tuple[NDArray, NDArray]:
    """`target`'s features, and those of `source` under the tone curve and blur that fit best."""
    tone = (source - source[shared].mean()) / 255
    blurred = [_blur(tone, sigma, shared) for sigma in (1, 2)]
    wanted, *terms = (_band(plane, shared) for plane in (target, tone, tone**2, tone**3, *blurred))
    columns = np.stack(terms, -1)
    return wanted, columns @ np.linalg.lstsq(columns[shared], wanted[shared], rcond=None)[0]


def _drift(wanted: NDArray, fitted: NDArray) -> float:
    """How far the parts of a face have moved: the RMS of Lucas and Kanade's flow in 4 x 4 cells."""
    # A third term lets each cell have its own contrast, and the ridge steadies blank cells.
    terms = np.array([*np.gradient((wanted + fitted) / 2), 0.3 * fitted, wanted - fitted])
    products = (terms[:3, None] * terms).reshape(12, *wanted.shape).astype(np.float32)
    cells = np.array([cv2.resize(p, (4, 4), interpolation=cv2.INTER_AREA) for p in products])
    normal, right = np.split(cells.reshape(3, 4, -1).transpose(2, 0, 1), [3], axis=2)
    ridge = 0.2 * normal[:, 1, 1].mean() + 1e-9
    flow = np.linalg.solve(normal + ridge * np.eye(3), right)[:, :2, 0]
    return float(np.sqrt(np.square(flow).sum(1).mean()))


def _relief(picture: NDArray) -> NDArray:
    """The features, at the same contrast everywhere, whatever the tone curve."""
    features = _band(picture.astype(np.float32), _inside(picture))
    energy = cv2.GaussianBlur(features**2, (0, 0), 4)
    return features / np.sqrt(energy + 0.1 * energy.mean() + 1e-3)


def _inside(picture: NDArray) -> NDArray:
    """Clear of the photo's edge, which resampling has mixed with what lies outside."""
    return cv2.erode((picture > 0.5).view(np.uint8), np.ones((5, 5), np.uint8)) > 0


def _band(plane: NDArray, inside: NDArray) -> NDArray:
    return inside * (_blur(plane, _FEATURES[0], inside) - _blur(plane, _FEATURES[1], inside))


def _blur(plane: NDArray, sigma: float, inside: NDArray) -> NDArray:
    if inside.all():
        return cv2.GaussianBlur(plane, (0, 0), sigma)
    weights = cv2.GaussianBlur(inside.astype(np.float32), (0, 0), sigma)
    return cv2.GaussianBlur(plane * inside, (0, 0), sigma) / np.maximum(weights, 1e-6)
