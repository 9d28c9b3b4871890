"""The exact minimum of a pairwise MRF whose graph is a tree."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def solve(costs: Sequence[NDArray], parents: Sequence[int], tables: Sequence[NDArray]) -> list[int]:
    """The label of each node, for the least sum of node and edge costs.

    Node 0 is the root. Node `n + 1` hangs from the earlier node `parents[n]`, and `tables[n][i, j]`
    is the cost of that parent's label `i` with its own label `j`.

    >>> solve([np.array([0, 1]), np.array([5, 0])], [0], [np.array([[0, 9], [9, 0]])])
    [1, 1]
    """
    beliefs = [np.array(cost, float) for cost in costs]
    for edge in reversed(range(len(parents))):
        beliefs[parents[edge]] += (tables[edge] + beliefs[edge + 1]).min(1)
    labels = [int(beliefs[0].argmin())]
    for edge, parent in enumerate(parents):
        labels.append(int((tables[edge][labels[parent]] + beliefs[edge + 1]).argmin()))
    return labels
