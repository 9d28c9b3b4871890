"""Affine maps as 2 x 3 matrices on (x, y) pixel centres, and alias-free resampling by them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.geometry import regions


def apply(matrix: NDArray, points: NDArray) -> NDArray:
    return points @ matrix[:, :2].T + matrix[:, 2]


def compose(second: NDArray, first: NDArray) -> NDArray:
    product = second[:, :2] @ first
    product[:, 2] += second[:, 2]
    return product


def invert(matrix: NDArray) -> NDArray:
    return cv2.invertAffineTransform(matrix)


def scale_of(matrix: NDArray) -> float:
    return float(np.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0])))


def resizing(scale_x: float, scale_y: float, left: float = 0, top: float = 0) -> NDArray:
    """The map of cropping at (`left`, `top`) and then resizing, as `cv2.resize` does it."""
    return np.array(
        [[scale_x, 0, (0.5 - left) * scale_x - 0.5], [0, scale_y, (0.5 - top) * scale_y - 0.5]]
    )


def mirroring(width: int) -> NDArray:
    """The map of flipping a picture of `width` left to right."""
    return np.array([[-1, 0, width - 1.0], [0, 1, 0]])


def from_box(matrix: NDArray, box: regions.Box) -> NDArray:
    """`matrix`, which starts from a picture, made to start from `box` of that picture."""
    return compose(matrix, resizing(1, 1, *-regions.corner(box)))


def spread(
    values: NDArray, matrix: NDArray, box: regions.Box, interpolation: int = cv2.INTER_LINEAR
) -> NDArray:
    """`values` over `box` of a picture that `matrix` maps to them. Their edge goes on beyond."""
    size, flags = regions.shape_of(box)[::-1], interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values, from_box(matrix, box), size, None, flags, cv2.BORDER_REPLICATE)


def fit_similarity(source: NDArray, target: NDArray, weights: NDArray | None = None) -> NDArray:
    """The rotation, scale and shift that take `source` nearest to `target` (N x 2 each)."""
    a, b = (np.ascontiguousarray(points, float).view(complex)[:, 0] for points in (source, target))
    weights = np.ones(len(a)) if weights is None else np.asarray(weights, float)
    weights = (weights / weights.sum()).astype(complex)
    mean_a, mean_b = weights @ a, weights @ b
    a = a - mean_a
    turn = np.vdot(weights * a, b - mean_b) / np.vdot(weights * a, a).real
    shift = mean_b - turn * mean_a
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def fit_affine(source: NDArray, target: NDArray) -> NDArray:
    """The affine map that takes `source` nearest to `target` (N x 2 each)."""
    points = np.column_stack([source, np.ones(len(source))])
    return cv2.solve(points, np.asarray(target, float), flags=cv2.DECOMP_SVD)[1].T


def shrink(image: NDArray, scale: float) -> tuple[NDArray, NDArray]:
    """`image` halved until one bilinear step can bring it to `scale`, and the map to it.

    Together they do not alias, and are several times faster than a general area filter.
    """
    factor = shrink_factor(image.shape, scale)
    # For a halving the two are one filter, and OpenCV has tuned each for one depth.
    mean = cv2.INTER_AREA if image.dtype == np.uint8 else cv2.INTER_LINEAR
    for _ in range(factor.bit_length() - 1):
        height, width = image.shape[0] // 2, image.shape[1] // 2
        even = image[: 2 * height, : 2 * width]
        image = cv2.resize(even, (width, height), interpolation=mean)
    return image, resizing(1 / factor, 1 / factor)


def shrink_factor(shape: tuple, scale: float) -> int:
    """The power of two by which `shrink` divides an image of `shape`."""
    factor = 1
    while scale * factor <= 0.6 and min(shape[:2]) >= 2 * factor:
        factor *= 2
    return factor


def enlarge(image: NDArray, factor: int, shape: tuple) -> NDArray:
    """Back to `shape`, from an image that was shrunk by `factor`."""
    if factor == 1:
        return image[: shape[0], : shape[1]]
    rows, columns = (max(-(-n // factor) - m, 0) for n, m in zip(shape[:2], image.shape))
    if rows or columns:
        image = cv2.copyMakeBorder(image, 0, rows, 0, columns, cv2.BORDER_REPLICATE)
    return cv2.resize(image, None, fx=factor, fy=factor)[: shape[0], : shape[1]]


def resample(image: NDArray, matrix: NDArray, size: tuple[int, int], outside: float) -> NDArray:
    """Warp `image` by `matrix` into `size` (width, height), reading only the part in view."""
    corners = apply(invert(matrix), np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * size)
    scale = scale_of(matrix)
    margin = 2 + 2 / scale
    limit = image.shape[1::-1]
    left, top = np.clip(corners.min(0) - margin, 0, np.subtract(limit, 1)).astype(int)
    right, bottom = np.clip(corners.max(0) + margin, (left + 1, top + 1), limit).astype(int)
    small, to_small = shrink(image[top:bottom, left:right], scale)
    from_small = invert(compose(to_small, resizing(1, 1, left, top)))
    return cv2.warpAffine(small, compose(matrix, from_small), size, borderValue=(outside,) * 4)
