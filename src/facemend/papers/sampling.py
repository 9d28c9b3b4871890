"""Confidence-oriented sampling: Lin and Tang's recovery, one pixel at a time."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from facemend.compiled import kernel
from facemend.mrf.codebook import Codebook
from facemend.subspace.pca import Subspace

# The order of the visits depends on the mask alone, so PPCA's belief about the pixels to come can
# be updated for this many at once, by matrix products, with the same result.
_BLOCK = 128
_NEGLIGIBLE = 12.0  # a label whose weight is under exp(-this) is left out


def sample_by_confidence(
    luma: NDArray,
    hidden: NDArray,
    ppca: Subspace,
    codebook: Codebook,
    *,
    radius: int,
    local_share: float,
    bandwidth: float,
) -> NDArray:
    """`luma` with each `hidden` pixel set once, given all that are visible or already set.

    The value is `local_share` of the way from its PPCA conditional mean to the centre of the
    labels that agree both with that mean and with the known pixels within `radius`.
    """
    filled, known = np.array(luma, np.float32, order="C"), np.array(~hidden, order="C")
    weights, precision = ppca.posterior(luma, hidden)
    covariance = np.linalg.inv(precision)  # of the weights, in units of the noise variance
    order = visiting_order(hidden)
    tiles = codebook.codes, codebook.offset, codebook.scale, codebook.stride
    options = int(radius), float(local_share), float(bandwidth)
    for start in range(0, len(order), _BLOCK):
        pixels = order[start : start + _BLOCK]
        rows = ppca.basis[:, pixels].T.astype(np.float64)
        cross = rows @ covariance
        factor = np.linalg.cholesky(cross @ rows.T + np.eye(len(pixels)))
        expected = ppca.mean.ravel()[pixels] + rows @ weights
        surprise = _visit(filled, known, pixels, expected, factor, tiles, options)
        gain = solve_triangular(factor, cross, lower=True, check_finite=False)
        weights = weights + surprise @ gain
        covariance -= gain.T @ gain
    return filled


def visiting_order(hidden: NDArray) -> NDArray:
    """The flat indices of `hidden`, each next one having the most known of its 8 neighbours."""
    return _order(np.array(hidden, order="C"))


@kernel
def _order(waiting: NDArray) -> NDArray:
    """Keeps a queue for each count of known neighbours, and passes over entries gone stale."""
    height, width = waiting.shape
    order = np.empty(waiting.sum(), np.int64)
    counts = np.zeros(waiting.shape, np.int64)
    queues = np.empty((9, len(order)), np.int64)
    heads, tails = np.zeros(9, np.int64), np.zeros(9, np.int64)
    for pixel in range(waiting.size):
        y, x = divmod(pixel, width)
        if waiting[y, x]:
            for v in range(max(y - 1, 0), min(y + 2, height)):
                for u in range(max(x - 1, 0), min(x + 2, width)):
                    counts[y, x] += not waiting[v, u]
            queues[counts[y, x], tails[counts[y, x]]] = pixel
            tails[counts[y, x]] += 1
    n_done = 0
    while n_done < len(order):
        most = 8
        while heads[most] == tails[most]:
            most -= 1
        y, x = divmod(queues[most, heads[most]], width)
        heads[most] += 1
        if waiting[y, x]:
            waiting[y, x], order[n_done] = False, y * width + x
            n_done += 1
            for v in range(max(y - 1, 0), min(y + 2, height)):
                for u in range(max(x - 1, 0), min(x + 2, width)):
                    if waiting[v, u]:
                        counts[v, u] += 1
                        queues[counts[v, u], tails[counts[v, u]]] = v * width + u
                        tails[counts[v, u]] += 1
    return order


@kernel
def _visit(
    image: NDArray,
    known: NDArray,
    pixels: NDArray,
    expected: NDArray,
    factor: NDArray,
    tiles: tuple,
    options: tuple,
) -> NDArray:
    """Set `pixels` in turn, whose joint covariance has the Cholesky `factor`.

    Returns how far each lay from its conditional mean, in standard deviations.
    """
    radius, local_share, bandwidth = options
    surprise = np.zeros(len(pixels))
    misfit = np.empty(tiles[0].shape[-1], np.float32)
    for n in range(len(pixels)):
        y, x = divmod(pixels[n], image.shape[1])
        mean = expected[n]
        for earlier in range(n):
            mean += factor[n, earlier] * surprise[earlier]
        image[y, x], known[y, x] = mean, True
        local = _local_value(image, known, y, x, tiles, radius, bandwidth, misfit)
        image[y, x] = mean + local_share * (local - mean)
        surprise[n] = local_share * (local - mean) / factor[n, n]
    return surprise


@kernel
def _local_value(
    image: NDArray,
    known: NDArray,
    y: int,
    x: int,
    tiles: tuple,
    radius: int,
    bandwidth: float,
    misfit: NDArray,
) -> float:
    """The labels' values at (y, x), weighted by their fit to the known pixels around it."""
    all_codes, offsets, scales, stride = tiles
    i, j = y // stride, x // stride
    codes, offset, scale = all_codes[i, j], offsets[i, j], scales[i, j]
    top, left = i * stride - 1, j * stride - 1
    bottom, right = min(top + len(codes), len(image)), min(left + codes.shape[1], image.shape[1])
    for label in range(len(misfit)):
        misfit[label] = 0
    n_known = 0
    for v in range(max(y - radius, top, 0), min(y + radius + 1, bottom)):
        for u in range(max(x - radius, left, 0), min(x + radius + 1, right)):
            if known[v, u]:
                n_known += 1
                target, row = image[v, u] - offset, codes[v - top, u - left]
                for label in range(len(misfit)):
                    misfit[label] += (scale * row[label] - target) ** 2
    least, width = misfit.min(), 2 * n_known * bandwidth**2 + 1e-9
    total = weighted = 0.0
    for label in range(len(misfit)):
        if misfit[label] - least < _NEGLIGIBLE * width:
            weight = np.exp((least - misfit[label]) / width)
            total += weight
            weighted += weight * codes[y - top, x - left, label]
    return offset + scale * weighted / total
