"""How near a result is to the truth. Pictures are 8-bit, and every channel counts alike."""

from collections.abc import Callable, Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from facemend.errors import OptionError
from facemend.geometry.regions import box_of

Metric = Callable[[NDArray, NDArray, NDArray], float]  # of a result, its truth and the mask

# Each metric's heading, and its decimals.
METRICS = {
    "psnr": ("PSNR", 2),
    "psnr_hole": ("hole PSNR", 2),
    "ssim": ("SSIM", 3),
    "ssim_hole": ("hole SSIM", 3),
    "mae": ("hole MAE", 1),
    "shape": ("shape px", 1),
    "iou": ("IoU", 2),
    "ms": ("ms", 1),
}
MAX_PSNR = 100.0  # stands for a perfect result, so that means stay finite
_WINDOW, _SIGMA = 11, 1.5  # SSIM as Wang, Bovik, Sheikh and Simoncelli (2004) define it


def heading_of(metric: str) -> tuple[str, int]:
    return METRICS.get(metric, (metric, 3))


def own_scores(metrics: Mapping[str, Metric], *pictures: NDArray) -> dict[str, float]:
    """By the caller's metrics. Each gets copies, so that none can spoil the next score."""
    scores = {name: float(metric(*map(np.copy, pictures))) for name, metric in metrics.items()}
    for name, score in scores.items():
        if not np.isfinite(score):
            raise OptionError(f"the metric {name} gave {score}: it must give a finite number")
    return scores


def picture_errors(result: NDArray, truth: NDArray, hole: NDArray) -> dict[str, float]:
    result, truth = np.atleast_3d(result, truth)
    # Beyond the pixels that differ the errors are 0, which spares the rest of a large photo.
    box = box_of(hole | (result != truth).any(2), margin=_WINDOW)
    ours, theirs, inside = result[box].astype(np.float64), truth[box].astype(np.float64), hole[box]
    squares, unlike = np.square(ours - theirs).mean(2), 1 - _similarity(ours, theirs).mean(2)
    return {
        "psnr": _psnr(squares.sum() / hole.size),
        "psnr_hole": _psnr(squares[inside].mean()),
        "ssim": 1 - float(unlike.sum()) / hole.size,
        "ssim_hole": 1 - float(unlike[inside].mean()),
        "mae": float(abs(ours - theirs)[inside].mean()),
    }


def overlap(found: NDArray, truth: NDArray) -> float:
    """Intersection over union."""
    union = np.count_nonzero(found | truth)
    return np.count_nonzero(found & truth) / union if union else 1.0


def _psnr(mean_square: float) -> float:
    return min(float(10 * np.log10(255**2 / max(mean_square, 1e-12))), MAX_PSNR)


def _similarity(first: NDArray, second: NDArray) -> NDArray:
    def local(values: NDArray) -> NDArray:
        blurred = cv2.GaussianBlur(values, (_WINDOW,) * 2, _SIGMA, borderType=cv2.BORDER_REFLECT)
        return blurred.reshape(values.shape)

    a, b = local(first), local(second)
    product, squares = a * b, a * a + b * b
    covariance, variances = local(first * second) - product, local(first**2 + second**2) - squares
    dim, flat = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    return (2 * product + dim) * (2 * covariance + flat) / ((squares + dim) * (variances + flat))
