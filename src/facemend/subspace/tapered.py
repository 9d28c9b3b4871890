"""The conditional mean of a picture under a subspace covariance that tapers with distance.

Far pixels say less about a hole than a plain subspace believes. So the covariance of two pixels is
the subspace's times a taper, plus a short-range term for all that the subspace leaves out.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import sposv

from facemend.compiled import kernel
from facemend.subspace.pca import Subspace

_BLOCK = 2048  # hidden pixels predicted at a time, which bounds memory


@kernel
def _taper(products: NDArray, rows: NDArray, columns: NDArray, tables: NDArray) -> None:
    """Turn the subspace's covariances between two sets of (y, x) into the tapered ones."""
    for i in range(len(rows)):
        y, x = rows[i, 0], rows[i, 1]
        for j in range(len(columns)):
            dy, dx = np.uint32(abs(y - columns[j, 0])), np.uint32(abs(x - columns[j, 1]))
            products[i, j] = products[i, j] * tables[dy, dx, 0] + tables[dy, dx, 1]


def _dither(shape: tuple) -> NDArray:
    """Bayer's ordered thresholds: the pixels under any one of them are evenly spread."""
    cell = np.zeros((1, 1))
    for _ in range(3):
        cell = np.block([[4 * cell, 4 * cell + 2], [4 * cell + 3, 4 * cell + 1]])
    return np.tile(cell + 1, (shape[0] // 8 + 1, shape[1] // 8 + 1))[: shape[0], : shape[1]]


@dataclass(frozen=True, eq=False)
class TaperedField:
    mean: NDArray  # H x W
    factors: NDArray  # H x W x K: each pixel's loadings
    tables: NDArray  # H x W x 2: by offset, the taper and the short-range covariance
    thinning: NDArray

    @classmethod
    def of(cls, subspace: Subspace, shape: tuple, reach: float, local: float) -> "TaperedField":
        """`subspace` resized to `shape`.

        `reach` is the taper's length as a share of the height. `local` is the short-range
        variance as a share of the subspace's.
        """
        loadings = subspace.basis * np.sqrt(subspace.variances)[:, None]
        planes = [subspace.mean, *loadings.reshape(-1, *subspace.mean.shape)]
        stack = np.dstack(
            [cv2.resize(p, shape[::-1], interpolation=cv2.INTER_AREA) for p in planes]
        )
        factors = np.ascontiguousarray(stack[..., 1:])
        distance = np.hypot(*np.indices(shape)) / shape[0]
        variance = local * float(np.square(factors).sum(2).mean()) + 1e-6
        short = variance * (np.exp(-distance / 0.15) + 0.03 * (distance == 0))
        tables = np.dstack([np.exp(-((distance / reach) ** 1.5)), short]).astype(np.float32)
        return cls(stack[..., 0].copy(), factors, tables, _dither(shape))

    def _covariance(self, rows: NDArray, columns: NDArray) -> NDArray:
        products = self.factors[tuple(rows.T)] @ self.factors[tuple(columns.T)].copy().T
        _taper(products, rows, columns, self.tables)
        return products

    def complete(self, residual: NDArray, hidden: NDArray, n_observed: int) -> NDArray:
        """Fill `hidden` in `residual`, a picture less its prior mean.

        It conditions on `n_observed` visible pixels, dense at the rim and sparse far from it.
        """
        filled = np.where(hidden, np.float32(0), residual)
        if hidden.all() or not hidden.any():
            return filled
        distance = cv2.distanceTransform((~hidden).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
        visible = np.argwhere(~hidden)
        priority = (distance * np.sqrt(self.thinning))[~hidden]
        observed = visible[np.argsort(priority, kind="stable")[:n_observed]]
        covariance = self._covariance(observed, observed)
        weights = sposv(covariance.T, filled[tuple(observed.T)], overwrite_a=True)[1]
        wanted = np.ascontiguousarray(np.argwhere(hidden))
        for start in range(0, len(wanted), _BLOCK):
            block = wanted[start : start + _BLOCK]
            filled[tuple(block.T)] = self._covariance(block, observed) @ weights
        return filled
