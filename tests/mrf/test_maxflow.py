from itertools import product

import maxflow
import numpy as np
import pytest

from facemend.mrf.maxflow import SOURCE, Network, saturate


def random_graph(rng, n_nodes, degree, whole):
    """Arcs in pairs (i and i + half), some of them empty or parallel, and terminal capacities."""
    ends = rng.permutation(np.arange(n_nodes).repeat(degree))[: degree * n_nodes // 2 * 2]
    ends = ends.reshape(2, -1)
    start, end = ends[:, ends[0] != ends[1]]
    capacity = rng.uniform(-2, 6, 2 * len(start)).clip(0)
    excess = rng.normal(0, 8, n_nodes) * (rng.random(n_nodes) < rng.uniform(0.1, 1))
    if whole:  # many ties, and sums without rounding
        capacity, excess = capacity.round(), excess.round()
    return np.r_[start, end], np.r_[end, start], np.float32(capacity), np.float32(excess)


def solve(tail, head, capacity, excess):
    network = Network.empty(len(excess))
    network.sister[:], network.capacity[:] = np.arange(4 * len(excess)), 0
    network.head[:], network.excess[:] = network.sister // 4, excess
    arcs = 4 * tail + np.tril(tail[:, None] == tail, -1).sum(1)
    network.head[arcs], network.capacity[arcs] = head, capacity
    network.sister[arcs] = np.roll(arcs, len(tail) // 2)
    return saturate(network, len(excess)), network.tree == SOURCE


def cut_value(source_side, tail, head, capacity, excess):
    crossing = capacity[source_side[tail] & ~source_side[head]].sum(dtype=float)
    return crossing + np.where(source_side, -excess, excess).clip(0).sum(dtype=float)


@pytest.mark.parametrize("whole", [True, False])
def test_flow_and_cut_equal_pymaxflows_flow(whole):
    rng = np.random.default_rng(0)
    for _ in range(150):
        graph = random_graph(rng, rng.integers(2, 400), rng.integers(2, 5), whole)
        tail, head, capacity, excess = graph
        half = len(tail) // 2
        oracle = maxflow.Graph[float]()
        oracle.add_grid_tedges(oracle.add_nodes(len(excess)), excess.clip(0), (-excess).clip(0))
        oracle.add_edges(tail[:half], head[:half], capacity[:half], capacity[half:])
        expected = pytest.approx(oracle.maxflow(), rel=0 if whole else 1e-5)
        flow, source_side = solve(*graph)
        assert flow == expected
        assert cut_value(source_side, *graph) == expected


def test_cut_is_the_smallest_minimum_cut_by_brute_force():
    rng = np.random.default_rng(1)
    for _ in range(100):
        n_nodes = rng.integers(1, 8)
        graph = random_graph(rng, n_nodes, 4, whole=True)
        sides = np.array(list(product([False, True], repeat=n_nodes)))
        values = np.array([cut_value(side, *graph) for side in sides])
        flow, source_side = solve(*graph)
        assert flow == values.min()
        assert np.array_equal(source_side, sides[values == flow].all(0))


def test_capacities_beyond_32_bit_integers_do_not_wrap():
    capacity, excess = np.float32([2**40, 0]), np.float32([2**41, -(2**42)])
    assert solve(np.array([0, 1]), np.array([1, 0]), capacity, excess)[0] == 2**40
