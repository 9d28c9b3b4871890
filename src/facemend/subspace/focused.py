"""The principal components of one part of a picture, from those of the whole."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facemend.subspace.pca import Subspace


@dataclass(frozen=True, eq=False)
class FocusedSubspace(Subspace):
    """A subspace that is fitted to, and looks at, only the values in `focus`.

    Its basis is orthonormal there. Elsewhere it holds what goes with each component, so a hole
    that reaches beyond `focus` is still filled.
    """

    focus: NDArray

    @classmethod
    def of(cls, whole: Subspace, focus: NDArray) -> "FocusedSubspace":
        spreads = np.sqrt(whole.variances)
        inside = whole.basis.compress(focus.ravel(), axis=1) * spreads[:, None]
        variances, turn = np.linalg.eigh((inside @ inside.T).astype(np.float64))
        kept = np.flatnonzero(variances > 1e-6 * variances.max(initial=0))[::-1]
        turn = turn[:, kept].T * spreads / np.sqrt(variances[kept, None])
        return cls(
            whole.mean,
            turn.astype(np.float32) @ whole.basis,
            variances[kept].astype(np.float32),
            whole.leftover,
            focus,
        )

    def weights(self, values: NDArray) -> NDArray:
        return super().weights(np.where(self.focus, values, self.mean))

    def _unseen(self, hidden: NDArray) -> NDArray:
        return super()._unseen(hidden & self.focus)
