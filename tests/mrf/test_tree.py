import itertools

import numpy as np
import pytest

from facemend.mrf import tree


@pytest.mark.parametrize("seed", range(20))
def test_the_labels_are_those_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    costs = [rng.random(rng.integers(1, 4)) for _ in range(rng.integers(1, 7))]
    parents = [rng.integers(node) for node in range(1, len(costs))]
    tables = [rng.random((len(costs[p]), len(costs[n]))) for n, p in enumerate(parents, 1)]

    def energy(labels):
        edges = (t[labels[p], label] for t, p, label in zip(tables, parents, labels[1:]))
        return sum(cost[label] for cost, label in zip(costs, labels)) + sum(edges)

    best = min(itertools.product(*(range(len(cost)) for cost in costs)), key=energy)
    assert tree.solve(costs, parents, tables) == list(best)
