"""Making a fill brighter or darker, pixel by pixel."""

import numpy as np
from numpy.typing import NDArray

from facemend.compiled import kernel


@kernel
def brighten(colours: NDArray, top: int, left: int, gains: NDArray, black: float) -> None:
    """Raise `colours + black` by the shares `gains`, which start at `top` and `left`."""
    for y in range(len(gains)):
        row, shares = colours[top + y].reshape(-1)[3 * left :], gains[y]
        for x in range(len(shares)):
            for c in range(3):
                row[3 * x + c] += shares[x] * (row[3 * x + c] + np.float32(black))
